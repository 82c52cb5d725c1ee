"""The destinations of results: the terminal, standard output, one file or a directory."""

from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import override

from diglot.annotation.results import Result
from diglot.batch.inputs import Input, assign_recording_ids
from diglot.batch.outputs import OutputDirectory
from diglot.batch.provenance import JobIdentity
from diglot.cli.option_groups import DEFAULT_STYLE, OutputOptions, StyleOptions
from diglot.cli.terminal import Terminal
from diglot.errors import DiglotError, OutputError, UsageError
from diglot.formats.plain import to_json_line
from diglot.formats.registry import FORMATS, Format, choose_formats
from diglot.formats.style import Style
from diglot.utils.console import escape_control_characters, stderr
from diglot.utils.storage import translate_write_errors, write_file_atomically

# A path with one of these suffixes is meant as a file, and must not become a directory.
UNSUPPORTED_SUFFIXES = "ass doc htm lrc odt pdf rtf ssa tsv ttml xls xlsx xml".split()  # noqa: SIM905


class Sink(ABC):
    def is_finished(self, source: Input) -> bool:
        """Whether an earlier run wrote the result. Raise `OutputError` if it cannot be written."""
        return False

    @abstractmethod
    def write_result(self, source: Input, result: Result) -> None: ...

    def write_error(self, source: Input, error: DiglotError) -> None:
        """Record a failed input, if the format has a representation for one."""
        return

    def close(self) -> None:
        """Write any buffered results."""
        return


class TerminalSink(Sink):
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    @override
    def write_result(self, source: Input, result: Result) -> None:
        self._terminal.show_result(source.path, result)


class StreamSink(Sink):
    """Concatenates results in one format, as UTF-8 unless the format is binary."""

    def __init__(
        self,
        write: Callable[[bytes], object],
        inputs: Sequence[Input],
        format_: Format,
        style: Style,
        directory: Path = Path(),
    ) -> None:
        self._is_batch = len(inputs) > 1
        if self._is_batch and not format_.is_concatenable:
            raise UsageError(f"a {format_.suffix} file contains one recording: give -o DIR")
        self._write, self._format, self._style, self._directory = write, format_, style, directory
        self._recording_ids = assign_recording_ids(inputs)
        self._result_count = 0

    @override
    def write_result(self, source: Input, result: Result) -> None:
        stream_index = self._result_count if self._is_batch else None
        content = self._format.encode(
            result, self._directory, self._style, self._recording_ids[source], stream_index
        )
        self._write(content if self._keeps_bom() else content.removeprefix(BOM_UTF8))
        self._result_count += 1

    @override
    def write_error(self, source: Input, error: DiglotError) -> None:
        if self._format == FORMATS["json"]:
            line = to_json_line({"audio": source.path, "error": str(error)})
            self._write(line.encode("utf-8", "backslashreplace"))

    def _keeps_bom(self) -> bool:
        return False


class FileSink(StreamSink):
    """Buffers the results, and writes them to one file atomically."""

    def __init__(self, path: Path, inputs: Sequence[Input], format_: Format, style: Style) -> None:
        self._path, self._buffer = path, bytearray()
        super().__init__(self._buffer.extend, inputs, format_, style, path.parent)
        with translate_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)

    @override
    def close(self) -> None:
        if self._result_count:
            with translate_write_errors(self._path):
                write_file_atomically(self._path, bytes(self._buffer))
            _report_written(self._path)

    @override
    def _keeps_bom(self) -> bool:
        return not self._result_count


class DirectorySink(Sink):
    def __init__(
        self, directory: OutputDirectory, inputs: Sequence[Input], error_stream: StreamSink | None
    ) -> None:
        self._directory, self._error_stream = directory, error_stream
        self._recording_ids = assign_recording_ids(inputs)

    @override
    def is_finished(self, source: Input) -> bool:
        return not self._directory.find_missing_formats(source)

    @override
    def write_result(self, source: Input, result: Result) -> None:
        for path in self._directory.write_result(source, result, self._recording_ids[source]):
            _report_written(path)

    @override
    def write_error(self, source: Input, error: DiglotError) -> None:
        if self._error_stream:
            self._error_stream.write_error(source, error)


def select_formats(
    names: str | None, output: Path | None, result_type: type[Result]
) -> list[Format]:
    """Parse `--format`. Its default is the format of an output file's suffix, or else txt."""
    return choose_formats(names or _get_file_format_name(output) or "txt", result_type)


def create_sink(
    terminal: Terminal,
    inputs: Sequence[Input],
    result_type: type[Result],
    format_names: str | None,
    destination: OutputOptions,
    job: JobIdentity,
    style_options: StyleOptions = DEFAULT_STYLE,
) -> Sink:
    output, overwrite = destination.output, destination.overwrite
    style = Style(**style_options.to_arguments())
    if format_names is None and output is None and not style_options.to_arguments():
        return TerminalSink(terminal)
    formats = select_formats(format_names, output, result_type)
    if output and not _get_file_format_name(output):
        is_json = formats == [FORMATS["json"]]  # failures are JSON lines on standard output
        error_stream = StreamSink(terminal.write_bytes, [], formats[0], style) if is_json else None
        return DirectorySink(
            OutputDirectory(output, formats, style, job, overwrite), inputs, error_stream
        )
    if len(formats) > 1:
        raise UsageError("several formats require an output directory: give -o DIR")
    if output is None:
        return StreamSink(terminal.write_bytes, inputs, formats[0], style)
    if output.exists() and not overwrite:
        raise OutputError(f"{output} already exists. Move it, or give --overwrite")
    return FileSink(output, inputs, formats[0], style)


def _get_file_format_name(output: Path | None) -> str | None:
    """Return the format that the suffix of `output` denotes, or None if it names a directory."""
    if output is None or output.is_dir():
        return None
    filename = output.name.lower().replace(".jsonl", ".json")
    if output.suffix.lower()[1:] in UNSUPPORTED_SUFFIXES:
        raise UsageError(f"cannot write {output}: the formats are {', '.join(FORMATS)}")
    names = [name for name, each in FORMATS.items() if filename.endswith(each.suffix.lower())]
    return max(names, key=lambda name: len(FORMATS[name].suffix), default=None)


def _report_written(path: Path) -> None:
    stderr.print(f"Wrote {escape_control_characters(str(path))}")
