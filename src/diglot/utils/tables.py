"""Read CSV and TSV files as spreadsheets and scripts write them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from diglot.errors import UsageError

DELIMITERS = ",;\t|"
MAX_PREAMBLE_LINE_COUNT = 20  # titles and notes above the header

type Row = tuple[int, dict[str, str]]  # (line number, non-empty cells by column)


def read_table(
    text: str, path: Path, key_column: str, get_column: Callable[[str], str] = str
) -> Iterator[Row]:
    """Yield the rows below the first line that has the heading `key_column`.

    `get_column` maps a heading, in lowercase and with underscores for spaces, to its column.
    """
    lines = io.StringIO(text).readlines()
    header_index, delimiter, headings = _find_header(lines, path, key_column, get_column)
    if duplicates := [name for name in headings if name and headings.count(name) > 1]:
        raise UsageError(
            f"{path}, line {header_index + 1}: two columns are named {duplicates[0]!r}"
        )
    for line_number, cells in _split_records(
        lines[header_index + 1 :], delimiter, path, header_index + 1
    ):
        cells = [cell.strip() for cell in cells]
        if any(cells[len(headings) :]):
            raise UsageError(
                f"{path}, line {line_number}: {len(cells)} cells under {len(headings)} headings:"
                " quote the text"
            )
        if any(cells) and list(map(_normalize_heading, cells)) != headings:
            row = {name: cell for name, cell in zip(headings, cells, strict=False) if cell}
            yield line_number, row


def parse_number(value: object, column: str) -> float:
    """Parse a finite number, with a decimal point or a decimal comma."""
    text = unicodedata.normalize("NFKC", str(value)).strip()  # full-width digits
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        raise ValueError(f"{column!r} must be a number, got {text!r}")
    return float(text.replace(",", "."))


def _find_header(
    lines: list[str], path: Path, key_column: str, get_column: Callable[[str], str]
) -> tuple[int, str, list[str]]:
    """Return the header's line index, delimiter and headings. The widest candidate wins."""
    candidates = []
    for index, line in enumerate(lines[:MAX_PREAMBLE_LINE_COUNT]):
        delimiter = max(DELIMITERS, key=line.count)
        cells = next(
            csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
        )
        headings = list(map(_normalize_heading, cells))
        if key_column in map(get_column, headings):
            candidates.append((index, delimiter, headings))
    if not candidates:
        raise UsageError(f"{path}, line 1: the header has no column named {key_column!r}")
    return max(candidates, key=lambda candidate: sum(map(bool, candidate[2])))


def _normalize_heading(heading: str) -> str:
    return "_".join(heading.lower().replace("\ufeff", "").split())


def _split_records(
    lines: list[str], delimiter: str, path: Path, line_offset: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's line number and cells.

    Scripts write TSV without quoting. So where a quotation mark does not open a well-formed
    quoted cell, it is literal in TSV, and an error in CSV.
    """
    index = 0
    while index < len(lines):
        remaining_lines = map(lines.__getitem__, range(index, len(lines)))
        reader = csv.reader(
            remaining_lines, delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells, line_count = next(reader), reader.line_num
            if line_count > 1 and any(_contains_record(cell, delimiter) for cell in cells):
                raise csv.Error("a quotation mark is not closed on its line")
        except csv.Error as error:
            if delimiter != "\t":
                raise UsageError(f"{path}, line {line_offset + index + 1}: {error}") from error
            cells, line_count = lines[index].split(delimiter), 1
        yield line_offset + index + 1, cells
        index += line_count


def _contains_record(cell: str, delimiter: str) -> bool:
    """Whether a quoted `cell` has absorbed another record: a tab, or a file name as a field."""
    file_name_field = (
        rf"\w\.[a-z]\w{{1,3}} *{re.escape(delimiter)}|{re.escape(delimiter)}\S+\.[a-z]\w{{1,3}}\n"
    )
    return "\n" in cell and ("\t" in cell or bool(re.search(file_name_field, cell, re.IGNORECASE)))
