"""The `segment` command."""

from diglot.cli.option_groups import (
    InputOptions,
    OutputOptions,
    RuntimeOptions,
    SpeakerOptions,
    expand_option_groups,
)
from diglot.cli.options import Files, Ray, ScorerName, SegmentationFormats
from diglot.options import Options


@expand_option_groups
def segment(
    *,
    files: Files,
    audio: InputOptions,
    format: SegmentationFormats = None,
    destination: OutputOptions,
    diarization: SpeakerOptions,
    scorer: ScorerName = Options.scorer,
    runtime: RuntimeOptions,
    ray: Ray = None,
) -> None:
    """Find which language is spoken when, and optionally by whom."""
    from diglot.batch.job import Job
    from diglot.cli.run import run_job

    options = audio.to_arguments() | diarization.to_arguments()
    if scorer != Options.scorer:
        options["scorer"] = scorer
    run_job(Job("segment", options, **runtime.to_arguments()), files, format, destination, ray=ray)
