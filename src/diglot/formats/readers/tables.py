"""Parse CSV with one row per word or span."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from diglot.annotation.results import Span, Word
from diglot.errors import UsageError
from diglot.formats.document import Document, attach_words, create_header, validate_times
from diglot.formats.readers.labels import get_word_language
from diglot.formats.tables import FORMULA_PREFIX
from diglot.text.languages import to_code
from diglot.utils.tables import parse_number, read_table
from diglot.utils.text_files import read_text

_ESCAPE_PATTERN = re.compile(f"^'(?={FORMULA_PREFIX})")


def read_csv(path: Path, _tier: str | None) -> Iterator[Document]:
    """Yield one document per recording. A row without `audio` continues the previous one."""
    rows = list(read_table(read_text(path), path, "start"))
    has_words = not rows or any(row.keys() & {"text", "confidence"} for _, row in rows)
    words_by_audio: dict[str | None, list[Word]] = defaultdict(list)
    audio = None
    for line_number, escaped_row in rows:
        row = {column: _ESCAPE_PATTERN.sub("", cell) for column, cell in escaped_row.items()}
        audio = row.get("audio", audio)
        try:
            words_by_audio[audio].append(_parse_row(row, has_words))
        except KeyError as error:
            raise UsageError(f"{path}, line {line_number}: {error} is missing") from error
        except ValueError as error:
            raise UsageError(f"{path}, line {line_number}: {error}") from error
    if has_words and rows and not any("text" in row for _, row in rows):
        raise UsageError(f"{path}: no row has a cell in a column named 'text'")
    for audio, words in (words_by_audio or {None: []}).items():
        if has_words:
            yield Document(
                create_header(audio), attach_words([], (word for word in words if word.text))
            )
        else:
            spans = (
                Span(word.start, word.end, word.language, word.speaker, word.channel)
                for word in words
            )
            yield Document(create_header(audio, spans=spans), None)


def _parse_row(row: Mapping[str, str], has_words: bool) -> Word:
    """Parse a word, or a span as a word without text."""
    start, end = (parse_number(row[column], column) for column in ("start", "end"))
    validate_times(start, end)
    text = " ".join(row.get("text", "").split())
    language = to_code(row["language"]) if "language" in row or not has_words else None
    confidence = parse_number(row.get("confidence", 1), "confidence")
    channel = int(parse_number(row["channel"], "channel")) if "channel" in row else None
    return Word(
        text, start, end, get_word_language(text, language), confidence, row.get("speaker"), channel
    )
