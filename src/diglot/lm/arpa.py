"""Reader and writer of the ARPA n-gram format, as used by SRILM, KenLM and CMU Sphinx."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from diglot.errors import UsageError
from diglot.lm.ngrams import SPECIAL_WORDS, NGram, NGramModel
from diglot.utils.text_files import read_text

LOG_TEN = math.log(10)
LOG_ZERO = -99.0
MAX_ORDER = 3
MAX_VOCABULARY_SIZE = 1_000_000  # so that a trigram packs into 64 bits

type _Entry = tuple[float, float]  # (log probability, log back-off weight)
type _Entries = dict[tuple[str, ...], _Entry]


def to_arpa(model: NGramModel) -> Iterator[str]:
    """Yield the lines of an ARPA file."""
    counts = Counter(len(ngram) for ngram, _ in model.iterate_ngrams())
    yield "\\data\\"
    yield from (f"ngram {order}={count}" for order, count in counts.items())
    order = 0
    for ngram, log_prob in model.iterate_ngrams():
        if len(ngram) > order:
            order = len(ngram)
            yield from ("", f"\\{order}-grams:")
        words = " ".join(model.words[word_id - 1] for word_id in ngram)
        backoff = f"\t{model.get_backoff(ngram) / LOG_TEN:.4f}" if order < len(counts) else ""
        yield f"{log_prob / LOG_TEN:.4f}\t{words}{backoff}"
    yield from ("", "\\end\\")


def read_arpa(path: Path) -> NGramModel:
    """Read the n-grams up to `MAX_ORDER`, and merge those that differ only in letter case.

    Case variants of the predicted word are summed. Case variants of the history are averaged,
    weighted by their joint probabilities, so that the distributions stay normalized.
    """
    entries = _parse_entries(path)
    word_ids = {word: word_id for word_id, word in enumerate(SPECIAL_WORDS, start=1)}
    variants: dict[NGram, list[tuple[str, ...]]] = defaultdict(list)
    for words in entries:
        ngram = tuple(word_ids.setdefault(word.lower(), len(word_ids) + 1) for word in words)
        variants[ngram].append(words)
    if len(word_ids) > MAX_VOCABULARY_SIZE:
        raise UsageError(f"{path}: a model may have up to {MAX_VOCABULARY_SIZE:,} words")
    spellings = {
        ngram[0]: [word for (word,) in group] for ngram, group in variants.items() if not ngram[1:]
    }

    log_probs: dict[NGram, float] = {(word_id,): LOG_ZERO for word_id in word_ids.values()}
    backoffs: dict[NGram, float] = {}
    for ngram, group in variants.items():
        log_probs[ngram], backoffs[ngram] = entries[group[0]]
        if any(len(spellings[word_id]) > 1 for word_id in ngram):
            cased = list(product(*(spellings[word_id] for word_id in ngram)))
            joint = np.array([_compute_joint_log_prob(entries, words) for words in cased])
            histories = {words[:-1] for words in cased}
            marginal = [_compute_joint_log_prob(entries, history) for history in histories]
            total = np.logaddexp.reduce(joint)
            log_probs[ngram] = float(total - np.logaddexp.reduce(marginal))
            cased_backoffs = [entries.get(words, (0, 0))[1] for words in cased]
            backoffs[ngram] = float(np.logaddexp.reduce(joint + cased_backoffs) - total)
    return NGramModel.from_ngrams(list(word_ids), log_probs, backoffs)


def _compute_joint_log_prob(entries: _Entries, words: tuple[str, ...]) -> float:
    """Return the log probability of the sequence `words`, by the chain rule with back-off."""
    total = 0.0
    for end in range(1, len(words) + 1):
        ngram = words[:end]
        while ngram not in entries:
            total, ngram = total + entries.get(ngram[:-1], (0, 0))[1], ngram[1:]
        total += entries[ngram][0]
    return total


def _parse_entries(path: Path) -> _Entries:
    entries: _Entries = {}
    order = 0
    for line_number, line in enumerate(map(str.strip, read_text(path).split("\n")), start=1):
        if line.lower() == "\\end\\" and order:
            return entries
        if heading := re.fullmatch(r"\\(\d+)-grams:", line, re.IGNORECASE):
            order = int(heading[1])
        elif line and 0 < order <= MAX_ORDER:
            fields = line.split()
            words = tuple(map(sys.intern, fields[1 : order + 1]))
            try:
                if len(words) < order or (order > 1 and any((w,) not in entries for w in words)):
                    raise ValueError
                log_prob, backoff = float(fields[0]), float([*fields, "0"][order + 1])
            except ValueError:
                raise UsageError(
                    f"{path}, line {line_number}: expected a {order}-gram of listed words"
                ) from None
            entries[words] = max(log_prob * LOG_TEN, LOG_ZERO), max(backoff * LOG_TEN, LOG_ZERO)
    raise UsageError(f"{path}: incomplete ARPA file: it lacks n-grams or its \\end\\ line")
