"""Register the commands, and report expected errors as single lines."""

import errno
import gc
import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from diglot.cli import (
    align,
    arpa,
    convert,
    evaluate,
    identify,
    languages,
    mixing,
    segment,
    serve,
    stream,
    teach,
    train,
    transcribe,
)
from diglot.errors import DiglotError, UsageError

FAILURE_EXIT_STATUS = 1
USAGE_EXIT_STATUS = 2
INTERRUPT_EXIT_STATUS = 130

app = typer.Typer(
    help="Transcribe Mandarin-English speech, and identify languages and Chinese dialects.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    transcribe.transcribe,
    stream.stream,
    identify.identify,
    segment.segment,
    align.align,
    convert.convert,
    mixing.mixing,
    evaluate.evaluate,
    teach.teach,
    train.train,
    arpa.arpa,
    serve.serve,
):
    app.command()(command)
app.command("languages")(languages.list_languages)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        from diglot import __version__

        print(f"diglot {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # NumPy's matrix products are small, and its idle threads would compete with ONNX Runtime's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # avoids repeated collections while the lexicons load
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        try:
            app(prog_name="diglot")
        finally:
            sys.stdout.flush()
    except (DiglotError, OSError) as error:
        _exit_with_error(error)
    except SystemExit as request:
        if request.code == INTERRUPT_EXIT_STATUS:  # a normal exit would join the worker threads
            os._exit(INTERRUPT_EXIT_STATUS)
        raise


def _exit_with_error(error: DiglotError | OSError) -> NoReturn:
    from diglot.utils.console import report_error
    from diglot.utils.storage import describe_os_error

    if isinstance(error, OSError):
        # Discard what standard output still buffers, or the flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(FAILURE_EXIT_STATUS)
        if error.errno in (errno.ENOSPC, errno.EFBIG):
            error = DiglotError(f"cannot write the output: {describe_os_error(error)}")
    report_error(error)
    sys.exit(USAGE_EXIT_STATUS if isinstance(error, UsageError) else FAILURE_EXIT_STATUS)
