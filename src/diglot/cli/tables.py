"""Print a table on standard output."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from diglot.utils.console import escape_control_characters


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(
            *("" if cell is None else escape_control_characters(str(cell)) for cell in row)
        )
    Console(markup=False, emoji=False, highlight=False).print(table)
