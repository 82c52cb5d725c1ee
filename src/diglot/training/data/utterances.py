"""A waveform with the targets of the frame heads: a phone sequence and frame labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from diglot.acoustic.emissions import FRAME_LABELS, SILENCE_INDEX
from diglot.audio.recording import read_waveform
from diglot.audio.vad import VoiceActivityDetector, split_windows
from diglot.audio.waveform import compute_frame_power, normalize_rms
from diglot.errors import UsageError
from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.phones import Pronunciation
from diglot.manifests.clip import Clip
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.mandarin import to_script
from diglot.text.units import split_words
from diglot.training.data.augmentation import Augmenter, Random
from diglot.utils.arrays import BoolArray, FloatArray, IntArray, find_runs
from diglot.utils.time_units import SAMPLES_PER_FRAME, to_frames, to_samples, to_seconds

MAX_CLIP_SECONDS = 25  # fits Whisper's 30 s window after speed perturbation
VAD_MARGIN_WINDOWS = 4
MIN_PAUSE_FRAMES = 6
MIN_SPEECH_FRAMES = 3


@dataclass(frozen=True)
class LabeledUtterance:
    samples: FloatArray  # a whole number of frames
    labels: IntArray
    phones: Pronunciation

    @classmethod
    def read(cls, clip: Clip) -> Self:
        samples = normalize_rms(read_waveform(clip.get_audio()))
        if len(samples) > to_samples(MAX_CLIP_SECONDS):
            raise UsageError(
                f"{clip.audio}: a training clip must be at most {MAX_CLIP_SECONDS} s,"
                f" got {to_seconds(samples=len(samples)):.1f} s: split it"
            )
        frame_count = len(samples) // SAMPLES_PER_FRAME
        languages = np.full(frame_count, FRAME_LABELS.index(clip.languages[0]))
        for word in clip.words:
            start_frame = to_frames(word.start) if word is not clip.words[0] else 0
            languages[start_frame:] = FRAME_LABELS.index(word.language)
        labels = np.where(_detect_speech_frames(samples), languages, SILENCE_INDEX)
        phones = tuple(phone for word in get_clip_words(clip) for phone in pronounce_word(word))
        return cls(samples[: frame_count * SAMPLES_PER_FRAME], labels, phones)

    @classmethod
    def silence(cls, frame_count: int) -> Self:
        return cls(
            np.zeros(frame_count * SAMPLES_PER_FRAME, np.float32),
            np.full(frame_count, SILENCE_INDEX),
            (),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.samples for part in parts]),
            np.concatenate([part.labels for part in parts]),
            tuple(phone for part in parts for phone in part.phones),
        )

    def cut(self, start: int, end: int, phones: Pronunciation) -> Self:
        """Return frames `start` to `end`, with `phones` as their target."""
        return type(self)(
            self.samples[start * SAMPLES_PER_FRAME : end * SAMPLES_PER_FRAME],
            self.labels[start:end],
            phones,
        )

    def trim(self, random: Random) -> Self:
        """Trim leading and trailing silence to a random length of up to 0.4 s."""
        speech = np.flatnonzero(self.labels != SILENCE_INDEX).tolist()
        if not speech:
            return self
        before, after = random.integers(3, 20, 2).tolist()
        return self.cut(max(speech[0] - before, 0), speech[-1] + after, self.phones)

    def augment(self, augmenter: Augmenter, random: Random) -> Self:
        samples = augmenter(self.samples, random)
        frame_count = len(samples) // SAMPLES_PER_FRAME
        labels = self.labels[np.arange(frame_count) * len(self.labels) // frame_count]
        return type(self)(samples[: frame_count * SAMPLES_PER_FRAME], labels, self.phones)


def is_transcribed(clip: Clip) -> bool:
    """Whether `clip` has open terms, language labels and a transcript without digits."""
    is_labeled = len(clip.languages) == 1 or bool(clip.words)
    is_verbalized = bool(get_clip_words(clip)) and not any(map(str.isdigit, clip.text or ""))
    return (
        clip.terms == "open"
        and set(clip.languages) <= set(CODE_SWITCH_LANGUAGES)
        and is_labeled
        and is_verbalized
    )


def get_clip_words(clip: Clip) -> list[str]:
    text = to_script(clip.text or "", "simplified")
    return split_words(text.lower() if text.isupper() else text)


def _detect_speech_frames(samples: FloatArray) -> BoolArray:
    """Mark frames above the noise floor near VAD speech. Energy gives more precise boundaries."""
    power_db = 10 * np.log10(compute_frame_power(samples) + 1e-10)
    floor_db, peak_db = np.percentile(power_db, [5, 97])
    is_loud = power_db > np.clip(floor_db + 10, peak_db - 35, peak_db - 15)
    vad_probs = VoiceActivityDetector().compute_probabilities(split_windows(samples))
    vad_indices = np.arange(len(power_db)) * len(vad_probs) // len(power_db)
    kernel = np.ones(2 * VAD_MARGIN_WINDOWS + 1)
    is_near_speech = np.convolve(vad_probs > 0.3, kernel)[vad_indices + VAD_MARGIN_WINDOWS] > 0
    is_speech: BoolArray = is_loud & is_near_speech
    for (_, gap_start), (gap_end, _) in pairwise(find_runs(is_speech)):
        is_speech[gap_start:gap_end] = gap_end - gap_start < MIN_PAUSE_FRAMES
    for start, end in find_runs(is_speech):
        is_speech[start:end] = end - start >= MIN_SPEECH_FRAMES
    return is_speech
