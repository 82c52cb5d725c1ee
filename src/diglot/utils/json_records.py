"""Read a sequence of JSON objects: JSON Lines, indented objects, or one array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from diglot.errors import UsageError

_RECORD_START_PATTERN = re.compile(r"[^\s,]")


def read_json_records(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with the number of its first line."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    is_array = text.startswith("[", start) and text.endswith("]", start, end)
    decoder, index = json.JSONDecoder(), start + is_array
    line_number, previous_start = 1, 0
    while match := _RECORD_START_PATTERN.search(text, index, end - is_array):
        line_number += text.count("\n", previous_start, match.start())
        previous_start = match.start()
        try:
            record, index = decoder.raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
        if not isinstance(record, dict):
            kind = type(record).__name__
            raise UsageError(f"{path}, line {line_number}: expected a JSON object, got {kind}")
        yield line_number, record
