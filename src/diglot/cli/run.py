"""Run a job over files, locally or on Ray, and write each outcome."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

import typer

from diglot.annotation.results import Result, Segment
from diglot.batch.failures import Outcome
from diglot.batch.inputs import Input, find_inputs
from diglot.batch.job import Job
from diglot.batch.local import run_locally
from diglot.batch.sorting import LanguageSorter
from diglot.cli.option_groups import DEFAULT_STYLE, OutputOptions, StyleOptions
from diglot.cli.options import require_extra
from diglot.cli.result_writer import ResultWriter
from diglot.cli.sinks import TerminalSink, create_sink
from diglot.cli.terminal import Terminal
from diglot.errors import OutputError


def run_job(
    job: Job,
    files: Sequence[str],
    format_names: str | None,
    destination: OutputOptions,
    style: StyleOptions = DEFAULT_STYLE,
    ray: str | None = None,
    sorter: LanguageSorter | None = None,
) -> None:
    """Process `files`, then exit with status 1 if any of them failed."""
    inputs = find_inputs(files, excluded_directory=sorter.directory if sorter else None)
    identity = job.compute_identity(style.to_arguments())
    with Terminal(len(inputs)) as terminal:
        sink = create_sink(
            terminal, inputs, job.result_type, format_names, destination, identity, style
        )
        # Speaker labels are provisional until a recording ends.
        is_incremental = isinstance(sink, TerminalSink) and "speakers" not in job.options

        def show_progress(path: str, segment: Segment, duration: float | None) -> None:
            terminal.update_progress(segment.end, duration)
            if is_incremental:
                terminal.show_segment(path, segment)

        writer = ResultWriter(terminal, sink)
        pending = inputs if sorter else writer.select_pending(inputs)
        if ray and pending:
            outcomes = _run_on_ray(job, pending, ray)
        else:
            outcomes = run_locally(job, pending, show_progress)
        for source, outcome in outcomes:
            if sorter and isinstance(outcome, Result):
                try:
                    sorter.add_recording(source, outcome.language)
                except OutputError as error:
                    outcome = error
            writer.write_outcome(source, outcome)
        sink.close()
    raise typer.Exit(writer.exit_status)


def _run_on_ray(job: Job, inputs: Sequence[Input], address: str) -> Iterator[tuple[Input, Outcome]]:
    with require_extra("ray"):
        from diglot.batch.cluster import run_on_ray

    with redirect_stdout(sys.stderr):  # Ray prints its own messages to stdout
        yield from run_on_ray(job, inputs, address)
