"""Tokenization of mixed text into words, and into units: Han characters and Latin words."""

import re

from diglot.text.languages import ENGLISH, MANDARIN
from diglot.text.mandarin import segment_words
from diglot.text.spacing import HAN

LATIN = "A-Za-zÀ-ÖØ-öø-ÿ"
PUNCTUATION = ",.?!:;，。？！、：；"
UNIT_PATTERN = re.compile(f"[{HAN}]|[{LATIN}]+(?:['’][{LATIN}]+)*")
# A dot joins U.S and Node.js, but not a word and the capital that starts another sentence.
_JOINER = r"['’-]|\.(?![A-Z])|(?<![a-z]{2})\."
_RUN_PATTERN = re.compile(f"[{HAN}]+|[{LATIN}]+(?:(?:{_JOINER})[{LATIN}]+)*")
FILLERS = frozenset(
    [*"呃嗯啊哦噢额唔诶", "ah", "eh", "er", "erm", "hm", "hmm", "mm", "oh", "uh", "um"]
)


def get_unit_language(unit: str) -> str:
    return MANDARIN if unit[0] >= "〇" else ENGLISH


def split_words(text: str) -> list[str]:
    """Split `text` into segmented Mandarin words and Latin words, without punctuation."""
    return [
        word
        for run in _RUN_PATTERN.findall(text)
        for word in (segment_words(run) if get_unit_language(run) == MANDARIN else [run])
    ]


def is_filler(word: str) -> bool:
    units = UNIT_PATTERN.findall(word.lower())
    has_digit = any(map(str.isdigit, word))  # as in 5mm
    return bool(units) and FILLERS.issuperset(units) and not has_digit
