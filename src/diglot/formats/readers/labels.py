"""Infer the language of a word that may have been edited."""

import re

from diglot.text.languages import CODE_SWITCH_LANGUAGES, ENGLISH, UNKNOWN_LANGUAGE
from diglot.text.units import UNIT_PATTERN, get_unit_language


def get_word_language(text: str, stated_language: str | None) -> str:
    """Between Mandarin and English the script decides, and otherwise `stated_language`."""
    unit = UNIT_PATTERN.search(text)
    if unit and stated_language in (*CODE_SWITCH_LANGUAGES, None):
        return get_unit_language(unit[0])
    return stated_language or (UNKNOWN_LANGUAGE if re.search(r"[^\W\d]", text) else ENGLISH)
