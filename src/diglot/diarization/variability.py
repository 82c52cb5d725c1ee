"""The within-speaker variability of a recording's embeddings, estimated without labels."""

from collections import deque

import numpy as np

from diglot.diarization.clustering import Clusters
from diglot.utils.arrays import FloatArray

PRIOR_VARIANCE = 0.5
MIN_VARIANCE, MAX_VARIANCE = 0.01, 0.9
MAX_VARIANCE_SAMPLES = 2000
PRIOR_PAIR_COUNT = 30  # shrinks the covariance of a short recording toward zero


class WithinSpeakerVariability:
    """Two adjacent windows with no pause between them are taken to have the same speaker."""

    def __init__(self, wccn_weight: float) -> None:
        self.variance = PRIOR_VARIANCE  # of one speaker's unit-length embeddings
        self._wccn_weight = wccn_weight
        self._variance_samples = deque([PRIOR_VARIANCE], MAX_VARIANCE_SAMPLES)
        self._scatter: FloatArray | float = 0.0
        self._pair_count = 0

    def add_differences(self, differences: FloatArray) -> None:
        """Add [pair_count, embedding_size]: the differences between such pairs of windows."""
        self._variance_samples.extend(np.square(differences).sum(axis=1) / 2)
        self.variance = float(np.median(self._variance_samples).clip(MIN_VARIANCE, MAX_VARIANCE))
        self._scatter += differences.T @ differences / 2
        self._pair_count += len(differences)

    def normalize_clusters(self, clusters: Clusters) -> Clusters:
        """Attenuate the directions in which one speaker varies, such as language and pitch.

        This is within-class covariance normalization (WCCN), regularized toward the identity.
        """
        covariance = self._scatter / (self.variance * (self._pair_count + PRIOR_PAIR_COUNT))
        identity = np.eye(clusters.sums.shape[1])
        factor = np.linalg.cholesky(identity + self._wccn_weight * covariance)
        return Clusters(np.linalg.solve(factor, clusters.sums.T).T, clusters.durations)
