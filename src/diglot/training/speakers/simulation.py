"""Simulated conversations: speakers who take turns on one channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, cycle, islice

import numpy as np

from diglot.audio.recording import read_waveform
from diglot.audio.waveform import compute_frame_power, normalize_rms
from diglot.diarization.windows import MAX_WINDOW_FRAMES, MIN_WINDOW_FRAMES
from diglot.manifests.clip import Clip
from diglot.training.data.augmentation import (
    Augmenter,
    Random,
    apply_equalizer,
    change_speed,
    change_tempo,
    simulate_telephone,
)
from diglot.utils.arrays import FloatArray, shuffle_items
from diglot.utils.time_units import SAMPLES_PER_FRAME

SPEED_FACTORS = (1.0, 0.9, 1.1)  # each makes a different voice from a speaker
SPEAKERS_PER_SESSION = 4
TURNS_PER_SPEAKER = 3
SEPARATE_ROOM_PROBABILITY = 0.27  # that each turn has its own, as in an edited recording
SPEECH_RANGE_DB = 25  # below a clip's peak
CROP_CANDIDATE_COUNT = 3


@dataclass(frozen=True)
class SimulatedSpeaker:
    speed_factor: float
    clips: Sequence[Clip]  # one for each turn


type Session = Sequence[SimulatedSpeaker]


def plan_sessions(clips: Sequence[Clip], session_count: int) -> list[Session]:
    """Return up to `session_count` sessions, which take every speaker of `clips` in turn."""
    speakers = _sample_speakers(clips, pass_count=session_count * SPEAKERS_PER_SESSION)
    sessions = islice(batched(speakers, SPEAKERS_PER_SESSION, strict=False), session_count)
    return [session for session in sessions if len(session) == SPEAKERS_PER_SESSION]


def simulate_session(session: Session, augmenter: Augmenter, random: Random) -> list[FloatArray]:
    """Return the turns of each speaker in `session`, each as long as a diarization window."""
    turns = [
        _extract_turn(clip, speaker.speed_factor, random)
        for speaker in session
        for clip in speaker.clips
    ]
    if random.random() < SEPARATE_ROOM_PROBABILITY:
        return [_simulate_room(turn, augmenter, random) for turn in turns]
    recording = _simulate_room(np.concatenate(turns), augmenter, random)
    if random.random() < 0.15:
        recording = simulate_telephone(recording)
    return np.split(recording, np.cumsum([*map(len, turns)])[:-1])


def _sample_speakers(clips: Sequence[Clip], pass_count: int) -> Iterator[SimulatedSpeaker]:
    """Yield the shuffled speakers `pass_count` times, at another speed in each pass.

    A speaker with few clips is left out of the later passes, which would repeat the same speech.
    """
    clips_by_speaker = defaultdict(list)
    for clip in clips:
        clips_by_speaker[clip.speaker].append(clip)
    random = np.random.default_rng(0)
    for pass_index in range(pass_count):
        for own_clips in shuffle_items([*clips_by_speaker.values()], random):
            if pass_index and len(own_clips) < TURNS_PER_SPEAKER:
                continue
            turn_clips = islice(cycle(shuffle_items(own_clips, random)), TURNS_PER_SPEAKER)
            yield SimulatedSpeaker(SPEED_FACTORS[pass_index % len(SPEED_FACTORS)], [*turn_clips])


def _extract_turn(clip: Clip, speed_factor: float, random: Random) -> FloatArray:
    """Return whole frames from the speech of `clip`, at a random level, tempo and timbre."""
    waveform = change_speed(read_waveform(clip.get_audio()), speed_factor)
    if random.random() < 0.4:
        waveform = change_tempo(waveform, random.uniform(1.05, 1.4))
    power = compute_frame_power(waveform)
    speech = np.flatnonzero(power >= np.percentile(power, 95) / 10 ** (SPEECH_RANGE_DB / 10))
    frame_count = random.integers(MIN_WINDOW_FRAMES, MAX_WINDOW_FRAMES + 1)
    last_start = max(speech[-1] - frame_count, speech[0])
    starts = random.integers(speech[0], last_start + 1, CROP_CANDIDATE_COUNT)
    speech_counts = np.searchsorted(speech, starts + frame_count) - np.searchsorted(speech, starts)
    start = starts[speech_counts.argmax()]
    end = min(start + frame_count, speech[-1] + 1)
    turn = normalize_rms(waveform[start * SAMPLES_PER_FRAME : end * SAMPLES_PER_FRAME])
    return apply_equalizer(turn, random.normal(0, 2, 8) + random.normal(0, 4))


def _simulate_room(waveform: FloatArray, augmenter: Augmenter, random: Random) -> FloatArray:
    if random.random() < 0.6:
        waveform = augmenter.add_reverberation(waveform, random, random.uniform(0.2, 2.0))
    waveform = apply_equalizer(waveform, random.normal(0, 3, 8))
    return augmenter.add_noise(waveform, random, random.uniform(12, 42))
