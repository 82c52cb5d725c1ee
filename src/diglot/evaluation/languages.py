"""Evaluation of language identification on windows of fixed duration, as in Lim et al."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from diglot.annotation.results import Scores
from diglot.evaluation.rates import Rate, compute_calibration_error, pool_rate
from diglot.manifests.clip import Clip
from diglot.text.languages import CODE_SWITCH_LANGUAGES, NO_SPEECH, OTHER_LANGUAGE
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_samples


@dataclass(frozen=True)
class Trial:
    seconds: float | None  # None for a whole file
    reference: tuple[str, ...]
    expected: tuple[str, ...]  # the correct predictions: `und` for an out-of-set language
    prediction: str
    probability: float
    scores: Mapping[str, Scores]

    @property
    def is_correct(self) -> bool:
        return self.prediction in self.expected

    @property
    def is_correct_three_way(self) -> bool:
        return to_three_way(self.prediction) in map(to_three_way, self.reference)


def to_three_way(language: str) -> str:
    return language if language in (*CODE_SWITCH_LANGUAGES, NO_SPEECH) else OTHER_LANGUAGE


@dataclass(frozen=True)
class Summary:
    """The metrics of trials of one duration. Field names are JSON keys."""

    seconds: float | None
    accuracy: Rate
    three_way: Rate
    calibration_error: float
    confusions: Mapping[str, Mapping[str, int]]

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        exact = pool_rate([(trial.is_correct, 1) for trial in trials])
        coarse = pool_rate([(trial.is_correct_three_way, 1) for trial in trials])
        assert exact and coarse
        error = compute_calibration_error(
            [t.probability for t in trials], [t.is_correct for t in trials]
        )
        return cls(trials[0].seconds, exact, coarse, error, count_confusions(trials))


def sort_clips_by_speaker(clips: Iterable[Clip]) -> list[Clip]:
    """Group clips by speaker, which minimizes the speaker count of each window."""
    return sorted(clips, key=lambda clip: (clip.corpus or "", clip.speaker or ""))


def cut_windows(
    speech: Iterable[tuple[Clip, FloatArray]], seconds: float
) -> Iterator[tuple[Clip, FloatArray]]:
    """Concatenate the speech of each language, and cut it into windows of `seconds`."""
    length = to_samples(seconds)
    remainders: dict[tuple[str, ...], FloatArray] = defaultdict(lambda: np.zeros(0, np.float32))
    for clip, samples in speech:
        joined = np.concatenate([remainders[clip.languages], samples])
        usable_length = len(joined) // length * length
        yield from ((clip, window) for window in joined[:usable_length].reshape(-1, length))
        remainders[clip.languages] = joined[usable_length:]


def count_confusions(trials: Iterable[Trial]) -> dict[str, dict[str, int]]:
    """Count the predictions for each reference language, most frequent first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in trials:
        counts["+".join(trial.reference)][trial.prediction] += 1
    return {
        reference: dict(predictions.most_common())
        for reference, predictions in sorted(counts.items())
    }
