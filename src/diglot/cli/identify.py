"""The `identify` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from diglot.cli.option_groups import (
    InputOptions,
    OutputOptions,
    RuntimeOptions,
    expand_option_groups,
)
from diglot.cli.options import Files, IdentificationFormats, Ray
from diglot.errors import UsageError
from diglot.options import Method


@expand_option_groups
def identify(
    *,
    files: Files,
    audio: InputOptions,
    method: Annotated[
        Method, Option(help="lvcsr is Lim's method alone, which returns zh, en or other.")
    ] = "default",
    format: IdentificationFormats = None,
    destination: OutputOptions,
    sort_into: Annotated[
        Path | None, Option(metavar="DIR", help="Copy each recording to DIR/<language>/.")
    ] = None,
    link: Annotated[
        bool, Option("--link", help="With --sort-into, create symbolic links, not copies.")
    ] = False,
    runtime: RuntimeOptions,
    ray: Ray = None,
) -> None:
    """Identify the language or Chinese dialect of each recording."""
    from diglot.batch.inputs import STDIN_PATH
    from diglot.batch.job import Job
    from diglot.batch.sorting import LanguageSorter
    from diglot.cli.run import run_job

    if link and not sort_into:
        raise UsageError("--link requires --sort-into DIR")
    if sort_into and STDIN_PATH in files:
        raise UsageError("--sort-into cannot copy standard input: give a file path")
    options = audio.to_arguments() | ({"method": method} if method != "default" else {})
    job = Job("identify", options, **runtime.to_arguments())
    sorter = LanguageSorter(sort_into, link) if sort_into else None
    run_job(job, files, format, destination, ray=ray, sorter=sorter)
