"""Speaker change detection within a chunk, from the embeddings of its windows."""

import numpy as np

from diglot.utils.arrays import FloatArray

CHANGE_PENALTY_SECONDS = 1.2  # times the within-speaker variance


def detect_change_points(
    embeddings: FloatArray, durations: FloatArray, variance: float
) -> list[int]:
    """Return the index of each segment's first window, by optimal partitioning.

    The partition minimizes the squared distances to segment means, weighted by `durations`,
    plus a penalty for each segment.
    """
    sums = np.cumsum(np.pad(embeddings * durations[:, None], ((1, 0), (0, 0))), axis=0)
    times = np.cumsum(np.pad(durations, (1, 0)))
    best_scores = np.zeros(len(times))
    best_starts: list[list[int]] = [[]]
    for end in range(1, len(times)):
        gains = np.square(sums[end] - sums[:end]).sum(axis=1) / (times[end] - times[:end])
        scores = best_scores[:end] + gains - CHANGE_PENALTY_SECONDS * variance
        start = int(scores.argmax())
        best_scores[end] = scores[start]
        best_starts.append([*best_starts[start], start])
    return best_starts[-1]
