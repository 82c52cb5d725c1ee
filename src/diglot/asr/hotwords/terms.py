"""Parsing of vocabulary entries, which are lines of a file or items of a list."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from diglot.errors import UsageError
from diglot.text.spacing import HAN

MAX_VOCABULARY_CHARACTERS = 250_000
MAX_TERM_CHARACTERS = 200
_IGNORED = re.compile(r"^#\s.*|^(?:[-*•]|\d+[.)])\s+|[\ufeff\u200b]")  # comments and list markers
# A quoted term, or text up to a separator. A comma within a number does not separate.
_FIELD = re.compile(r'\s*["“]([^"“”]+)["”]|((?:[^\t,，、;；。"“”]|(?<=\d),(?=\d{3}\b))+)')
_SPACE_BETWEEN_HAN = re.compile(rf"(?<=[{HAN}])\s+(?=[{HAN}])")


class Term(NamedTuple):
    spelling: str
    reading: str = ""  # given as `spelling = reading`, if the spelling does not imply it


def parse_terms(entries: Sequence[str]) -> list[Term]:
    """Return the distinct terms of `entries`, each of which can hold several."""
    if (character_count := sum(map(len, entries))) > MAX_VOCABULARY_CHARACTERS:
        raise UsageError(
            f"vocabulary must have at most {MAX_VOCABULARY_CHARACTERS:,} characters,"
            f" got {character_count:,}"
        )
    terms: dict[Term, None] = {}
    for line in (line for entry in entries for line in entry.splitlines()):
        for match in _FIELD.finditer(_IGNORED.sub("", line.strip())):
            for field in _SPACE_BETWEEN_HAN.split(match[1] or match[2]):
                spelling, _, reading = " ".join(field.split()).partition("=")
                if spelling.strip():
                    terms[Term(spelling.strip(), reading.strip())] = None
    # An overlong term is a passage of prose. It stays in the list, to be reported as not found.
    return [Term(*(text[:MAX_TERM_CHARACTERS].strip() for text in term)) for term in terms]
