"""Diarization error rate (DER) and speaker-attributed MER."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from diglot.annotation.results import Segment, Turn
from diglot.evaluation.assignment import maximize_assignment
from diglot.evaluation.rates import Rate, Ratio, pool_rates
from diglot.evaluation.tokens import tokenize_text
from diglot.manifests.clip import ReferenceTurn
from diglot.utils.arrays import BoolArray, FloatArray

COLLAR_SECONDS = 0.25  # on each side of a reference boundary, as in NIST's md-eval

type Interval = tuple[float, float]


@dataclass(frozen=True)
class DiarizationErrors:
    """Durations for one recording, in seconds."""

    speech: float  # the scored reference speech
    missed: float
    false_alarm: float
    confusion: float

    def get_ratios(self) -> dict[str, Ratio]:
        errors = {
            "der": self.missed + self.false_alarm + self.confusion,
            "missed": self.missed,
            "false_alarm": self.false_alarm,
            "confusion": self.confusion,
        }
        return {name: (seconds, self.speech) for name, seconds in errors.items()}


def compare_turns(
    reference: Sequence[Turn], hypothesis: Sequence[Turn], collar_seconds: float = COLLAR_SECONDS
) -> DiarizationErrors:
    """Score `hypothesis` under the optimal one-to-one speaker mapping.

    Overlapping reference turns, and `collar_seconds` on each side of every reference boundary,
    are not scored. This equals pyannote.metrics with `collar=2 * collar_seconds` and
    `skip_overlap=True`.
    """
    boundaries = [time for turn in reference for time in (turn.start, turn.end)]
    collars = [(time - collar_seconds, time + collar_seconds) for time in boundaries]
    turn_intervals = [(turn.start, turn.end) for turn in (*reference, *hypothesis)]
    # No label changes between consecutive edges, so each such cell is scored at its midpoint.
    edges = np.unique([*collars, *turn_intervals])
    midpoints = (edges[:-1] + edges[1:]) / 2
    reference_count = _count_intervals(turn_intervals[: len(reference)], midpoints)
    is_scored = (reference_count <= 1) & (_count_intervals(collars, midpoints) == 0)
    durations = np.diff(edges) * is_scored
    hypothesis_activity = _compute_speaker_activity(hypothesis, midpoints)
    hypothesis_count = hypothesis_activity.sum(axis=0)
    cooccurrence = (
        _compute_speaker_activity(reference, midpoints) * durations
    ) @ hypothesis_activity.T
    detected = durations @ np.minimum(reference_count, hypothesis_count)
    return DiarizationErrors(
        speech=float(durations @ reference_count),
        missed=float(durations @ np.maximum(reference_count - hypothesis_count, 0)),
        false_alarm=float(durations @ np.maximum(hypothesis_count - reference_count, 0)),
        confusion=max(float(detected) - maximize_assignment(cooccurrence), 0),
    )


def summarize_diarization(errors: Iterable[DiarizationErrors]) -> dict[str, Rate]:
    """Return `der`, `missed`, `false_alarm` and `confusion`, pooled over recordings."""
    ratios: dict[str, list[Ratio]] = defaultdict(list)
    for recording in errors:
        for name, ratio in recording.get_ratios().items():
            ratios[name].append(ratio)
    return pool_rates(ratios)


def join_speaker_texts(items: Iterable[ReferenceTurn | Segment]) -> dict[str, str]:
    """Return each speaker's text, concatenated in time order."""
    texts: dict[str, list[str]] = defaultdict(list)
    for item in sorted(items, key=lambda item: item.start):
        texts[item.speaker or ""].append(item.text or "")
    return {speaker: "\n".join(parts) for speaker, parts in texts.items()}


def compare_speaker_texts(reference: Mapping[str, str], hypothesis: Mapping[str, str]) -> Ratio:
    """Return (errors, reference tokens) under the speaker mapping with the fewest errors.

    Each argument maps a speaker to their concatenated text. This is cpWER over MER's tokens:
    an unmapped speaker's tokens are all deletions or insertions.
    """
    references = [tokenize_text(text) for text in reference.values()]
    hypotheses = [tokenize_text(text) for text in hypothesis.values()]
    savings = np.zeros((len(references), len(hypotheses)))
    for row, column in np.ndindex(savings.shape):
        pair = references[row], hypotheses[column]
        savings[row, column] = sum(map(len, pair)) - Levenshtein.distance(*pair)
    token_count = sum(map(len, references))
    return token_count + sum(map(len, hypotheses)) - maximize_assignment(savings), token_count


def _count_intervals(intervals: Sequence[Interval], times: FloatArray) -> FloatArray:
    """Return how many of `intervals` contain each of `times`."""
    starts, ends = np.sort(np.reshape(intervals, (-1, 2)), axis=0).T
    return (np.searchsorted(starts, times) - np.searchsorted(ends, times)).astype(float)


def _compute_speaker_activity(turns: Iterable[Turn], times: FloatArray) -> BoolArray:
    """Return whether each speaker is active at each of `times`: [speaker_count, time_count]."""
    intervals: dict[str, list[Interval]] = defaultdict(list)
    for turn in turns:
        intervals[turn.speaker].append((turn.start, turn.end))
    rows = [
        _count_intervals(speaker_intervals, times) > 0 for speaker_intervals in intervals.values()
    ]
    return np.array(rows, bool).reshape(len(rows), len(times))
