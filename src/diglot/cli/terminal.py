"""Human-readable results, colored by language, above a progress bar."""

import sys
from contextlib import AbstractContextManager
from itertools import islice
from typing import Self

from rich.cells import chop_cells
from rich.console import Console
from rich.live import Live
from rich.progress import Progress
from rich.text import Text

from diglot.annotation.results import (
    Identification,
    Result,
    Segment,
    Segmentation,
    Span,
    Transcript,
)
from diglot.annotation.tracks import format_track_name, get_track
from diglot.errors import UsageError
from diglot.text.languages import to_name
from diglot.text.spacing import get_word_separator
from diglot.utils.console import escape_control_characters, stderr
from diglot.utils.time_units import to_timestamp

LANGUAGE_COLORS = {"zh": "cyan", "en": "yellow", "und": "bright_black"}
OTHER_COLORS = ("magenta", "green", "blue", "red")
MIN_RUNNER_UP_PROBABILITY = 0.02


class Terminal(AbstractContextManager["Terminal"]):
    def __init__(self, file_count: int) -> None:
        self._file_count, self._finished_count = file_count, 0
        self._stdout = sys.stdout  # saved, since Rich and Ray redirect it
        # On one terminal, results must use the progress bar's console, which would overdraw them.
        self.is_interactive = stderr.is_terminal and sys.stdout.isatty()
        self._console = stderr if self.is_interactive else Console(file=sys.stdout, soft_wrap=True)
        self._progress = Progress(
            console=stderr,
            transient=True,
            redirect_stdout=self.is_interactive,
            disable=not stderr.is_terminal,
        )
        self._task_id = self._progress.add_task("Processing", total=file_count)
        self._partial_line: Live | None = None
        self._colors = dict(LANGUAGE_COLORS)
        self._has_output = False  # for the current file

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def update_progress(self, seconds: float, duration: float | None) -> None:
        fraction = min(seconds / duration, 1) if duration else 0
        self._progress.update(self._task_id, completed=self._finished_count + fraction)

    def finish_file(self) -> None:
        self._finished_count, self._has_output = self._finished_count + 1, False
        self.update_progress(0, None)

    def write_bytes(self, content: bytes) -> None:
        """Write serialized results to standard output."""
        if self.is_interactive:
            try:
                self._console.out(content.decode(), end="")
            except UnicodeDecodeError:
                raise UsageError(
                    "cannot show a binary format in a terminal: give -o PATH"
                ) from None
        else:
            self._stdout.buffer.write(content)
            self._stdout.buffer.flush()

    def show_segment(self, path: str, segment: Segment) -> None:
        self._show_heading(path)
        line, previous_text = _format_prefix(segment), ""
        for word in segment.words:
            line.append(get_word_separator(previous_text, word.text))
            line.append(escape_control_characters(word.text), self._get_color(word.language))
            previous_text = word.text
        self._console.print(line)

    def show_partial(self, start: float, end: float, text: str) -> None:
        """Show provisional `text` in place of the previous one."""
        line = _format_interval(start, end).plain + escape_control_characters(text) if text else ""
        if not self._partial_line:  # a display that was stopped would erase its old height again
            self._partial_line = Live(console=stderr, transient=True, auto_refresh=False)
            self._partial_line.start()
        # The terminal wraps final text at any character, and a live display would crop it.
        rows = "\n".join(chop_cells(line, stderr.width))
        self._partial_line.update(Text(rows, "dim"), refresh=True)

    def hide_partial(self) -> None:
        if self._partial_line:
            self._partial_line.stop()
        self._partial_line = None

    def show_result(self, path: str, result: Result) -> None:
        """Show `result`, without any segments that `show_segment` has already shown."""
        if isinstance(result, Identification):
            self._show_identification(path, result)
            return
        assert isinstance(result, Segmentation)
        if isinstance(result, Transcript):
            for segment in () if self._has_output else result.segments:
                self.show_segment(path, segment)
            for nbest in result.alternatives:
                for rank, reading in enumerate(nbest.readings, start=1):
                    line = _format_interval(nbest.start, nbest.end)
                    self._console.print(line + f"{rank}. {reading.text}  ({reading.score:.1f})")
        else:
            for span in result.spans:
                self._show_heading(path)
                self._console.print(_format_prefix(span) + self._format_language(span.language))
        self._show_heading(path)
        self._console.print(self._format_summary(result))

    def _show_heading(self, path: str) -> None:
        if self._file_count > 1 and not self._has_output:
            separator = "\n" if self._finished_count else ""
            self._console.print(Text(separator + escape_control_characters(path), "bold"))
        self._has_output = True

    def _show_identification(self, path: str, result: Identification) -> None:
        runners_up = [
            f"{to_name(code)} {probability:.0%}"
            for code, probability in islice(result.languages.items(), 1, 3)
            if probability >= MIN_RUNNER_UP_PROBABILITY
        ]
        line = Text.assemble(
            f"{escape_control_characters(path)}: ",
            self._format_language(result.language),
            f" {result.probability:.0%}",
            (f", or {', '.join(runners_up)}" if runners_up else "", "dim"),
        )
        self._console.print(line)

    def _format_summary(self, result: Segmentation) -> Text:
        codes = dict.fromkeys([result.language, *(span.language for span in result.spans)])
        counts = {
            ("switch", "switches"): len(result.switches),
            ("speaker", "speakers"): len({span.speaker for span in result.spans} - {None}),
        }
        details = ", ".join(f"{n} {nouns[n > 1]}" for nouns, n in counts.items() if n)
        languages = Text(", ").join(map(self._format_language, codes))
        return languages.append(f": {details}" if details else "", "dim")

    def _format_language(self, code: str) -> Text:
        return Text.assemble((to_name(code), self._get_color(code)), f" ({code})")

    def _get_color(self, code: str) -> str:
        next_color = OTHER_COLORS[(len(self._colors) - len(LANGUAGE_COLORS)) % len(OTHER_COLORS)]
        return self._colors.setdefault(code, next_color)


def _format_interval(start: float, end: float) -> Text:
    first, last = (to_timestamp(time)[:-2].removeprefix("00:") for time in (start, end))
    return Text.assemble((f"{first} {last}", "dim"), "  ")


def _format_prefix(item: Segment | Span) -> Text:
    """Return the times, followed by the speaker or, without one, the channel."""
    label = item.speaker or format_track_name(get_track(item))
    prefix = _format_interval(item.start, item.end)
    return prefix.append(f"{escape_control_characters(label)}: ", "bold") if label else prefix
