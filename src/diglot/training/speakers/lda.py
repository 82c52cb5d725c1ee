"""Linear discriminant analysis (LDA) that separates the speakers of one session."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from sklearn.utils.extmath import randomized_svd

from diglot.utils.arrays import FloatArray

EMBEDDING_SIZE = 128
SHRINKAGE = 0.2  # of the mean variance, added to the within-class covariance
PHONETIC_WEIGHT = 0.5  # of the covariance of `block_residuals`, added likewise


def fit_projection(
    turns: FloatArray, block_residuals: FloatArray, languages: Sequence[str]
) -> tuple[FloatArray, FloatArray]:
    """Return the feature mean, and a [feature_count, embedding_size] projection.

    Args:
        turns: The mean features, as [session_count, speaker_count, turn_count, feature_count].
        block_residuals: The means of short blocks minus their turn's, which is phonetic variation.
        languages: The language of each speaker of each session.
    """
    mean, scales = turns.mean(axis=(0, 1, 2)), turns.std(axis=(0, 1, 2)) + 1e-6
    turns = (turns - mean) / scales
    speakers = turns.mean(axis=2)
    turn_count, feature_count = turns.shape[2:]
    within = _compute_covariance(turns - speakers[:, :, None]) * turn_count / (turn_count - 1)
    within += PHONETIC_WEIGHT * _compute_covariance(block_residuals / scales)
    # Few training speakers are bilingual, so language would otherwise count as speaker identity.
    within += _compute_covariance(_average_by_group(speakers.reshape(-1, feature_count), languages))
    within[np.diag_indices_from(within)] += SHRINKAGE * within.diagonal().mean()
    # Speakers are centered on their session, so that the projection does not separate rooms.
    between = (speakers - speakers.mean(axis=1, keepdims=True)).reshape(-1, feature_count)
    factor = cholesky(within, lower=True)
    directions, singular_values, _ = randomized_svd(
        solve_triangular(factor, between.T, lower=True), EMBEDDING_SIZE, random_state=0
    )
    # Cosine similarity then weights each direction by how well it discriminates.
    directions *= np.sqrt(singular_values / singular_values[0])
    return mean, solve_triangular(factor, directions, lower=True, trans="T") / scales[:, None]


def _compute_covariance(residuals: FloatArray) -> FloatArray:
    rows = residuals.reshape(-1, residuals.shape[-1])
    return rows.T @ rows / len(rows)


def _average_by_group(rows: FloatArray, groups: Sequence[str]) -> FloatArray:
    """Replace each row with the mean of its group."""
    _, indices = np.unique(groups, return_inverse=True)
    means = np.array([rows[indices == index].mean(axis=0) for index in range(indices.max() + 1)])
    return np.asarray(means[indices])
