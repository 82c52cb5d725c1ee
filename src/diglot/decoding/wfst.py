"""A monolingual WFST decoder over phone posteriors, and Lim's C and H scores."""

from pathlib import Path

import kaldi_decoder
import kaldifst
import numpy as np

from diglot.acoustic.bundle import ModelBundle, get_ngram_filename
from diglot.acoustic.emissions import Emissions
from diglot.lexicon.phones import BLANK, BROAD_CLASSES, PHONES, to_phone_ids
from diglot.runtime.cache import get_cached_directory
from diglot.text.languages import ENGLISH
from diglot.utils.arrays import FloatArray
from diglot.utils.fingerprints import compute_file_digest

GRAPH_VERSION = 2  # part of the cache key: increment it when the graph changes
BLANK_SKIP_LOG_PROB = np.log(0.98)  # frames with a more probable blank are skipped
MIN_LOG_PROB = -12.0
SEARCH_OPTIONS = {"beam": 9.5, "max_active": 600}
# [PHONES, classes], with the blank as a class of its own.
CLASS_MEMBERSHIP = np.array(
    [
        np.isin(range(len(PHONES)), members)
        for members in [(BLANK,), *map(to_phone_ids, BROAD_CLASSES.values())]
    ],
    np.float32,
).T


class WfstDecoder:
    def __init__(self, language: str, bundle: ModelBundle) -> None:
        self._language, self._bundle = language, bundle
        self._priors = np.array(bundle.phone_priors, np.float32)
        digest = compute_file_digest(bundle.path / get_ngram_filename(language))
        directory = get_cached_directory(
            f"lexicon-v{GRAPH_VERSION}/{digest[:16]}", self._build_graph
        )
        self._graph = kaldifst.StdConstFst.read(str(directory / "graph.fst"))
        self._spellings = (directory / "spellings.txt").read_text("utf-8").split("\n")
        self._ngrams = (
            bundle.load_ngram_model(ENGLISH).truncate_order(2)
            if language == ENGLISH
            else bundle.load_ngram_model("pinyin")
        )

    def __call__(self, emissions: Emissions) -> tuple[float, float]:
        """Return the acoustic confidence C, and the cross-entropy H of the decoded words.

        C compares the best path through the lexicon with the best path over broad classes.
        Both use scaled likelihoods: posteriors divided by priors.
        """
        is_kept = emissions.phone_log_probs[:, BLANK] < BLANK_SKIP_LOG_PROB
        log_probs = np.maximum(emissions.phone_log_probs[is_kept], MIN_LOG_PROB)
        phone_log_likelihoods = log_probs - np.log(self._priors)
        class_likelihoods = np.exp(log_probs) @ CLASS_MEMBERSHIP / (self._priors @ CLASS_MEMBERSHIP)
        path, word_ids = self._search_graph(phone_log_likelihoods)
        path_scores = phone_log_likelihoods[np.arange(len(path)), path]
        log_ratios = path_scores - np.log(class_likelihoods.max(axis=1))
        has_phone = emissions.has_phone[is_kept]
        confidence = float(log_ratios[has_phone].sum() / max(has_phone.sum(), 1))
        units = [unit for word_id in word_ids for unit in self._spellings[word_id - 1].split()]
        return confidence, self._ngrams.compute_cross_entropy(units)

    def _search_graph(self, log_likelihoods: FloatArray) -> tuple[list[int], list[int]]:
        """Return the best path's phone at each frame, and its word IDs."""
        if not len(log_likelihoods):
            return [], []
        options = kaldi_decoder.FasterDecoderOptions(**SEARCH_OPTIONS)
        decoder = kaldi_decoder.FasterDecoder(self._graph, options)
        decoder.decode(kaldi_decoder.DecodableCtc(log_likelihoods))
        _, labels, word_ids, _ = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
        return [label - 1 for label in labels], word_ids

    def _build_graph(self, output_directory: Path) -> None:
        """Write the graph, and each word's units in the n-gram model of H: pinyin for Mandarin."""
        # The dictionaries are slow to import, and most runs find the graph in the cache.
        from diglot.decoding.lexicon_graph import compile_graph
        from diglot.lexicon.mandarin import to_pinyin_syllables

        ngrams = self._bundle.load_ngram_model(self._language)
        if not compile_graph(ngrams).write(str(output_directory / "graph.fst")):
            raise OSError(f"the decoding graph could not be written to {output_directory}")
        spellings = (" ".join(to_pinyin_syllables(word)) for word in ngrams.words)
        (output_directory / "spellings.txt").write_text("\n".join(spellings), "utf-8")
