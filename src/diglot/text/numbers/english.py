"""Inverse text normalization of English: whole, unambiguous numbers become digits."""

import re
from collections.abc import Iterator, Sequence

from diglot.text.numbers import numerals
from diglot.text.numbers.numerals import ENGLISH_VALUES, SCALE_WORDS
from diglot.text.units import LATIN

MIN_CONVERTED_VALUE = 10
MAX_NUMBER_WORDS = 32
CONTEXT_CHARACTERS = 16

_CARDINALS_BY_ORDINAL = {numerals.to_english_ordinal(word): word for word in ENGLISH_VALUES}
_DIGIT_VALUES = {"oh": 0, **{word: value for word, value in ENGLISH_VALUES.items() if value < 10}}
_CARDINAL = "|".join([*ENGLISH_VALUES, "trillion"])
# These end a number. The plurals only block the conversion of "nineteen" in "nineteen nineties".
_FINAL = "|".join(
    [
        *(f"{word}s?" for word in _CARDINALS_BY_ORDINAL if word != "second"),
        *(f"{word[:-1]}ies" for word in numerals.TENS_WORDS),
        *("second", "tens", "hundreds", "thousands", "per ?cent"),
    ]
)
_SCALE = "|".join(SCALE_WORDS)
_RUN_PATTERN = re.compile(
    f"(?<![{LATIN}\\d'’-])(?:a (?={_SCALE}))?(?:{_CARDINAL})\\b"
    f"(?:[ -](?:(?:and|point|oh) )?(?:{_CARDINAL})\\b| point oh\\b)*"
    f"(?:[ -](?:and )?(?:{_FINAL})\\b)?"
    f"|(?<=the )(?:{_FINAL})\\b",
    re.IGNORECASE | re.ASCII,
)
_UNSCALED_WORD = "|".join([*numerals.TENS_WORDS, *numerals.SMALL_WORDS])
_UNSCALED = f"(?:{_UNSCALED_WORD})(?:[ -](?:{_UNSCALED_WORD}))?"
# In "ten to twenty thousand", the first number may share the scale of the second.
_ELLIPTICAL_RANGE_PATTERN = re.compile(
    f"\\b{_UNSCALED} (?:to|or) {_UNSCALED} (?:hundred|thousand)\\b", re.IGNORECASE
)
_PLURAL_NOUN_PATTERN = re.compile(r" (?!(?:was|is|has|as|this)\b)(?:\w+s|people)\b")


def find_english_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield (start offset, end offset, written form) for each number to convert in `text`."""
    ranges = _ELLIPTICAL_RANGE_PATTERN.finditer(text)
    range_offsets = {offset for match in ranges for offset in range(*match.span())}
    for run in _RUN_PATTERN.finditer(text):
        is_compound = re.match(r"[-'’]\w", text[run.end() : run.end() + 2])  # "twenty-year-old"
        if not is_compound and range_offsets.isdisjoint(range(*run.span())):
            yield from _convert_run(text, *run.span())


def _convert_run(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Convert a run of number words, in which "and" is either inside a number or between two."""
    ends = [start + match.start() for match in re.finditer("(?i) and ", text[start:end])] + [end]
    index = 0
    while index < len(ends):
        before = text[max(start - CONTEXT_CHARACTERS, 0) : start].lower()
        for last in reversed(range(index, min(index + MAX_NUMBER_WORDS // 4, len(ends)))):
            words = re.split(
                "[ -]", text[start : ends[last]].lower().replace("per cent", "percent")
            )
            after = text[ends[last] : ends[last] + CONTEXT_CHARACTERS].lower()
            if written := _convert_number(words, before, after):
                break
        if last > index and ends[last] == end and before.endswith("between "):
            return  # "between two hundred and five thousand" is a range or one number
        if written:
            yield start, ends[last], written
        elif words[-1] in SCALE_WORDS:
            return  # the rest may belong to it, as in "a few hundred and fifty"
        start, index = ends[last] + len(" and "), last + 1


def _convert_number(words: Sequence[str], before: str, after: str) -> str | None:
    """Return the written form of `words`, given the lowercase text `before` and `after` them."""
    if not 0 < len(words) <= MAX_NUMBER_WORDS:
        return None
    *head, last = words
    if last == "percent":
        return (number := _parse_decimal(head)) and f"{number}%"
    if last in _CARDINALS_BY_ORDINAL:
        return _convert_ordinal(words, before, after)
    if last in ("million", "billion", "trillion") and not {"million", "billion"} & set(head):
        return (number := _parse_decimal(head)) and f"{number} {last}"
    if list(words[:2]) == ["one", "point"] and len(words) == 3 and before.endswith("at "):
        return None  # "at one point two people left"
    number = _parse_decimal(words) or _parse_year(words, after)
    is_idiom = words[0] == "a" and len(words) == 2  # "a thousand thanks"
    is_small = number is not None and number.isdigit() and int(number) < MIN_CONVERTED_VALUE
    return None if is_idiom or is_small else number


def _convert_ordinal(words: Sequence[str], before: str, after: str) -> str | None:
    cardinal = _CARDINALS_BY_ORDINAL[words[-1]]
    value = _parse_integer([*words[:-1], cardinal])
    is_fraction = cardinal in SCALE_WORDS or re.search(r"\ban? $", before)
    is_duration = words[-1] == "second" and re.match(r" (?!of\b|century)", after)
    if value is None or value < MIN_CONVERTED_VALUE or is_fraction or is_duration:
        return None
    return f"{value}{words[-1][-2:]}"


def _parse_decimal(words: Sequence[str]) -> str | None:
    point_index = words.index("point") if "point" in words else len(words)
    value, fraction = _parse_integer(words[:point_index]), words[point_index + 1 :]
    if value is None or not all(word in _DIGIT_VALUES for word in fraction):
        return None
    digits = "".join(str(_DIGIT_VALUES[word]) for word in fraction)
    return f"{value}.{digits}" if digits else str(value)


def _parse_integer(words: Sequence[str]) -> int | None:
    """Return the value of `words` if they are one of its standard spellings."""
    words = [
        "one" if word == "a" and len(words) > 1 else word
        for previous, word in zip(["", *words], words, strict=False)
        if not (word == "and" and previous in SCALE_WORDS)
    ]
    if not words or not all(word in ENGLISH_VALUES for word in words):
        return None
    value = numerals.evaluate_numerals(map(ENGLISH_VALUES.__getitem__, words), SCALE_WORDS.values())
    spellings = [numerals.spell_english_cardinal(value)]
    if 1100 <= value < 10_000:  # "twenty-five hundred six"
        hundreds, remainder = map(numerals.spell_english_cardinal, divmod(value, 100))
        spellings.append(f"{hundreds} hundred {remainder}".removesuffix(" zero"))
    return value if any(words == re.split("[ -]", spelling) for spelling in spellings) else None


def _parse_year(words: Sequence[str], after: str) -> str | None:
    century, has_zero = ENGLISH_VALUES.get(words[0]), words[1:2] == ["oh"]
    year = _parse_integer(words[1 + has_zero :])
    if century not in (18, 19, 20) or year not in (range(1, 10) if has_zero else range(10, 100)):
        return None
    assert century and year
    is_estimate = 0 < year - century <= 10 and _PLURAL_NOUN_PATTERN.match(after)
    return None if is_estimate else f"{century}{year:02}"  # "twenty thirty minutes" is an estimate
