"""The ways to say a vocabulary term, in Han characters and Latin words."""

import re
import unicodedata
from itertools import islice, product

from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.mandarin import to_script
from diglot.text.numbers.readings import CURRENCY_SIGNS, list_readings
from diglot.text.spacing import join_words

MAX_FORMS_PER_LANGUAGE = 12
NUMBER = re.compile(rf"[{CURRENCY_SIGNS}]?\d+(?:[.,:/-]\d+)*(?:%|(?:st|nd|rd|th)\b)?")
# The spoken pieces of a term. Other signs, such as a hyphen, are silent.
_PIECE = re.compile(rf"{NUMBER.pattern}|[^\W\d_]+(?:'[^\W\d_]+)*|[+#&@]|\.(?=\w\w)")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


def normalize_spelling(text: str) -> str:
    """Return `text` in simplified script, with ASCII in place of full-width characters."""
    return to_script(unicodedata.normalize("NFKC", text).replace("’", "'"), "simplified")


def list_spoken_forms(words: list[str]) -> list[tuple[str, ...]]:
    """Return the readings of a term, each with one string per item of `words`."""
    forms: list[tuple[str, ...]] = []
    for language in CODE_SWITCH_LANGUAGES:
        readings = product(*(_list_word_readings(word, language) for word in words))
        forms += islice(readings, MAX_FORMS_PER_LANGUAGE)
    return list(dict.fromkeys(forms))


def _list_word_readings(word: str, language: str) -> list[str]:
    pieces = _PIECE.findall(normalize_spelling(word))
    readings = product(*(_list_piece_readings(piece, language) for piece in pieces))
    return [join_words(filter(None, each)) for each in islice(readings, MAX_FORMS_PER_LANGUAGE)]


def _list_piece_readings(piece: str, language: str) -> list[str]:
    if piece[0].isalpha():
        return list(dict.fromkeys([piece, _CAMEL_CASE_BOUNDARY.sub(" ", piece)]))
    return [reading for reading in list_readings(piece, language) if reading or piece == "."]
