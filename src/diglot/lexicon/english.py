"""English pronunciations: CMUdict, and predictions for out-of-vocabulary words."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from functools import cache, lru_cache
from importlib.resources import files

from diglot.lexicon.letter_to_sound import predict_pronunciation
from diglot.lexicon.phones import Pronunciation, from_arpabet, from_pinyin
from diglot.lexicon.stress import mark_reduced_vowels

MAX_ACRONYM_LETTERS = 5
MAX_SAMPLED_COMPLETIONS = 24
MAX_PREFIX_PRONUNCIATIONS = 3

_INITIALISM_PATTERN = re.compile("[A-Z]{2,3}|[B-DF-HJ-NP-TV-XZ]+")  # read letter by letter


@cache
def _load_dictionary_lines() -> list[str]:
    """Return CMUdict as sorted lines, since a binary search avoids 0.5 s of parsing."""
    path = files("soundswallower") / "model" / "en-us" / "dict.txt"
    return sorted(line for line in path.read_text("utf-8").splitlines() if line[:1] not in ";")


def _find_line_indices(prefix: str) -> range:
    lines = _load_dictionary_lines()
    return range(bisect_left(lines, prefix), bisect_left(lines, prefix + "~"))


@cache
def _parse_entry(line_index: int) -> tuple[str, Pronunciation]:
    headword, _, symbols = _load_dictionary_lines()[line_index].partition(" ")
    word = headword.partition("(")[0]
    return word, from_arpabet(mark_reduced_vowels(word, symbols))


def get_dictionary_pronunciations(word: str) -> tuple[Pronunciation, ...]:
    """Return CMUdict's pronunciations of the lowercase `word`, or an empty tuple."""
    line_indices = [*_find_line_indices(f"{word} "), *_find_line_indices(f"{word}(")]
    return tuple(dict.fromkeys(_parse_entry(index)[1] for index in line_indices))


@lru_cache(maxsize=20_000)
def pronounce_english_word(word: str) -> tuple[Pronunciation, ...]:
    """Return the pronunciations of any Latin `word`, the most probable first."""
    decomposed = unicodedata.normalize("NFKD", word.replace("’", "'"))
    ascii_word = decomposed.encode("ascii", "ignore").decode()
    lowercase = ascii_word.lower()
    letters = [letter for letter in lowercase if letter.isalpha()]
    pronunciations = list(get_dictionary_pronunciations(lowercase))
    is_listed = bool(pronunciations)
    if not is_listed:
        compounds = (
            head[0] + tail[0]
            for split_index in range(len(lowercase) - 2, 2, -1)
            if (head := get_dictionary_pronunciations(lowercase[:split_index]))
            and (tail := get_dictionary_pronunciations(lowercase[split_index:]))
        )
        pronunciations = [
            next(compounds, ()),
            predict_pronunciation(lowercase),
            from_pinyin(lowercase),
        ]
    if len(letters) <= MAX_ACRONYM_LETTERS and (ascii_word.isupper() or not is_listed):
        letter_names = (get_dictionary_pronunciations(f"{letter}.")[0] for letter in letters)
        spelled = tuple(phone for name in letter_names for phone in name)
        is_initialism = not is_listed and _INITIALISM_PATTERN.fullmatch(ascii_word)
        pronunciations.insert(0 if is_initialism else len(pronunciations), spelled)
    return tuple(filter(None, dict.fromkeys(pronunciations)))


@lru_cache(maxsize=20_000)
def pronounce_english_prefix(prefix: str) -> tuple[Pronunciation, ...]:
    """Return the pronunciations of `prefix` as a word, and as the start of longer words."""
    line_indices = _find_line_indices(prefix.lower())
    entries = map(_parse_entry, line_indices[:: len(line_indices) // MAX_SAMPLED_COMPLETIONS + 1])
    counts = Counter(
        phones[: max(1, len(phones) * len(prefix) // len(word))] for word, phones in entries
    )
    frequent = (phones for phones, _ in counts.most_common(MAX_PREFIX_PRONUNCIATIONS))
    return tuple(dict.fromkeys([*pronounce_english_word(prefix), *frequent]))
