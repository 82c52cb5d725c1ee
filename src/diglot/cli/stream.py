"""The `stream` command."""

import sys
from dataclasses import replace
from datetime import datetime
from pathlib import PurePath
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
from diglot.cli.options import ModelName, TranscriptFormats, require_extra
from diglot.errors import UsageError


@expand_option_groups
def stream(
    *,
    microphone: Annotated[
        bool, Option("--microphone", help="Read the default input device, not standard input.")
    ] = False,
    sample_rate: Annotated[
        int | None,
        Option(
            metavar="HZ",
            min=4_000,
            max=768_000,
            help="Standard input is raw mono s16le at this rate. Or the microphone's rate.",
        ),
    ] = None,
    model: ModelName = "turbo",
    audio: InputOptions,
    format: TranscriptFormats = None,
    destination: OutputOptions,
    diarization: SpeakerOptions,
    decoding: DecodingOptions,
    style: StyleOptions,
    runtime: RuntimeOptions,
) -> None:
    """Caption live audio from standard input or a microphone.

    --format json prints one event per line. Other formats, and those for -o, are written when
    the input ends or on Ctrl-C.
    """
    from diglot.audio.capture import open_microphone, open_stdin
    from diglot.batch.inputs import STDIN_PATH, Input
    from diglot.batch.job import Job
    from diglot.cli.sinks import StreamSink, create_sink, select_formats
    from diglot.cli.stream_events import (
        EVENT_FORMATS,
        EventFormat,
        EventPrinter,
        decode_until_stopped,
    )
    from diglot.cli.terminal import Terminal
    from diglot.formats.style import Style
    from diglot.utils.console import report_warning, stderr

    if not microphone and sys.stdin.isatty():
        raise UsageError("pipe audio to standard input, or give --microphone")
    if sample_rate and not microphone and audio.channel not in (None, 1):
        raise UsageError(f"--sample-rate input is mono, but --channel is {audio.channel}")
    options = diarization.to_arguments() | decoding.to_arguments()
    job = Job("transcribe", options, model, **runtime.to_arguments())
    # Live audio cannot be transcribed again, so each run has its own file name.
    source = Input(STDIN_PATH, PurePath(f"{datetime.now():stream-%Y%m%d-%H%M%S}"))
    terminal = Terminal(1)
    identity = job.compute_identity(style.to_arguments())
    sink = create_sink(terminal, [source], job.result_type, format, destination, identity, style)
    event_format: EventFormat | None = "captions"
    if destination.output and format == "json":
        event_format = "json"
    elif isinstance(sink, StreamSink) and not destination.output:
        suffix = select_formats(format, None, job.result_type)[0].suffix
        event_format = EVENT_FORMATS.get(suffix)  # any other format needs the whole transcript
    printer = EventPrinter(terminal, event_format, Style(**style.to_arguments()))
    if microphone:
        job.model.prepare()  # so that the recording does not start during a download
    open_source = open_microphone if microphone else open_stdin
    with require_extra("live"), open_source(sample_rate, audio.channel) as samples:
        session = job.model.start_session(samples.sample_rate, audio.languages, **options)
        job.model.prepare()
        if microphone:
            stderr.print("Recording. Press Ctrl-C to stop.")
        decode_until_stopped(session, samples, printer)

    transcript = session.finish()
    transcript = replace(transcript, warnings=(*samples.warnings, *transcript.warnings))
    for warning in transcript.warnings:
        report_warning(warning)
    if transcript.duration and (destination.output or not event_format):
        sink.write_result(source, transcript)
        sink.close()
    if samples.error:
        raise samples.error
