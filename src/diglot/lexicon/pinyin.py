"""Pinyin as annotation tiers spell it. pypinyin loads its dictionaries on import."""

import re
from functools import lru_cache


@lru_cache(maxsize=20_000)
def to_toned_pinyin(text: str) -> str:
    """Return the pinyin, with tone marks, of the Han characters in `text`."""
    from pypinyin import Style, lazy_pinyin

    return " ".join(lazy_pinyin(text, Style.TONE, errors="ignore"))


def is_pinyin_of(label: str, text: str) -> bool:
    """Whether `label` is a possible pinyin of `text`, ignoring tones."""
    from pypinyin import Style, pinyin
    from pypinyin.contrib.tone_convert import to_normal

    readings = pinyin(text, Style.NORMAL, heteronym=True, errors="ignore", v_to_u=True)
    pattern = "".join(f"(?:{'|'.join(syllables)})" for syllables in readings)
    return bool(re.fullmatch(pattern, re.sub(r"[\W\d]", "", to_normal(label.lower(), v_to_u=True))))
