"""Reduce words and names to single fields, for formats that have no quoting."""

import re
import unicodedata
import zlib

_EDGE_PUNCTUATION_PATTERN = re.compile(r"^[^\w$£€¥]+|[,.?!:;…，。？！：；、\"”’」』》）)]+$")


def strip_punctuation(word: str) -> str:
    """Return `word` without surrounding punctuation, and with underscores for its whitespace."""
    return "_".join((_EDGE_PUNCTUATION_PATTERN.sub("", word) or word).split())


def to_identifier(name: str) -> str:
    """Return `name` in the characters `A-Za-z0-9_-`.

    A non-ASCII name is romanized and gets a checksum, since different names can romanize alike.
    """
    if not name.isascii():
        from pypinyin import lazy_pinyin  # slow to import

        checksum = zlib.crc32(name.encode(errors="backslashreplace"))
        romanized = unicodedata.normalize("NFKD", "".join(lazy_pinyin(name)))
        name = f"{romanized.encode('ascii', 'ignore').decode()}_{checksum:08x}"
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
