"""Read the text files that users supply."""

import gzip
import io
import zlib
from pathlib import Path

from diglot.errors import UsageError
from diglot.utils.storage import describe_os_error

MAX_TEXT_BYTES = 500_000_000


def read_text(path: Path) -> str:
    """Return UTF-8 text with universal newlines. A byte order mark and gzip are accepted."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            content = b"" if path.stat().st_size > MAX_TEXT_BYTES else file.read(MAX_TEXT_BYTES)
            if file.read(1):
                raise UsageError(
                    f"{path}: exceeds the text file limit of {MAX_TEXT_BYTES // 10**6} MB"
                )
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except (EOFError, zlib.error) as error:
        raise UsageError(f"{path}: damaged gzip data: {error}") from error
    except OSError as error:
        raise UsageError(f"{path}: {describe_os_error(error)}") from error
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{path}, line {line_number}: not UTF-8. Save the file as UTF-8"
        ) from error
    if "\0" in text:
        raise UsageError(f"{path}: not UTF-8 text. Save the file as UTF-8")
    return text


def read_lines(path: Path) -> tuple[str, ...]:
    """Return the stripped, non-empty lines of a text file."""
    return tuple(filter(None, map(str.strip, read_text(path).split("\n"))))
