"""Back-off n-gram language models."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from diglot.utils.arrays import FloatArray, IntArray

SPECIAL_WORDS = ("<s>", "</s>", "<unk>")
START_ID, END_ID, UNKNOWN_ID = range(1, len(SPECIAL_WORDS) + 1)  # word IDs start at 1
_TABLE_KEYS = ("log_probs", "back_offs")  # as stored in .npz files
_QUANTIZATION_STEPS_PER_NAT = 16

type NGram = tuple[int, ...]


class _NGramTable:
    """A map from packed n-grams to values, in sorted arrays, which load faster than a dict."""

    def __init__(self, base: int, keys: IntArray, values: FloatArray) -> None:
        self._base, self.keys, self.values = base, keys.data, values.data

    @classmethod
    def from_mapping(cls, base: int, table: Mapping[NGram, float]) -> Self:
        keys = np.array([_pack_ngram(ngram, base) for ngram in table], np.int64)
        order = keys.argsort()
        return cls(base, keys[order], np.array(list(table.values()), float)[order])

    def get_value(self, ngram: NGram) -> float | None:
        index = bisect_left(self.keys, key := _pack_ngram(ngram, self._base))
        return self.values[index] if index < len(self.keys) and self.keys[index] == key else None

    def __iter__(self) -> Iterator[tuple[NGram, float]]:
        for key, value in zip(self.keys, self.values, strict=True):
            ngram: NGram = ()
            while key:
                key, word_id = divmod(key, self._base)
                ngram = (word_id, *ngram)
            yield ngram, value


class NGramModel:
    """Natural-log probabilities and back-off weights."""

    def __init__(
        self, words: Sequence[str], order: int, log_probs: _NGramTable, backoffs: _NGramTable
    ) -> None:
        self.words, self.order = words, order
        self._word_ids = {word: word_id for word_id, word in enumerate(words, start=1)}
        self._log_probs, self._backoffs = log_probs, backoffs

    @classmethod
    def from_ngrams(
        cls,
        words: Sequence[str],
        log_probs: Mapping[NGram, float],
        backoffs: Mapping[NGram, float],
    ) -> Self:
        tables = (
            _NGramTable.from_mapping(len(words) + 1, table) for table in (log_probs, backoffs)
        )
        return cls(words, max(map(len, log_probs)), *tables)

    def truncate_order(self, order: int) -> Self:
        """Return the model of a lower order that this one backs off to."""
        return type(self)(self.words, min(order, self.order), self._log_probs, self._backoffs)

    def get_word_id(self, word: str) -> int:
        return self._word_ids.get(word, UNKNOWN_ID)

    def get_log_prob(self, history: NGram, word_id: int) -> float:
        history, total = history[max(0, len(history) - self.order + 1) :], 0.0
        while (log_prob := self._log_probs.get_value((*history, word_id))) is None:
            total, history = total + self.get_backoff(history), history[1:]
        return total + log_prob

    def get_backoff(self, history: NGram) -> float:
        return self._backoffs.get_value(history) or 0.0

    def compute_cross_entropy(self, words: Sequence[str]) -> float:
        """Return bits per word; for empty `words`, the entropy of a uniform model."""
        if not words:
            return float(np.log2(len(self.words)))
        word_ids = (START_ID, *map(self.get_word_id, words))
        total = sum(
            self.get_log_prob(word_ids[max(0, index - self.order) : index], word_ids[index])
            for index in range(1, len(word_ids))
        )
        return float(-total / len(words) / np.log(2))

    def iterate_ngrams(self) -> Iterator[tuple[NGram, float]]:
        """Yield each n-gram with its log probability, in increasing order of length."""
        for ngram, log_prob in self._log_probs:
            if len(ngram) > self.order:
                return
            yield ngram, log_prob

    def save(self, path: Path) -> None:
        """Write delta-coded keys and quantized values to `path`, as a compressed .npz file."""
        arrays: dict[str, IntArray] = {
            "words": np.frombuffer("\n".join(self.words).encode(), np.uint8)
        }
        for name, table in zip(_TABLE_KEYS, (self._log_probs, self._backoffs), strict=True):
            arrays[f"{name}_keys"] = np.diff(table.keys, prepend=0)
            arrays[name] = np.rint(np.multiply(table.values, _QUANTIZATION_STEPS_PER_NAT)).astype(
                np.int16
            )
        np.savez_compressed(path, order=self.order, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            words = file["words"].tobytes().decode().split("\n")
            tables = (
                _NGramTable(
                    len(words) + 1,
                    file[f"{name}_keys"].cumsum(),
                    file[name] / _QUANTIZATION_STEPS_PER_NAT,
                )
                for name in _TABLE_KEYS
            )
            return cls(words, int(file["order"]), *tables)


def _pack_ngram(ngram: NGram, base: int) -> int:
    key = 0
    for word_id in ngram:
        key = key * base + word_id
    return key
