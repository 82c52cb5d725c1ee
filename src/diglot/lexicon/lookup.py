"""Pronunciation lookup in the merged Mandarin and English lexicon."""

import re

from diglot.lexicon.english import pronounce_english_word
from diglot.lexicon.mandarin import pronounce_character, pronounce_mandarin_word
from diglot.lexicon.phones import Pronunciation
from diglot.text.languages import MANDARIN
from diglot.text.spacing import HAN
from diglot.text.units import UNIT_PATTERN, get_unit_language

_PART_PATTERN = re.compile(f"[{HAN}]+|{UNIT_PATTERN.pattern}")


def pronounce_unit(unit: str) -> tuple[Pronunciation, ...]:
    """Return the pronunciations of a Han character or a Latin word, the most probable first."""
    if get_unit_language(unit) == MANDARIN:
        return pronounce_character(unit)
    return pronounce_english_word(unit)


def pronounce_parts(word: str) -> list[tuple[str, tuple[Pronunciation, ...]]]:
    """Return (language, pronunciations) for each Han run and Latin word in `word` that has any."""
    parts = []
    for part in _PART_PATTERN.findall(word):
        language = get_unit_language(part)
        is_han_word = language == MANDARIN and len(part) > 1
        pronunciations = (pronounce_mandarin_word(part),) if is_han_word else pronounce_unit(part)
        if any(pronunciations):
            parts.append((language, pronunciations))
    return parts


def pronounce_word(word: str) -> Pronunciation:
    """Return the most probable pronunciation of `word`, which may have spaces and both scripts."""
    return tuple(phone for _, variants in pronounce_parts(word) for phone in variants[0])
