"""Agglomerative speaker clustering on sufficient statistics."""

from dataclasses import dataclass, replace

import numpy as np

from diglot.utils.arrays import FloatArray, IntArray

REASSIGNMENT_ITERATIONS = 3
# A cluster below both limits is an outlier, such as overlap or noise, and joins the nearest one.
MIN_SPEAKER_SECONDS = 3.0
MIN_SPEAKER_FRACTION = 0.15  # of the longest cluster's duration


@dataclass(frozen=True)
class ClusteringConfig:
    """The largest squared distance between the mean embeddings of two clusters of one speaker.

    It is `session_variability × (1 - variance) + sampling_seconds × variance × (1/a + 1/b)`, for
    clusters of `a` and `b` seconds, where `variance` is that of one speaker's windows. The first
    term allows for drift in a voice, and the second for the sampling error of each mean.
    """

    session_variability: float
    sampling_seconds: float
    wccn_weight: float  # of the within-speaker covariance, in the metric of that distance


@dataclass(frozen=True)
class Clusters:
    sums: FloatArray  # [cluster_count, embedding_size]: embeddings weighted by their durations
    durations: FloatArray  # [cluster_count], in seconds

    def __len__(self) -> int:
        return len(self.durations)

    def merge(self, labels: IntArray) -> Clusters:
        """Return one cluster for each value of `labels`, which must count from 0."""
        membership = np.arange(labels.max() + 1)[:, None] == labels
        return Clusters(membership @ self.sums, membership @ self.durations)


def cluster_speakers(
    clusters: Clusters, variance: float, config: ClusteringConfig, speaker_count: int | None
) -> IntArray:
    """Return a speaker index for each of `clusters`. A `speaker_count` of None is estimated."""

    def merge_speakers(candidates: Clusters) -> IntArray:
        labels = agglomerate_clusters(candidates, variance, config, speaker_count or 1, 1.0)
        if speaker_count is None:
            return labels
        # Distinct voices may exceed the count. Ward's criterion merges the briefest of them.
        ward = replace(config, session_variability=0)
        return agglomerate_clusters(candidates.merge(labels), variance, ward, speaker_count)[labels]

    labels = merge_speakers(clusters)
    for _ in range(REASSIGNMENT_ITERATIONS):
        speakers = clusters.merge(labels)
        similarities = clusters.sums @ normalize_length(speakers.sums).T
        if speaker_count is None:
            max_duration = float(speakers.durations.max())
            min_duration = min(MIN_SPEAKER_SECONDS, MIN_SPEAKER_FRACTION * max_duration)
            similarities[:, speakers.durations < min_duration] = -np.inf
        labels = _renumber_labels(similarities.argmax(axis=1))
        labels = merge_speakers(clusters.merge(labels))[labels]
    return labels


def agglomerate_clusters(
    clusters: Clusters,
    variance: float,
    config: ClusteringConfig,
    min_count: int,
    max_distance: float = np.inf,
) -> IntArray:
    """Merge the nearest pair until `min_count` remain, or that pair exceeds `max_distance`."""
    means, durations = clusters.sums / clusters.durations[:, None], clusters.durations.copy()
    indices, labels = np.arange(len(clusters)), np.arange(len(clusters))

    def compute_distances(rows: IntArray) -> FloatArray:
        """Return the distances from `rows` to every cluster, relative to the limit in `config`."""
        norms = np.einsum("ij,ij->i", means, means)
        errors = config.sampling_seconds * variance / durations
        limits = config.session_variability * (1 - variance) + errors[rows, None] + errors
        distances = (norms[rows, None] + norms - 2 * means[rows] @ means.T) / limits
        distances[(labels != indices) | (rows[:, None] == indices)] = np.inf
        return np.asarray(distances)

    distances = compute_distances(indices)
    for _ in range(len(clusters) - min_count):
        kept, removed = sorted(divmod(int(distances.argmin()), len(clusters)))
        if distances[kept, removed] > max_distance:
            break
        durations[kept] += durations[removed]
        means[kept] += (means[removed] - means[kept]) * durations[removed] / durations[kept]
        labels[labels == removed] = kept
        distances[removed] = distances[:, removed] = np.inf
        distances[kept] = distances[:, kept] = compute_distances(indices[[kept]])[0]
    return _renumber_labels(labels)


def normalize_length(vectors: FloatArray) -> FloatArray:
    """Scale each row to unit length."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))


def _renumber_labels(labels: IntArray) -> IntArray:
    return np.unique(labels, return_inverse=True)[1]
