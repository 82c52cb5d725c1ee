"""Where to split speech and where to end its margins, from the VAD's per-window values."""

import numpy as np

from diglot.audio.vad import to_windows
from diglot.utils.arrays import FloatArray, find_runs

PAUSE_KERNEL = np.hanning(to_windows(0.7))
PEAK_WINDOWS = to_windows(0.25)
MIN_LEVEL_DROP_DB = 22.0
MIN_LOW_LEVEL_SPEECH_WINDOWS = to_windows(0.6)
MIN_SPEECH_PROBABILITY = 0.6
SEARCH_WINDOWS = to_windows(0.5)
MAX_MARGIN_DROP_DB = 20.0  # below the peak level


def find_pause(probabilities: FloatArray, start: int, end: int) -> int:
    """Return the index from `start` to `end` with the lowest smoothed speech probability."""
    return start + int(np.convolve(probabilities, PAUSE_KERNEL, "same")[start:end].argmin())


def find_level_changes(probabilities: FloatArray, levels_db: FloatArray) -> list[int]:
    """Return the boundaries of speech that is at least `MIN_LEVEL_DROP_DB` below the peak level.

    The encoder misses such speech unless it is normalized as a chunk of its own.
    """
    threshold_db = _compute_peak_level(levels_db) - MIN_LEVEL_DROP_DB
    smoothed_db = _smooth_levels(levels_db)
    boundaries = []
    for start, end in find_runs(levels_db < threshold_db):
        if end - start < MIN_LOW_LEVEL_SPEECH_WINDOWS:
            continue
        if start > 0:
            start += int(smoothed_db[start : start + SEARCH_WINDOWS].argmin())
        if end < len(levels_db):
            end -= int(smoothed_db[end - SEARCH_WINDOWS : end][::-1].argmin())
        if (
            probabilities[start:end] > MIN_SPEECH_PROBABILITY
        ).sum() >= MIN_LOW_LEVEL_SPEECH_WINDOWS:
            boundaries += [start, end]
    return [index for index in boundaries if 0 < index < len(levels_db)]


def find_margins(levels_db: FloatArray, start: int, end: int) -> tuple[int, int]:
    """Extend the speech from `start` to `end` through any adjacent sound of a similar level.

    The VAD misses speech in such noise or music, where the acoustic model still finds it.
    """
    threshold_db = _compute_peak_level(levels_db[start:end]) - MAX_MARGIN_DROP_DB
    quiet = np.r_[-1, np.flatnonzero(_smooth_levels(levels_db) < threshold_db), len(levels_db)]
    return int(quiet[quiet < start][-1]) + 1, int(quiet[quiet >= end][0])


def _compute_peak_level(levels_db: FloatArray) -> float:
    return float(np.sort(levels_db)[-PEAK_WINDOWS:].mean())


def _smooth_levels(levels_db: FloatArray) -> FloatArray:
    return np.convolve(np.pad(levels_db, 2, "edge"), np.ones(5) / 5, "valid")
