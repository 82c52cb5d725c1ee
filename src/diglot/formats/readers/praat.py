"""Parse Praat's TextGrid, in its long or short text format.

praatio's parser is not used: it accepts a truncated file, and splits at `item [` in a label.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from diglot.annotation.results import Interval, Tier
from diglot.formats.document import Document, create_header
from diglot.formats.readers.tiers import read_tiers
from diglot.utils.text_files import read_text

# Praat reads only quoted strings and free-standing numbers. The rest is comment.
_TOKEN_PATTERN = re.compile(
    r'"(?P<string>(?:[^"]|"")*+)"|!.*|(?<![^\s=])(?P<number>[-+]?\d[\d.]*(?:[eE][-+]?\d+)?)(?!\S)'
)


def read_textgrid(path: Path, tier: str | None) -> Iterator[Document]:
    tokens = _Tokens(_decode_file(path))
    if not tokens.text.lstrip().startswith('File type = "ooTextFile'):
        raise ValueError('not a TextGrid: it must start with File type = "ooTextFile"')
    if (object_class := [tokens.read_string(), tokens.read_string()][1]) != "TextGrid":
        raise ValueError(f"not a TextGrid, but a Praat {object_class}")
    _, duration, tier_count = (tokens.read_number() for _ in range(3))
    tiers = [_read_tier(tokens) for _ in range(int(tier_count))]
    tokens.expect_end()
    yield read_tiers(tiers, create_header(duration=duration), tier)


def _decode_file(path: Path) -> str:
    """Praat saves a non-ASCII TextGrid in UTF-16, with a byte order mark."""
    with path.open("rb") as file:
        signature = file.read(16)
    if signature.startswith(b"ooBinaryFile"):
        raise ValueError('a binary TextGrid: in Praat, choose "Save as text file"')
    is_utf16 = signature.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    return path.read_text("utf-16") if is_utf16 else read_text(path)


class _Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        self._matches = (match for match in _TOKEN_PATTERN.finditer(text) if match.lastgroup)

    def read_string(self) -> str:
        return self._read_token("string").replace('""', '"')

    def read_number(self) -> float:
        return float(self._read_token("number"))

    def expect_end(self) -> None:
        if match := next(self._matches, None):
            raise self._create_error(match, "the end of the file, given the `size` fields")

    def _read_token(self, kind: str) -> str:
        if not (match := next(self._matches, None)):
            raise ValueError("the TextGrid is truncated")
        if match.lastgroup != kind:
            raise self._create_error(match, f"a {kind}")
        return match[kind]

    def _create_error(self, match: re.Match[str], expected: str) -> ValueError:
        line_number = self.text.count("\n", 0, match.start()) + 1
        return ValueError(f"line {line_number}: expected {expected}, got {match[0][:40]}")


def _read_tier(tokens: _Tokens) -> Tier:
    is_point_tier, name = tokens.read_string() == "TextTier", tokens.read_string()
    *_, interval_count = (tokens.read_number() for _ in range(3))
    intervals = []
    for _ in range(int(interval_count)):
        start = tokens.read_number()
        end = start if is_point_tier else tokens.read_number()
        intervals.append(Interval(start, end, tokens.read_string()))
    return Tier(name, tuple(intervals), is_point_tier)
