"""The number words of English and Mandarin."""

import re
from collections.abc import Iterable

MAX_CARDINAL_DIGITS = 12  # a longer number is read digit by digit

SMALL_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
fourteen fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
TENS_WORDS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SCALE_WORDS = {"billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
ENGLISH_VALUES = {
    **{word: value for value, word in enumerate(SMALL_WORDS)},
    **{word: 10 * tens for tens, word in enumerate(TENS_WORDS, start=2)},
    **SCALE_WORDS,
}
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}

HAN_DIGITS = "零一二三四五六七八九"
HAN_SCALES = {"亿": 10**8, "万": 10**4, "千": 1000, "百": 100, "十": 10}
HAN_VALUES = {
    **{character: value for value, character in enumerate(HAN_DIGITS)},
    **{"〇": 0, "幺": 1, "两": 2},
    **HAN_SCALES,
}


def spell_english_cardinal(value: int) -> str:
    """Return `value` in words, without "and"."""
    if value < len(SMALL_WORDS):
        return SMALL_WORDS[value]
    for word, scale in SCALE_WORDS.items():
        if value >= scale:
            head, remainder = f"{spell_english_cardinal(value // scale)} {word}", value % scale
            return f"{head} {spell_english_cardinal(remainder)}" if remainder else head
    tens = TENS_WORDS[value // 10 - 2]
    return f"{tens}-{SMALL_WORDS[value % 10]}" if value % 10 else tens


def spell_english_pairs(value: int) -> str:
    """Return `value` as hundreds and remainder, like a year: "nineteen oh-five"."""
    high, low = (spell_english_cardinal(part) for part in divmod(value, 100))
    return f"{high} hundred" if value % 100 == 0 else f"{high} {'oh-' * (value % 100 < 10)}{low}"


def spell_english_digits(digits: str) -> str:
    return " ".join(SMALL_WORDS[int(digit)] for digit in digits)


def to_english_ordinal(cardinal: str) -> str:
    """Convert the last word of `cardinal` to its ordinal form."""
    return re.sub(
        r"\w+$",
        lambda word: _IRREGULAR_ORDINALS.get(word[0]) or re.sub("y$", "ie", word[0]) + "th",
        cardinal,
    )


def spell_mandarin_cardinal(value: int) -> str:
    """Return `value` in characters, with 二 for every 2."""
    return re.sub("^一十", "十", _spell_mandarin_places(value))


def _spell_mandarin_places(value: int) -> str:
    for character, scale in HAN_SCALES.items():
        if value >= scale:
            head, remainder = _spell_mandarin_places(value // scale) + character, value % scale
            zero = "零" * (remainder < scale // 10)
            return head + zero + _spell_mandarin_places(remainder) if remainder else head
    return HAN_DIGITS[value]


def spell_mandarin_digits(digits: str) -> str:
    return "".join(HAN_DIGITS[int(digit)] for digit in digits)


def evaluate_numerals(values: Iterable[int], scales: Iterable[int]) -> int:
    """Return the total of numeral `values`, in which each of `scales` multiplies smaller terms.

    This accepts any sequence, so callers validate the result by spelling it again.
    """
    scales = set(scales)
    terms: list[int] = []
    for value in values:
        multiplier = 0
        while value in scales and terms and terms[-1] < value:
            multiplier += terms.pop()
        terms.append(value * (multiplier or 1))
    return sum(terms)
