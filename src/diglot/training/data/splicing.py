"""Synthetic code-switching: splice words of other speakers into a sentence, at word boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.audio.features import compute_power_spectrum
from diglot.audio.waveform import compute_frame_power
from diglot.lexicon.lookup import pronounce_word
from diglot.manifests.clip import Clip
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.training.data.augmentation import Random, apply_equalizer
from diglot.training.data.utterances import LabeledUtterance, get_clip_words
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE

SPECTRUM_BAND_COUNT = 10
FADE_IN_GAINS = np.linspace(0, 1, SAMPLE_RATE // 250, dtype=np.float32)
NEAREST_CLIP_COUNT = 40
MAX_EXCERPT_COUNT = 12


@dataclass(frozen=True)
class AlignedClip:
    clip: Clip
    word_boundaries: Sequence[Sequence[int]]  # the start and end frame of each word
    spectrum_db: FloatArray


def compute_average_spectrum(utterance: LabeledUtterance) -> FloatArray:
    """Return the mean spectrum in dB relative to the middle bands, as `apply_equalizer` gains."""
    power = compute_power_spectrum(utterance.samples).mean(axis=1)
    positions = np.sqrt(np.linspace(0, 1, len(power)))
    bands = np.rint(positions * (SPECTRUM_BAND_COUNT - 1)).astype(int)
    spectrum_db = 10 * np.log10(np.bincount(bands, power) / np.bincount(bands) + 1e-9)
    return np.asarray(spectrum_db - spectrum_db[2:6].mean())


class Splicer:
    """Splices within a language nearly as often as across, so a speaker change predicts nothing."""

    def __init__(self, clips: Sequence[AlignedClip]) -> None:
        self._clips = {
            language: [aligned for aligned in clips if aligned.clip.languages == (language,)]
            for language in CODE_SWITCH_LANGUAGES
        }
        self._spectra_db = {
            language: np.array([aligned.spectrum_db for aligned in self._clips[language]])
            for language in CODE_SWITCH_LANGUAGES
        }

    def sample_sentence(self, random: Random) -> LabeledUtterance:
        """Return a sentence with words of other clips inserted."""
        matrix_language, embedded_language = (
            CODE_SWITCH_LANGUAGES if random.random() < 0.7 else CODE_SWITCH_LANGUAGES[::-1]
        )
        base_clip = self._sample_clip(matrix_language, random)
        base = LabeledUtterance.read(base_clip.clip)
        excerpts, word_index = [], 0
        while word_index < len(base_clip.word_boundaries):
            word_count = int(random.integers(1, 6))
            excerpts.append(_extract_words(base_clip, base, word_index, word_count))
            word_index += word_count
            if random.random() < 0.85:
                language = embedded_language if random.random() < 0.6 else matrix_language
                excerpts.append(self._sample_insertion(language, base_clip, random))
        first_index = int(len(excerpts) > 2 and random.random() < 0.3)
        # Pauses are the base clip's background noise, and equally probable at every boundary.
        parts: list[LabeledUtterance] = []
        for excerpt in excerpts[first_index:MAX_EXCERPT_COUNT]:
            pause_frames = int(random.integers(3, 20)) if not parts or random.random() < 0.2 else 0
            parts += [_extract_silence(base, pause_frames), _match_level(excerpt, base, random)]
        return LabeledUtterance.join([*parts, _extract_silence(base, int(random.integers(3, 20)))])

    def sample_phrase(self, random: Random) -> LabeledUtterance:
        """Return one to five isolated words, since the corpora have no short utterances."""
        language = CODE_SWITCH_LANGUAGES[random.integers(len(CODE_SWITCH_LANGUAGES))]
        source = self._sample_clip(language, random)
        utterance = LabeledUtterance.read(source.clip)
        word_index = int(random.integers(len(source.word_boundaries)))
        phrase = _extract_words(source, utterance, word_index, int(random.integers(1, 6)))
        before, after = (_extract_silence(utterance, int(n)) for n in random.integers(0, 16, 2))
        return LabeledUtterance.join([before, phrase, after])

    def _sample_clip(self, language: str, random: Random) -> AlignedClip:
        return self._clips[language][random.integers(len(self._clips[language]))]

    def _sample_insertion(
        self, language: str, base_clip: AlignedClip, random: Random
    ) -> LabeledUtterance:
        """Return words of a clip with a spectrum near `base_clip`'s, equalized to match it."""
        distances = np.abs(self._spectra_db[language] - base_clip.spectrum_db)[:, :-2].sum(axis=1)
        source = self._clips[language][random.choice(distances.argsort()[:NEAREST_CLIP_COUNT])]
        utterance = LabeledUtterance.read(source.clip)
        gains_db = (base_clip.spectrum_db - source.spectrum_db).clip(-12, 12)
        equalized = replace(utterance, samples=apply_equalizer(utterance.samples, gains_db))
        word_count = int(random.choice([1, 2, 3, 5], p=[0.5, 0.25, 0.15, 0.1]))
        word_index = int(random.integers(len(source.word_boundaries)))
        return _extract_words(source, equalized, word_index, word_count)


def _extract_words(
    source: AlignedClip, utterance: LabeledUtterance, word_index: int, word_count: int
) -> LabeledUtterance:
    window = slice(word_index, word_index + word_count)
    boundaries, words = source.word_boundaries[window], get_clip_words(source.clip)[window]
    phones = tuple(phone for word in words for phone in pronounce_word(word))
    return utterance.cut(boundaries[0][0], boundaries[-1][1], phones)


def _extract_silence(utterance: LabeledUtterance, max_frames: int) -> LabeledUtterance:
    """Return up to `max_frames` of the leading silence of `utterance`."""
    first_speech_frame = int(np.argmax(utterance.labels != SILENCE_INDEX))
    return utterance.cut(0, min(max_frames, first_speech_frame), ())


def _match_level(
    excerpt: LabeledUtterance, base: LabeledUtterance, random: Random
) -> LabeledUtterance:
    """Scale `excerpt` toward the level of `base`, and fade both of its ends."""
    if not len(excerpt.labels):
        return excerpt
    excerpt_power, base_power = (
        np.percentile(compute_frame_power(part.samples), 90) + 1e-9 for part in (excerpt, base)
    )
    gain = min(float((base_power / excerpt_power) ** random.uniform(0.2, 0.5)), 3.0)
    samples = excerpt.samples * gain
    samples[: len(FADE_IN_GAINS)] *= FADE_IN_GAINS
    samples[-len(FADE_IN_GAINS) :] *= FADE_IN_GAINS[::-1]
    return replace(excerpt, samples=samples)
