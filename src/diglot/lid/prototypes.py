"""Language prototypes, and the comparison of a window with each candidate language."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from diglot.lid.features import LidFeatures
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MANDARIN, MIXED_LANGUAGE
from diglot.utils.arrays import FloatArray, IntArray

EPSILON = 1e-6
FIRST_SCORE_COLUMN, BEST_COSINE_COLUMN = 10, 15  # of `Prototypes.compute_comparisons`
PAIR_SIZE = len(CODE_SWITCH_LANGUAGES)
PAIR_WEIGHTS = np.linspace([1, 0], [0, 1], 5, dtype=np.float32)  # of CODE_SWITCH_LANGUAGES


@dataclass(frozen=True)
class Prototypes:
    """The statistics of the enrolled languages, which start with `CODE_SWITCH_LANGUAGES`."""

    languages: tuple[str, ...]
    minor_languages: tuple[str, ...]  # the subset with a lower prior
    whisper_languages: tuple[str, ...]
    scored_range: IntArray  # the start and end of the dimensions that rank the candidates
    mean: FloatArray
    std: FloatArray
    nuisance_directions: FloatArray  # [direction_count, embedding_size]: speaker and channel
    centroids: FloatArray  # [languages, embedding_size]
    bilingual_centroids: FloatArray  # [corpus_count, embedding_size]: of code-switching corpora
    whisper_profiles: FloatArray  # [languages, whisper_languages]: Whisper's mean posterior

    @cached_property
    def candidates(self) -> tuple[str, ...]:
        """The classes. Mandarin and English are one, so that code-switching is in the set."""
        unenrolled = (code for code in self.whisper_languages if code not in self.languages)
        return (MIXED_LANGUAGE, *self.languages[PAIR_SIZE:], *unenrolled)

    def project_embeddings(self, embeddings: FloatArray) -> FloatArray:
        """Standardize `embeddings`, and apply nuisance attribute projection."""
        standardized, directions = (embeddings - self.mean) / self.std, self.nuisance_directions
        return np.asarray(standardized - standardized @ directions.T @ directions)

    def enroll_language(self, language: str, examples: list[LidFeatures]) -> Self:
        """Add a prototype for `language`, or average its existing one with the new one."""
        centroid = self.project_embeddings(np.mean([each.embedding for each in examples], axis=0))
        profile = np.mean([each.whisper_probabilities for each in examples], axis=0)
        if language in self.languages:
            row = self.languages.index(language)
            centroid = (centroid + self.centroids[row]) / 2
            profile = (profile + self.whisper_profiles[row]) / 2
        others = self.remove_language(language)
        return replace(
            others,
            languages=(*others.languages, language),
            centroids=np.vstack([others.centroids, centroid]),
            whisper_profiles=np.vstack([others.whisper_profiles, profile]),
        )

    def remove_language(self, language: str) -> Self:
        is_kept = np.array(self.languages) != language
        return replace(
            self,
            languages=tuple(code for code in self.languages if code != language),
            centroids=self.centroids[is_kept],
            whisper_profiles=self.whisper_profiles[is_kept],
        )

    def compute_comparisons(self, features: LidFeatures) -> FloatArray:
        """Return the scorer's inputs: [candidates, comparison_count].

        New columns go at the end, since a stored scorer reads the columns that it was fitted on.
        """
        posterior, frame_counts = features.whisper_probabilities, features.language_frame_counts
        point = self.project_embeddings(features.embedding)
        profiles, cosines, projections = self._match_centroids(point, slice(*self.scored_range))
        second, best = np.sort(cosines)[-2:]
        margins = cosines - np.where(cosines == best, second, best)
        bhattacharyya = np.log(np.sqrt(profiles * posterior).sum(axis=1) + EPSILON)
        is_main = [code not in self.minor_languages for code in self.candidates[: len(cosines)]]
        token_probabilities, has_token = self._token_mask @ posterior, self._token_mask.any(axis=1)
        entropy = -posterior @ np.log(posterior + EPSILON)
        english_fraction = frame_counts[1] / frame_counts.sum()
        shared = np.ones((len(self.candidates), 1))
        # A block has a row for each of the first candidates, and is zero for the others.
        blocks = [
            np.c_[np.ones_like(cosines), is_main, cosines, margins, projections, bhattacharyya],
            np.c_[
                has_token, token_probabilities, has_token * np.log(token_probabilities + EPSILON)
            ],
            np.array([[1, *features.scores, frame_counts.min() / frame_counts.sum()]]),
            shared * [best, entropy, np.log(frame_counts.sum()), features.scores[::2].max()],
            shared * [cosines[0], features.phone_entropy, english_fraction, *features.scores],
            profiles[:, [self.whisper_languages.index(MANDARIN)]],  # high for Sinitic languages
            np.array([[self.compute_mixed_margin(features.embedding)]]),
        ]
        comparisons = [np.zeros((len(shared), block.shape[1]), np.float32) for block in blocks]
        for columns, block in zip(comparisons, blocks, strict=True):
            columns[: len(block)] = block
        return np.hstack(comparisons)

    def compute_mixed_margin(self, embedding: FloatArray) -> float:
        """Return the cosine margin of `MIXED_LANGUAGE` over all dimensions of the embedding.

        An `embedding` without the decoder's states is completed with their mean.
        """
        embedding = np.concatenate([embedding, self.mean[len(embedding) :]])
        _, cosines, _ = self._match_centroids(self.project_embeddings(embedding), slice(None))
        return float(cosines[0] - cosines[1:].max())

    def _match_centroids(
        self, point: FloatArray, dimensions: slice
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the Whisper profile, cosine and scalar projection of each enrolled candidate.

        `MIXED_LANGUAGE` has several centroids, and the nearest to `point` represents it.
        """
        centroids, profiles = self._match_table
        centroids, point = centroids[:, dimensions], point[dimensions]
        products, norms = centroids @ point, np.sqrt(np.vecdot(centroids, centroids))
        cosines = products / norms / np.linalg.norm(point)
        mixed_count = len(PAIR_WEIGHTS) + len(self.bilingual_centroids)
        rows = np.r_[cosines[:mixed_count].argmax(), mixed_count : len(centroids)]
        return profiles[rows], cosines[rows], (products / norms**2)[rows]

    @cached_property
    def _match_table(self) -> tuple[FloatArray, FloatArray]:
        """The centroids and their Whisper profiles, with `MIXED_LANGUAGE` first."""
        pair, others = np.vsplit(self.centroids, [PAIR_SIZE])
        centroids = np.vstack([PAIR_WEIGHTS @ pair, self.bilingual_centroids, others])
        pair, others = np.vsplit(self.whisper_profiles, [PAIR_SIZE])
        bilingual = np.tile(pair.mean(axis=0), (len(self.bilingual_centroids), 1))
        profiles = np.vstack([PAIR_WEIGHTS @ pair, bilingual, others])
        return centroids, profiles

    @cached_property
    def _token_mask(self) -> FloatArray:
        """[candidates, whisper_languages]: the language tokens of each candidate."""
        codes = [CODE_SWITCH_LANGUAGES, *self.candidates[1:]]
        return np.array([np.isin(self.whisper_languages, code) for code in codes], np.float32)
