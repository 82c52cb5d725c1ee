"""Clustering of a growing list of segments, with a bounded number of embeddings in memory."""

import numpy as np

from diglot.diarization.clustering import (
    ClusteringConfig,
    Clusters,
    agglomerate_clusters,
    cluster_speakers,
)
from diglot.diarization.variability import WithinSpeakerVariability
from diglot.utils.arrays import IntArray

MAX_MICROCLUSTERS = 160
MERGED_MICROCLUSTERS = 128  # remaining after the maximum is exceeded


class OnlineClusterer:
    """Each segment starts as a microcluster. The nearest are merged when there are too many."""

    def __init__(self, config: ClusteringConfig) -> None:
        self.variability = WithinSpeakerVariability(config.wccn_weight)
        self._config = config
        self._microclusters: Clusters | None = None
        self._microcluster_indices: IntArray = np.zeros(0, int)  # of each segment
        self._cached_labels: dict[int | None, IntArray] = {}  # by speaker count

    @property
    def segment_count(self) -> int:
        return len(self._microcluster_indices)

    def add_segments(self, segments: Clusters) -> None:
        clusters = segments
        if stored := self._microclusters:
            clusters = Clusters(
                np.concatenate([stored.sums, segments.sums]),
                np.concatenate([stored.durations, segments.durations]),
            )
        indices = np.r_[self._microcluster_indices, len(clusters) - len(segments) : len(clusters)]
        if len(clusters) > MAX_MICROCLUSTERS:
            normalized = self.variability.normalize_clusters(clusters)
            labels = agglomerate_clusters(
                normalized, self.variability.variance, self._config, MERGED_MICROCLUSTERS
            )
            clusters, indices = clusters.merge(labels), labels[indices]
        self._microclusters, self._microcluster_indices = clusters, indices
        self._cached_labels.clear()

    def get_labels(self, speaker_count: int | None) -> IntArray:
        """Return the speaker index of each segment. A `speaker_count` of None is estimated."""
        if self._microclusters is None:
            return np.zeros(0, int)
        if speaker_count not in self._cached_labels:
            normalized = self.variability.normalize_clusters(self._microclusters)
            self._cached_labels[speaker_count] = cluster_speakers(
                normalized, self.variability.variance, self._config, speaker_count
            )
        return self._cached_labels[speaker_count][self._microcluster_indices]
