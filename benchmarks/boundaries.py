"""The language boundary detectors that Zhang compares with, over the acoustic model's phones.

Each is a frame scorer: it returns the emissions with its hard decisions as language posteriors.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
from pypinyin.pinyin_dict import pinyin_dict
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from diglot.acoustic.emissions import SILENCE_INDEX, Emissions
from diglot.decoding.viterbi import decode_viterbi_path
from diglot.lexicon.english import get_dictionary_pronunciations
from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.mandarin import pronounce_character
from diglot.lexicon.phones import BLANK, PHONES
from diglot.lid.gmm_svm import compute_mfcc
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.training.data.utterances import LabeledUtterance, get_clip_words
from diglot.utils.time_units import to_frames

SWITCH_PENALTY = 3.0
CODEWORD_COUNT, LSI_DIMENSION, COMPONENT_COUNT = 64, 24, 4
WINDOW_FRAMES = to_frames(1.0)


def apply_hard_decisions(emissions, frame_indices, scores):
    """Decode `scores`, a row per frame index, and give each frame the nearest decision."""
    if not len(frame_indices):
        return emissions
    nearest = np.abs(np.arange(len(emissions))[:, None] - frame_indices).argmin(axis=1)
    log_probs = np.log(np.eye(len(CODE_SWITCH_LANGUAGES)) + 1e-6)[
        decode_viterbi_path(scores, SWITCH_PENALTY)[nearest]
    ]
    speech = np.logaddexp.reduce(
        emissions.language_log_probs[:, :SILENCE_INDEX], axis=1, keepdims=True
    )
    return Emissions(
        emissions.phone_log_probs,
        np.hstack([speech + log_probs, emissions.language_log_probs[:, SILENCE_INDEX:]]),
    )


class Biphones:
    """Chan and others: the probability of each decoded phone bigram in each language."""

    def __init__(self, pronunciations):
        counts = np.full((len(PHONES), len(PHONES), len(CODE_SWITCH_LANGUAGES)), 0.1)
        for language, sequences in enumerate(pronunciations):
            for pair, count in Counter(p for each in sequences for p in pairwise(each)).items():
                counts[(*pair, language)] += count
        self._log_probs = np.log(counts / counts.sum(axis=(0, 1)))

    @classmethod
    def from_knowledge(cls, english_words):
        """Count bigrams in the lexicons: all pairs of Mandarin syllables, and English words."""
        syllables = {
            phones for code in pinyin_dict for phones in pronounce_character(chr(code))[:1]
        }
        english = [
            phones for word in english_words for phones in get_dictionary_pronunciations(word)
        ]
        return cls([[a + b for a in syllables for b in syllables], english])

    @classmethod
    def from_data(cls, clips):
        """Count bigrams in the transcripts of `clips`."""
        return cls(
            [
                sum(map(pronounce_word, get_clip_words(c)), ())
                for c in clips
                if c.languages == (code,)
            ]
            for code in CODE_SWITCH_LANGUAGES
        )

    def __call__(self, waveform, emissions):
        path = emissions.phone_log_probs.argmax(axis=1)
        spikes = np.flatnonzero((path != BLANK) & (np.diff(path, prepend=BLANK) != 0))
        frame_indices = (spikes[:-1] + spikes[1:]) / 2
        return apply_hard_decisions(
            emissions, frame_indices, self._log_probs[path[spikes[:-1]], path[spikes[1:]]]
        )


class GmmLsi:
    """Shia and others: a GMM of each language's codeword counts, after latent semantic indexing."""

    def __init__(self, clips):
        speech = [[] for _ in CODE_SWITCH_LANGUAGES]
        for clip in clips:
            each = LabeledUtterance.read(clip)
            is_speech = each.labels != SILENCE_INDEX
            speech[CODE_SWITCH_LANGUAGES.index(clip.languages[0])].append(
                compute_mfcc(each.samples, is_speech)[is_speech]
            )
        speech = [np.concatenate(parts) for parts in speech]
        self._codebook = GaussianMixture(CODEWORD_COUNT, covariance_type="diag", random_state=0)
        self._codebook.fit(np.concatenate(speech)[::3])
        counts = [self._count_codewords(features)[1] for features in speech]
        self._lsi = make_pipeline(TfidfTransformer(), TruncatedSVD(LSI_DIMENSION, random_state=0))
        self._lsi.fit(np.concatenate(counts))
        self._models = [
            GaussianMixture(COMPONENT_COUNT, random_state=0).fit(self._lsi.transform(each))
            for each in counts
        ]

    def _count_codewords(self, features):
        """Return the centers of overlapping windows, and the codeword counts of each."""
        totals = np.eye(CODEWORD_COUNT)[self._codebook.predict(features)].cumsum(axis=0)
        centers = np.arange(0, len(features), WINDOW_FRAMES // 4)
        first, last = (
            totals.take(centers + side * WINDOW_FRAMES // 2, 0, mode="clip") for side in (-1, 1)
        )
        return centers, last - first

    def __call__(self, waveform, emissions):
        centers, counts = self._count_codewords(
            compute_mfcc(waveform, emissions.is_speech)[emissions.is_speech]
        )
        projections = self._lsi.transform(counts)
        scores = np.column_stack([model.score_samples(projections) for model in self._models])
        return apply_hard_decisions(emissions, np.flatnonzero(emissions.is_speech)[centers], scores)
