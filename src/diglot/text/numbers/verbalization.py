"""Deterministic verbalization of numbers, for scoring and for language model text."""

import re

from diglot.text.numbers import numerals
from diglot.text.spacing import HAN

DECIMAL = r"(?P<integer>\d+(?:,\d{3})*)(?:\.(?P<fraction>\d+))?"
_NUMBER_PATTERN = re.compile(DECIMAL + r"(?P<suffix>(?:st|nd|rd|th)\b|%)?")
_YEAR_PATTERN = re.compile(r"1[1-9]\d\d|20[1-9]\d")
_HAN_CONTEXT_PATTERN = re.compile(f"(?<=[{HAN}])[ ,.]*(?=\\d)|(?<![ ,.])[ ,.]*+(?=[{HAN}])")


def verbalize_numbers(text: str) -> str:
    """Replace each number with words: in Mandarin next to a Han character, else in English."""
    context_spans = (match.span() for match in _HAN_CONTEXT_PATTERN.finditer(text))
    han_boundaries = {offset for span in context_spans for offset in span}

    def verbalize_match(match: re.Match[str]) -> str:
        is_mandarin = not han_boundaries.isdisjoint(match.span())
        return (_verbalize_mandarin if is_mandarin else _verbalize_english)(match)

    return _NUMBER_PATTERN.sub(verbalize_match, text)


def _parse_match(match: re.Match[str]) -> tuple[str, str, bool]:
    """Return the integer digits, the fraction digits, and whether they exceed a cardinal."""
    integer, fraction = match["integer"].replace(",", ""), match["fraction"] or ""
    length = len(integer) + len(fraction) + bool(fraction)
    return integer, fraction, length > numerals.MAX_CARDINAL_DIGITS


def _verbalize_mandarin(match: re.Match[str]) -> str:
    integer, fraction, is_long = _parse_match(match)
    is_year = match.string.startswith("年", match.end()) and len(integer) == 4 and not fraction
    if is_year or is_long:
        words = numerals.spell_mandarin_digits(integer)
    else:
        words = numerals.spell_mandarin_cardinal(int(integer))
    if fraction:
        words += "点" + numerals.spell_mandarin_digits(fraction)
    return f"百分之{words}" if match["suffix"] == "%" else words


def _verbalize_english(match: re.Match[str]) -> str:
    integer, fraction, is_long = _parse_match(match)
    if is_long:
        words = numerals.spell_english_digits(integer + fraction)
    elif _YEAR_PATTERN.fullmatch(match[0]):
        words = numerals.spell_english_pairs(int(integer))
    else:
        words = numerals.spell_english_cardinal(int(integer))
        if significant := fraction.rstrip("0"):
            words += " point " + numerals.spell_english_digits(significant)
    if match["suffix"] == "%":
        return f" {words} percent "
    return f" {numerals.to_english_ordinal(words) if match['suffix'] and not fraction else words} "
