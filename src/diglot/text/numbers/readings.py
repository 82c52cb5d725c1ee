"""Candidate spoken forms of a written word with digits or signs, for the acoustics to rank."""

import re
import unicodedata
from itertools import islice, product

from diglot.text.languages import ENGLISH, MANDARIN
from diglot.text.numbers import numerals
from diglot.text.numbers.verbalization import DECIMAL

MAX_READINGS = 24  # per language

# Sign: (English readings, Mandarin readings). An empty reading means that it can be silent.
_SIGNS = {
    "+": ("plus|", "加|"),
    "-": ("|to|minus|dash", "|到|负|杠"),
    "~": ("to|", "到|"),
    "/": ("|slash|over|per", "|杠|每"),
    ":": ("|to", "点|比|"),
    ".": ("|dot", "|点"),
    "&": ("and", "和"),
    "@": ("at", "at"),
    "#": ("sharp|number|hashtag|", "井号|"),
    "=": ("equals", "等于"),
    "×": ("times|by", "乘|乘以"),
    "%": ("percent", "percent"),
    "°": ("degrees", "度"),
    "°C": ("degrees|degrees celsius|degrees C", "度|摄氏度"),
    "°F": ("degrees|degrees fahrenheit", "度|华氏度"),
    "$": ("dollars|", "美元|块|"),
    "£": ("pounds|", "英镑|"),
    "€": ("euros|", "欧元|"),
    "¥": ("yuan|yen|", "元|块|"),
}
_UNITS = {
    "km": ("kilometers|KM", "公里"),
    "cm": ("centimeters|CM", "厘米"),
    "mm": ("millimeters", "毫米"),
    "m": ("meters|million|M", "米"),
    "kg": ("kilograms|kilos|KG", "公斤|千克"),
    "g": ("G|grams", "G|克"),
    "ml": ("milliliters|ML", "毫升"),
    "gb": ("GB|gigabytes|gigs", "GB|G"),
    "am": ("AM", "AM"),
}
CURRENCY_SIGNS = "$£€¥"
_TOKEN_PATTERN = re.compile(
    f"(?P<currency>[{CURRENCY_SIGNS}])?{DECIMAL}(?P<suffix>(?:st|nd|rd|th|'?s)\\b|%)?"
    r"|°[CF]|[^\W\d_]+(?:['’][^\W\d_]+)*|."
)


def list_readings(written: str, language: str) -> list[str]:
    """Return the spoken forms of `written` in `language`, the most conventional first.

    Letters and Han characters are kept. Digits and signs become words, or are dropped.
    """
    written = unicodedata.normalize("NFKC", written).replace("−", "-").replace("–", "-")
    tokens = [_read_token(token, language) for token in _TOKEN_PATTERN.finditer(written)]
    # Vary all tokens together first, since the digit groups of a phone number are read alike.
    parallel = ([forms[min(rank, len(forms) - 1)] for forms in tokens] for rank in range(4))
    digit_groups = re.findall(r"\d+", written)
    readings = [
        *map(" ".join, islice(parallel, 1)),
        *(_read_compound(written, digit_groups, language) if len(digit_groups) > 1 else ()),
        *map(" ".join, [*parallel, *islice(product(*tokens), MAX_READINGS)]),
    ]
    return list(dict.fromkeys(" ".join(reading.split()) for reading in readings))[:MAX_READINGS]


def _read_compound(written: str, digit_groups: list[str], language: str) -> list[str]:
    """Return the readings of a time, date, fraction or phone number, if `written` may be one."""
    is_mandarin = language == MANDARIN
    first, second, *_ = (_read_integer(digits, language)[0] for digits in digit_groups)
    if re.fullmatch(r"\d\d?:\d\d", written):
        if int(digit_groups[1]) == 0:
            return [f"{first}点", f"{first}点钟"] if is_mandarin else [first, f"{first} o'clock"]
        zero = ("零" if is_mandarin else "oh ") * (int(digit_groups[1]) < 10)
        minutes = zero + _read_integer(str(int(digit_groups[1])), language)[0]
        if not is_mandarin:
            return [f"{first} {minutes}"]
        hour = "两" if first == "二" else first
        return [f"{hour}点{minutes}分", f"{hour}点{'半' if minutes == '三十' else minutes}"]
    if re.fullmatch(r"\d{1,3}[/⁄]\d{1,3}", written):
        name = {"two": "half", "four": "quarter"}.get(second) or numerals.to_english_ordinal(second)
        return [
            f"{second}分之{first}" if is_mandarin else f"{first} {name}{'s' * (first != 'one')}"
        ]
    if is_mandarin and re.fullmatch(r"\d{4}[-/.]\d\d?[-/.]\d\d?", written):
        month, day = (numerals.spell_mandarin_cardinal(int(part)) for part in digit_groups[1:])
        date = f"{numerals.spell_mandarin_digits(digit_groups[0])}年{month}月{day}"
        return [f"{date}日", f"{date}号"]
    is_phone_number = re.fullmatch(r"[\d.-]+", written)
    return _read_digits("".join(digit_groups), language) if is_phone_number else []


def _read_token(token: re.Match[str], language: str) -> list[str]:
    is_mandarin = language == MANDARIN
    if not token["integer"]:
        follows_digit = token.string[: token.start()][-1:].isdigit()
        forms = _SIGNS.get(token[0]) or (follows_digit and _UNITS.get(token[0].lower()))
        return (
            forms[is_mandarin].split("|") if forms else [token[0] if token[0][0].isalpha() else ""]
        )
    readings = integers = _read_integer(token["integer"].replace(",", ""), language)
    if fraction := token["fraction"]:
        point = "点" if is_mandarin else " point "
        decimals = product(integers[:3], _read_digits(fraction, language))
        readings = [head + point + tail for head, tail in decimals]
    if token["suffix"] == "%":
        return [f"百分之{form}" if is_mandarin else f"{form} percent" for form in readings]
    if token["suffix"] and not is_mandarin:
        if token["suffix"][-1] != "s":
            return [numerals.to_english_ordinal(form) for form in readings]
        return [re.sub("y$", "ie", form) + "s" for form in readings]
    if token["currency"]:
        names = _SIGNS[token["currency"]][is_mandarin].split("|")
        amounts = [f"{form} {name}" for name in names for form in readings[:3]]
        if fraction and len(fraction) == 2 and language == ENGLISH:
            cents = numerals.spell_english_cardinal(int(fraction))
            amounts += [f"{integers[0]} {name} {cents}" for name in names]
            amounts.append(f"{integers[0]} {names[0]} and {cents} cents")
        return amounts
    return readings


def _read_integer(digits: str, language: str) -> list[str]:
    by_digit = _read_digits(digits, language)
    if len(digits) > numerals.MAX_CARDINAL_DIGITS:
        return by_digit
    value = int(digits)
    if language == MANDARIN:
        cardinal = numerals.spell_mandarin_cardinal(value)
        colloquial = re.sub("^二$|(?<![十零])二(?=[百千万亿])", "两", cardinal)
        forms = [cardinal, colloquial, re.sub("(?<=[百千万].)[十百千]$", "", colloquial)]
    else:
        cardinal = numerals.spell_english_cardinal(value)
        british = re.sub(
            r"(?<=hundred) (?!thousand|.illion)|(?<=thousand) (?=\S+$)", " and ", cardinal
        )
        forms = [cardinal, british, re.sub("^one ", "a ", british)]
        if 100 < value < 10_000:
            forms.insert(0 if 1100 <= value < 2100 else 3, numerals.spell_english_pairs(value))
    is_code = digits[0] == "0" or len(digits) >= 11
    return list(dict.fromkeys([*by_digit, *forms] if is_code else [*forms, *by_digit]))


def _read_digits(digits: str, language: str) -> list[str]:
    if language == MANDARIN:
        spelling = numerals.spell_mandarin_digits(digits)
        return list(dict.fromkeys([spelling, spelling.replace("一", "幺")]))
    spelling = numerals.spell_english_digits(digits)
    return list(dict.fromkeys([spelling, spelling.replace("zero", "oh")]))
