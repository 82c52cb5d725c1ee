"""The `transcribe` command."""

from typing import Annotated

from typer import Option

from diglot.cli.option_groups import (
    DecodingOptions,
    InputOptions,
    OutputOptions,
    RuntimeOptions,
    SpeakerOptions,
    StyleOptions,
    expand_option_groups,
)
from diglot.cli.options import Files, ModelName, Ray, TranscriptFormats


@expand_option_groups
def transcribe(
    *,
    files: Files,
    model: ModelName = "turbo",
    audio: InputOptions,
    format: TranscriptFormats = None,
    destination: OutputOptions,
    diarization: SpeakerOptions,
    decoding: DecodingOptions,
    alternatives: Annotated[
        int, Option(metavar="K", help="Also give the K best hypotheses of each utterance.")
    ] = 0,
    style: StyleOptions,
    runtime: RuntimeOptions,
    ray: Ray = None,
) -> None:
    """Transcribe recordings, with each word's language and times."""
    from diglot.batch.job import Job
    from diglot.cli.run import run_job

    options = audio.to_arguments() | diarization.to_arguments() | decoding.to_arguments()
    if alternatives:
        options["alternatives"] = alternatives
    job = Job("transcribe", options, model, **runtime.to_arguments())
    run_job(job, files, format, destination, style, ray=ray)
