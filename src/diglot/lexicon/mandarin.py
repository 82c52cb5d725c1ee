"""Mandarin pronunciations, from pinyin."""

from functools import lru_cache

from diglot.lexicon.phones import Pronunciation, from_pinyin

MAX_PRONUNCIATIONS = 3  # per character: further variants are archaic


def to_pinyin_syllables(word: str) -> list[str]:
    """Return the toneless pinyin of `word`, with polyphones disambiguated by context."""
    from pypinyin import lazy_pinyin  # loads its dictionaries on import

    return lazy_pinyin(word)


def pronounce_mandarin_word(word: str) -> Pronunciation:
    return tuple(phone for syllable in to_pinyin_syllables(word) for phone in from_pinyin(syllable))


@lru_cache(maxsize=20_000)
def pronounce_character(character: str) -> tuple[Pronunciation, ...]:
    """Return the pronunciations of `character`, the most frequent first."""
    from pypinyin import pinyin

    (syllables,) = pinyin(character, style=0, heteronym=True)  # type: ignore[arg-type]
    return tuple(filter(None, dict.fromkeys(map(from_pinyin, syllables[:MAX_PRONUNCIATIONS]))))


@lru_cache(maxsize=2_000)
def pronounce_utf8_prefix(prefix: bytes) -> tuple[Pronunciation, ...]:
    """Return the pronunciations of frequent characters with the two-byte UTF-8 `prefix`."""
    characters = ((prefix + bytes([byte])).decode(errors="ignore") for byte in range(0x80, 0xC0))
    # GB 2312 lists the 3,755 most frequent characters first.
    frequent = (char for char in characters if b"\xb0" < char.encode("gb2312", "ignore") < b"\xd8")
    return tuple(dict.fromkeys(pronounce_character(char)[0] for char in frequent))
