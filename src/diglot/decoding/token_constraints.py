"""The tokens that may spell Mandarin and English speech."""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from diglot.text.spacing import HAN
from diglot.text.units import LATIN, PUNCTUATION
from diglot.utils.arrays import IntArray

# Digits are excluded, so that a number is decoded as its spoken words. Brackets are excluded,
# because Whisper uses them for sound descriptions and subtitle credits.
_LETTERS = {"zh": HAN, "en": f"{LATIN}'’-"}
_BYTES = {"zh": rb"\x80-\xbf\xe3-\xe9\xef", "en": rb"A-Za-z'\-\xc3\x80-\xbf"}


def compile_alphabet(languages: Collection[str]) -> re.Pattern[str]:
    """Return a pattern that matches text in `languages`."""
    return re.compile(f"[ {PUNCTUATION}{''.join(_LETTERS[code] for code in languages)}]*")


@lru_cache(maxsize=8)
def find_allowed_tokens(token_bytes: tuple[bytes, ...], languages: tuple[str, ...]) -> IntArray:
    """Return the IDs of the tokens that can occur in `languages`, partial characters included."""
    byte_pattern = re.compile(rb"[ ,.?!:;%b]+" % b"".join(_BYTES[code] for code in languages))
    alphabet = compile_alphabet(languages)
    return np.flatnonzero(
        [
            bool(byte_pattern.fullmatch(each) and alphabet.fullmatch(each.decode(errors="ignore")))
            for each in token_bytes
        ]
    )
