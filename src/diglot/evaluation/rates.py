"""Rates pooled over utterances, with bootstrap confidence intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLE_COUNT = 1000
CALIBRATION_BIN_COUNT = 10

type Ratio = tuple[float, float]  # one utterance's (numerator, denominator)


@dataclass(frozen=True)
class Rate:
    """A percentage with its 95% confidence interval. `count` is the pooled denominator."""

    value: float
    low: float
    high: float
    count: int

    def __str__(self) -> str:
        separator = " to " if self.low < 0 else "–"
        return f"{self.value:.1f} ({self.low:.1f}{separator}{self.high:.1f})"


def pool_rate(ratios: Sequence[Ratio]) -> Rate | None:
    """Divide the summed numerators by the summed denominators. Return None if that sum is 0."""
    return _bootstrap_weighted_sum([ratios], [1])


def pool_rates(metrics: Mapping[str, Sequence[Ratio]]) -> dict[str, Rate]:
    """Pool each metric, and omit those whose denominator is 0."""
    return {name: rate for name, ratios in metrics.items() if (rate := pool_rate(ratios))}


def compare_rates(baseline: Sequence[Ratio], candidate: Sequence[Ratio]) -> Rate | None:
    """Return the `candidate` rate minus the `baseline` rate, with a paired bootstrap interval.

    Both sequences must list the same utterances in the same order.
    """
    if len(baseline) != len(candidate):
        raise ValueError(f"baseline has {len(baseline)} ratios, candidate has {len(candidate)}")
    return _bootstrap_weighted_sum([baseline, candidate], [-1, 1])


def _bootstrap_weighted_sum(
    systems: Sequence[Sequence[Ratio]], weights: Sequence[int]
) -> Rate | None:
    """Return the weighted sum of the systems' pooled rates, resampling utterances jointly."""
    counts = np.array(systems, float).reshape(len(systems), len(systems[0]), 2)
    totals, utterance_count = counts.sum(axis=1), counts.shape[1]
    if not totals[:, 1].all():
        return None
    generator = np.random.default_rng(0)
    samples = (
        generator.integers(utterance_count, size=utterance_count) for _ in range(RESAMPLE_COUNT)
    )
    sums = np.array([counts[:, indices].sum(axis=1) for indices in samples])
    sums = sums[sums[..., 1].all(axis=1)]
    low, high = np.percentile((sums[..., 0] / sums[..., 1]) @ weights, [2.5, 97.5])
    estimate = (totals[:, 0] / totals[:, 1]) @ weights
    value, low, high = (round(100 * float(fraction), 2) for fraction in (estimate, low, high))
    return Rate(value, low, high, round(totals[0, 1]))


def compute_calibration_error(probabilities: Sequence[float], is_correct: Sequence[bool]) -> float:
    """Return the expected calibration error of `probabilities`, in percentage points."""
    bins = np.multiply(probabilities, CALIBRATION_BIN_COUNT).astype(int)
    gaps = np.bincount(
        bins.clip(max=CALIBRATION_BIN_COUNT - 1), np.subtract(probabilities, is_correct)
    )
    return round(100 * float(np.abs(gaps).sum()) / len(probabilities), 2)
