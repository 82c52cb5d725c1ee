"""The terms of a user's vocabulary, and their occurrences in text."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from diglot.asr.hotwords.spoken_forms import list_spoken_forms, normalize_spelling
from diglot.asr.hotwords.terms import Term, parse_terms
from diglot.text.spacing import HAN, UNSPACED, join_words

MAX_REPORTED_TERMS, MAX_REPORTED_CHARACTERS = 50, 60
_LETTERS = rf"[^\W\d_{HAN}{UNSPACED}]+"
# The unit of comparison: a character of an unspaced script, a spoken sign, a number or a word.
MATCH_UNIT = re.compile(rf"[{HAN}{UNSPACED}+#&@]|\d+|{_LETTERS}(?:['’](?!s\b){_LETTERS})*")
_DIGIT_WORD = "[〇零幺一二三四五六七八九]|zero|one|two|three|four|five|six|seven|eight|nine"
_PLACE_WORD = (
    r"[十百千万亿点]|point|hundred|thousand|[mb]illion|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_NUMBER_WORD = re.compile(f"{_DIGIT_WORD}|({_PLACE_WORD})", re.IGNORECASE)
# A term such as IT, WHO or Will must not change the case of these words.
_FUNCTION_WORD = re.compile(
    "a|all|am|an|and|any|are|as|at|be|by|can|do|for|go|has|he|her|his|i|if|in|is|it|its|let|may"
    "|me|my|no|now|of|on|one|or|our|so|the|to|up|us|was|we|who|will|you"
)


@dataclass(frozen=True)
class TermForm:
    """A term with one of its readings. Each tuple has one item per space-separated word."""

    written_words: tuple[str, ...]
    spoken_words: tuple[str, ...]

    @cached_property
    def spelling(self) -> str:
        return " ".join(self.written_words)

    @cached_property
    def spoken_text(self) -> str:
        return join_words(filter(None, self.spoken_words))


class Occurrence(NamedTuple):
    start: int  # a half-open range of unit indices
    end: int
    form: TermForm


class Vocabulary:
    def __init__(self, entries: Sequence[str]) -> None:
        self._terms = parse_terms(entries)
        self.forms = [form for term in self._terms for form in _list_forms(term)]
        self.spellings = frozenset(join_words(form.written_words) for form in self.forms)
        # A key is a form's normalized units, joined. Its value also has their possible offsets.
        self._index: dict[str, tuple[TermForm, set[int]]] = {}
        for form in self.forms:
            for text in (form.spoken_text, form.spelling):
                units = MATCH_UNIT.findall(normalize_spelling(text))
                units = [_normalize_unit(unit) for unit in _split_acronyms(units)]
                _, offsets = self._index.setdefault("".join(units), (form, set()))
                offsets.update(accumulate(map(len, units)))
        self._sorted_keys = [*sorted(self._index), chr(sys.maxunicode)]

    @cached_property
    def latin_word_forms(self) -> dict[str, TermForm]:
        """The terms that are one word of ASCII letters, by their lower-case spelling."""
        forms = (each for each in self.forms if each.spelling.isascii() and each.spelling.isalpha())
        return {form.spelling.lower(): form for form in forms}

    def find_occurrences(self, units: Sequence[str]) -> Iterator[Occurrence]:
        """Yield every occurrence of a term in `units`, as it is spoken or as it is written."""
        normalized = [_normalize_unit(unit) for unit in units]
        for start in range(len(units)):
            key, offsets = "", set()
            for end in range(start + 1, len(units) + 1):
                key += normalized[end - 1]
                if not self._sorted_keys[bisect_left(self._sorted_keys, key)].startswith(key):
                    break
                offsets.add(len(key))
                if key in self._index and offsets <= self._index[key][1]:
                    occurrence = Occurrence(start, end, self._index[key][0])
                    if not _is_false_match(occurrence, units):
                        yield occurrence

    def describe_missing_terms(self, text: str) -> list[str]:
        """Return a warning that lists the terms absent from `text`, if there are any."""
        units = MATCH_UNIT.findall(text) if self._terms else []
        found = {occurrence.form.spelling for occurrence in self.find_occurrences(units)}
        spellings = dict.fromkeys(term.spelling for term in self._terms)
        if not (missing := [spelling for spelling in spellings if spelling not in found]):
            return []
        names = [spelling[:MAX_REPORTED_CHARACTERS] for spelling in missing[:MAX_REPORTED_TERMS]]
        rest = f", and {len(missing) - len(names):,} more" if len(missing) > len(names) else ""
        return [f"vocabulary terms not found: {', '.join(names)}{rest}"]


@lru_cache(maxsize=8)
def compile_vocabulary(entries: tuple[str, ...]) -> Vocabulary:
    return Vocabulary(entries)


def _list_forms(term: Term) -> list[TermForm]:
    words = tuple(term.spelling.split())
    readings = (term.reading or term.spelling).split()
    if len(readings) != len(words):  # only the times of the words depend on this division
        size = -(-len(readings) // len(words))
        readings = [" ".join(readings[index * size :][:size]) for index in range(len(words))]
    return [TermForm(words, spoken_words) for spoken_words in list_spoken_forms(readings)]


@lru_cache(maxsize=50_000)
def _normalize_unit(unit: str) -> str:
    return normalize_spelling(unit).lower()


def _split_acronyms(units: Iterable[str]) -> Iterator[str]:
    for unit in units:
        yield from unit if unit.isupper() else [unit]


def _is_false_match(occurrence: Occurrence, units: Sequence[str]) -> bool:
    """Whether `occurrence` is a function word, or splits a longer number."""
    start, end, form = occurrence
    if end - start == 1 and _FUNCTION_WORD.fullmatch(units[start].lower()):
        return units[start] != form.spelling
    edges = {start: form.spelling[0], end: form.spelling[-1]}
    for index, character in edges.items():
        if character.isdecimal() and 0 < index < len(units):
            left, right = map(_NUMBER_WORD.fullmatch, units[index - 1 : index + 1])
            if left and right and (left[1] or right[1] or form.spelling.isdecimal()):
                return True
    return False
