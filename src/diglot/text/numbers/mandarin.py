"""Inverse text normalization of Mandarin: whole, unambiguous numbers become digits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from diglot.text.mandarin import segment_words
from diglot.text.numbers import numerals
from diglot.text.numbers.numerals import HAN_SCALES, HAN_VALUES

MIN_CONVERTED_VALUE = 10
MIN_SCALED_VALUE = 10**6  # round values from here up keep their 万 or 亿
MIN_DIGIT_STRING_LENGTH = 5  # shorter strings without a zero are often estimates or idioms
MAX_NUMBER_CHARACTERS = 40
CONTEXT_CHARACTERS = 12

_NUMERAL = f"[{''.join(HAN_VALUES)}几]"
_DIGIT = "[零〇幺一二三四五六七八九]"
_RUN_PATTERN = re.compile(f"(第|百分之)?({_NUMERAL}+(?:点{_NUMERAL}+)*)")
_CLASSIFIERS = "个人位名次本张条家件只"
_MEASURE_PATTERN = re.compile(
    f"[多余]?(?:[{_CLASSIFIERS}年月日号天岁块元角毛米点分秒度倍页届楼层里斤克吨升亩周期章节集路"
    "台辆架种场份篇首部座间套所户批颗棵粒根支双对片瓶杯箱包段句项门轮站级班组队道封朵匹头艘栋圈遍趟步票字]"
    "|分钟|秒钟|点钟|点半|点多|小时|个月|个小时|个人|周年|周岁|年代|世纪|星期|月份|块钱|[年月][前后间来底初]"
    "|[美欧日港韩]元|港币|英镑|公[里斤分顷]|英[里尺寸]|[厘毫]米|毫[升克秒]|平方?(?:米|公里)?|左右|万|亿)?"
)
_DATE_BEFORE_PATTERN = re.compile(f"(?:{_DIGIT}{{4}}|\\d{{4}})年$")
_DATE_AFTER_PATTERN = re.compile(f"月{_NUMERAL}{{1,3}}[日号]")
# The number continues in this context: a fraction, a weekday, or the 三 of 三到五百.
_BOUND_PREFIX_PATTERN = re.compile(r"(?:分之|星期|礼拜|\d)$")
# A denominator, or an amount that omits its last unit, as in 十五块五.
_BOUND_SUFFIX_PATTERN = re.compile(f"分之|[块米斤][二三四五六七八九](?!{_NUMERAL})")
_HOLIDAY_PATTERN = re.compile("十一(?:黄金周|长假|假期|国庆|放假|期间)")
# The first number of a range may share the second's scale, and the second the first's 百分之.
_RANGE_START_PATTERN = re.compile("[十百千一二三四五六七八九][到至]$")
_PERCENT_RANGE_START_PATTERN = re.compile(f"百分之(?:{_NUMERAL}|点)+[到至]$")
_ELLIPTICAL_RANGE_PATTERN = re.compile(f"(?<!{_NUMERAL}){_NUMERAL}[到至]$")


def find_mandarin_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield (start offset, end offset, written form) for each number in the simplified `text`.

    The span includes a measure word that follows. A number inside a word or idiom is skipped.
    """
    boundaries = list(accumulate(map(len, segment_words(text, guess_unknown=False)), initial=0))
    for run in _RUN_PATTERN.finditer(text):
        (start, end), prefix, number = run.span(), run[1] or "", run[2]
        before = text[max(start - CONTEXT_CHARACTERS, 0) : start]
        after = text[end : end + CONTEXT_CHARACTERS]
        measure = text[end : boundaries[min(bisect_right(boundaries, end), len(boundaries) - 1)]]
        if not _MEASURE_PATTERN.fullmatch(measure):
            if boundaries[bisect_left(boundaries, end)] != end:
                continue
            measure = ""
        starts_word = boundaries[bisect_left(boundaries, start)] == start
        if (
            len(number) > MAX_NUMBER_CHARACTERS
            or not (starts_word or prefix or before.endswith(("年", "月")))
            or _BOUND_PREFIX_PATTERN.search(before)
            or _BOUND_SUFFIX_PATTERN.match(after)
        ):
            continue
        if prefix == "百分之" or (_PERCENT_RANGE_START_PATTERN.search(before) and not measure):
            if (decimal := _parse_decimal(number)) and not after.startswith(("多", "点")):
                yield start, end, f"{decimal}%"
        elif written := _convert_number(number, before + prefix, after):
            yield start, end + len(measure), prefix + written + measure


def _convert_number(number: str, before: str, after: str) -> str | None:
    if "点" in number:
        return None if before.endswith("第") else _convert_point_number(number, after)
    if len(number) > 1 and re.fullmatch(f"{_DIGIT}+", number):
        return _convert_digit_string(number, after)
    is_idiom = number + after[:1] == "十分" and after[1:2] != "钟"  # "very"
    is_elliptical = re.fullmatch(".[^十]", number) and _ELLIPTICAL_RANGE_PATTERN.search(before)
    if is_idiom or is_elliptical or _HOLIDAY_PATTERN.match(number + after):
        return None
    value = _parse_integer(number) or _parse_abbreviation(number)
    if value is None or (value < MIN_CONVERTED_VALUE and not _is_date_part(before, after)):
        return None
    if value >= 10**8 and value % 10**6 == 0:
        is_trillions = number.endswith("万亿")
        return f"{value // 10**12}万亿" if is_trillions else f"{value / 10**8:.12g}亿"
    keeps_scale = value >= MIN_SCALED_VALUE or _RANGE_START_PATTERN.search(before)
    if keeps_scale and number.endswith("万") and value < 10**8:
        return f"{value // 10**4}万"
    return str(value)


def _is_date_part(before: str, after: str) -> bool:
    is_month = after.startswith("月") and _DATE_BEFORE_PATTERN.search(before)
    is_day = after.startswith(("日", "号")) and re.search(f"{_NUMERAL}月$", before)
    return bool(is_month or is_day or _DATE_AFTER_PATTERN.match(after))


def _convert_point_number(number: str, after: str) -> str | None:
    """Convert a number with 点, which is a decimal point or the hour of a time."""
    head, _, tail = number.partition("点")
    hour, minute = _parse_integer(head), _parse_integer(tail.removeprefix("零"))
    if hour is not None and hour <= 24 and minute is not None and minute < 60:
        is_counted = re.match(f"(?!个(?:小时|月|百分点|亿))[{_CLASSIFIERS}点]", after)
        if is_counted or (len(tail) == 1 and after.startswith(("分", "刻")) and after[1:2] != "钟"):
            return None  # 三点一个会, 一点一点; 八点五分 is a score or a time
        if minute >= 10 or (len(tail) == 2 and after.startswith("分")):
            return f"{hour}点{minute:02}"
    coefficient = number.rstrip("万亿")
    return (decimal := _parse_decimal(coefficient)) and decimal + number[len(coefficient) :]


def _convert_digit_string(number: str, after: str) -> str | None:
    digits = _to_digits(number)
    is_year = len(digits) == 4 and (after.startswith("年") or digits.startswith("19"))
    is_code = len(digits) >= (3 if re.search("[零〇幺]", number) else MIN_DIGIT_STRING_LENGTH)
    is_counting = digits in "0123456789" or digits in "9876543210" or len(set(digits)) == 1
    return digits if (is_year or is_code) and not is_counting else None


def _to_digits(number: str) -> str:
    return "".join(str(HAN_VALUES[character]) for character in number)


def _parse_decimal(number: str) -> str | None:
    head, point, tail = number.partition("点")
    value = _parse_integer(head)
    if value is None or (point and not re.fullmatch(f"{_DIGIT}+", tail)):
        return None
    return f"{value}.{_to_digits(tail)}" if point else str(value)


def _parse_integer(number: str) -> int | None:
    """Return the value of `number` if it is a standard spelling of that value."""
    if not re.fullmatch(f"{_NUMERAL}+", number) or "几" in number:
        return None
    value = numerals.evaluate_numerals(map(HAN_VALUES.__getitem__, number), HAN_SCALES.values())
    return (
        value
        if _canonicalize(number) == _canonicalize(numerals.spell_mandarin_cardinal(value))
        else None
    )


def _canonicalize(number: str) -> str:
    """Remove the optional parts of a spelling: 两 for 二, the 一 of 一十, and 零 before a scale."""
    number = re.sub("^两$|两(?=[百千万亿])", "二", number).replace("一十", "十")
    return re.sub("(?<=[万亿])零(?=.千)|(?<=[百千万亿])零(?=.?十)", "", number)


def _parse_abbreviation(number: str) -> int | None:
    """Return the value of a number that omits its last scale, such as 三千五 for 3500."""
    # Not a final 一, which often starts the next word, nor the insult 二百五.
    if not re.fullmatch(".+[百千万亿][二三四五六七八九]", number) or number == "二百五":
        return None
    value = _parse_integer(number[:-1])
    return value and value + HAN_VALUES[number[-1]] * HAN_SCALES[number[-2]] // 10
