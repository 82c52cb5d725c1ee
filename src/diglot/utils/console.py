"""Messages and progress bars. They go to stderr, since stdout is reserved for results."""

import re
from collections.abc import Iterable

from rich.console import Console

stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def track_progress[T](
    items: Iterable[T], description: str, total: int | None = None
) -> Iterable[T]:
    """Show a progress bar over `items` if stderr is a terminal."""
    from rich import progress

    return progress.track(
        items, description, total, console=stderr, transient=True, disable=not stderr.is_terminal
    )


def escape_control_characters(text: str) -> str:
    """Escape line breaks, terminal control codes and surrogates, which file names may contain."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def report_error(error: Exception) -> None:
    stderr.print(f"diglot: {escape_control_characters(str(error))}")


def report_warning(message: str) -> None:
    stderr.print(f"diglot: warning: {escape_control_characters(message)}")
