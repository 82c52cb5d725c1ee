"""The `convert` command."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from diglot.annotation.results import Segmentation, Transcript
from diglot.cli.option_groups import (
    OutputOptions,
    RuntimeOptions,
    StyleOptions,
    expand_option_groups,
)
from diglot.cli.options import SCRIPT_OPTION, SavedFiles, Tier, TranscriptFormats
from diglot.errors import UsageError
from diglot.options import Numbers, Script
from diglot.utils.text_files import read_lines

if TYPE_CHECKING:
    from diglot.model import Model


@expand_option_groups
def convert(
    *,
    files: SavedFiles,
    format: TranscriptFormats = None,
    destination: OutputOptions,
    audio: Annotated[
        str | None, Option(metavar="FILE", help="The recording, if diglot cannot find it.")
    ] = None,
    tier: Tier = None,
    script: Annotated[Script | None, SCRIPT_OPTION] = None,
    numbers: Annotated[
        Numbers | None, Option(help="digits converts spoken numbers. Digits stay digits.")
    ] = None,
    vocabulary: Annotated[
        Path | None, Option(metavar="FILE", help="Terms that --script and --numbers must keep.")
    ] = None,
    style: StyleOptions,
    runtime: RuntimeOptions,
) -> None:
    """Write saved or corrected results in other formats."""
    from diglot.annotation.normalization import normalize_transcript
    from diglot.batch.ledger import CONVERT_TASK
    from diglot.batch.provenance import JobIdentity
    from diglot.batch.saved import SavedResultReader
    from diglot.batch.saved_files import find_saved_inputs
    from diglot.cli.result_writer import ResultWriter
    from diglot.cli.sinks import create_sink, select_formats
    from diglot.cli.terminal import Terminal

    if audio and not Path(audio).is_file():
        raise UsageError(f"--audio {audio}: no such file")
    terms = read_lines(vocabulary) if vocabulary else ()
    formats = select_formats(format, destination.output, Transcript)
    reader = SavedResultReader(tier, audio, cache(partial(_load_model, runtime)))
    outcomes = list(reader.read_results(find_saved_inputs(files, reader.ledgers)))
    if audio and len(outcomes) > 1:
        raise UsageError(f"--audio names one recording, and there are {len(outcomes)} results")

    timeline = next((source for source, each in outcomes if type(each) is Segmentation), None)
    if timeline and (suffixes := [each.suffix for each in formats if each.base_type is Transcript]):
        raise UsageError(f"{timeline.path} is a result of `segment`: {suffixes[0]} requires words")
    identity = JobIdentity(CONVERT_TASK, is_resumable=False)
    inputs = [source for source, _ in outcomes]
    with Terminal(len(inputs)) as terminal:
        sink = create_sink(terminal, inputs, Transcript, format, destination, identity, style)
        writer = ResultWriter(terminal, sink)
        for source, outcome in outcomes:
            if isinstance(outcome, Transcript):
                outcome = normalize_transcript(outcome, script, numbers, terms)
            if isinstance(outcome, Segmentation) and any(each.uses_audio for each in formats):
                outcome = reader.attach_recording(source, outcome)
            writer.write_outcome(source, outcome)
        sink.close()
    raise Exit(writer.exit_status)


def _load_model(runtime: RuntimeOptions) -> Model:
    from diglot.model import load

    return load("small", **runtime.to_arguments())
