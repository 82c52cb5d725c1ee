"""Word separators and display widths, which depend on the script."""

import re
from collections.abc import Iterable
from itertools import pairwise

HAN = "〇㐀-䶿一-鿿"  # ranges for a regex character class
# Other scripts without word separators: Thai and Lao, Tibetan, Burmese, Khmer, kana.
UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff々"
# CJK punctuation, and the full-width forms other than letters and digits.
_WIDE_PUNCTUATION = "\u3000-\u303f\uff00-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uffef"
NO_SPACE = re.compile(f"[{HAN}\U00020000-\U0003ffff{UNSPACED}{_WIDE_PUNCTUATION}]")


def get_word_separator(previous_word: str, next_word: str) -> str:
    return "" if not previous_word or NO_SPACE.search(previous_word[-1] + next_word[:1]) else " "


def join_words(words: Iterable[str]) -> str:
    return "".join(
        get_word_separator(previous, word) + word for previous, word in pairwise(["", *words])
    )


def locate_words(words: Iterable[str]) -> list[tuple[int, int]]:
    """Return the (start, end) offsets of each word in `join_words(words)`."""
    spans, end = [], 0
    for previous, word in pairwise(["", *words]):
        start = end + len(get_word_separator(previous, word))
        end = start + len(word)
        spans.append((start, end))
    return spans


def get_display_width(text: str) -> int:
    """Return the width of `text` in columns. A CJK character occupies two."""
    return len(text) + sum(character >= "\u2e80" for character in text)
