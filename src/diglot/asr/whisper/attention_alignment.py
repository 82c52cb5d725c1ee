"""Word times from Whisper's cross-attention, for languages without a lexicon."""

from collections.abc import Sequence

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.alignment.words import clamp_intervals
from diglot.utils.arrays import BoolArray, FloatArray, find_runs
from diglot.utils.time_units import to_frames

MAX_PEAK_DISTANCE_FRAMES = to_frames(0.4)  # of speech, from the nearest attention peak


def align_tokens(
    token_ranges: Sequence[range], attention: FloatArray, emissions: Emissions
) -> list[tuple[int, int]]:
    """Return a frame interval per word, from [head_count, token_count + 1, frame_count] weights.

    A monotonic alignment maximizes the total attention. Each word's interval is then trimmed of
    silence, and of short speech runs beyond that silence.
    """
    std = attention.std(axis=1, keepdims=True) + 1e-6
    weights = ((attention - attention.mean(axis=1, keepdims=True)) / std).mean(axis=0)
    totals = np.pad(weights.cumsum(axis=1), [(0, 0), (1, 0)])
    forward, transition_scores = totals[0], []
    for total in totals[1:]:
        transition_scores.append(forward - total)
        forward = total + np.maximum.accumulate(transition_scores[-1])
    boundaries = [len(emissions)]
    for scores in reversed(transition_scores):
        boundaries.append(int(scores[: boundaries[-1] + 1].argmax()))
    boundaries = [0, *reversed(boundaries)]

    intervals: list[tuple[int, int]] = []
    for tokens in token_ranges:
        start, end = boundaries[tokens.start], boundaries[tokens.stop]
        runs = find_runs(emissions.is_speech[start:end]) or [(0, end - start)]
        max_length = max(last - first for first, last in runs)
        runs = [(first, last) for first, last in runs if 2 * (last - first) >= max_length]
        previous_end = intervals[-1][1] if intervals else 0
        start, end = max(start + runs[0][0], previous_end), start + runs[-1][1]
        intervals.append((start, max(end, start + 1)))
    return clamp_intervals(intervals, len(emissions))


def find_unattended_frames(attention: FloatArray, emissions: Emissions) -> BoolArray:
    """Mark the speech frames that are far from every token's attention peak."""
    positions = emissions.is_speech.cumsum()
    peaks = positions[attention.mean(axis=0).argmax(axis=1)]
    distances = abs(positions[:, None] - peaks).min(axis=1, initial=len(emissions))
    is_unattended: BoolArray = emissions.is_speech & (distances > MAX_PEAK_DISTANCE_FRAMES)
    return is_unattended
