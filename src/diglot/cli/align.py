"""The `align` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from diglot.cli.option_groups import (
    OutputOptions,
    RuntimeOptions,
    StyleOptions,
    expand_option_groups,
)
from diglot.cli.options import Channel, Phones, TranscriptFormats
from diglot.errors import UsageError
from diglot.utils.text_files import read_text


@expand_option_groups
def align(
    *,
    audio: Annotated[
        str, Argument(metavar="AUDIO", help="An audio or video file, or - for standard input.")
    ],
    text: Annotated[Path, Argument(metavar="TEXT", help="Its transcript, in UTF-8.")],
    channel: Channel = None,
    format: TranscriptFormats = None,
    destination: OutputOptions,
    phones: Phones = False,
    style: StyleOptions,
    runtime: RuntimeOptions,
) -> None:
    """Force-align a Mandarin or English transcript with its audio."""
    from diglot.batch.job import Job
    from diglot.cli.run import run_job

    if Path(audio).is_dir():
        raise UsageError(f"{audio}: align takes one recording, not a directory")
    options = {"text": read_text(text), "channel": channel} | ({"phones": True} if phones else {})
    job = Job("align", options, "small", **runtime.to_arguments())
    run_job(job, [audio], format, destination, style)
