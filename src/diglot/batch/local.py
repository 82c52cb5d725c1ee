"""Run a job in this process, overlapping the start of the next files with the current one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from diglot.annotation.results import Segment
from diglot.batch.failures import INPUT_ERRORS, Outcome, isolate_failure
from diglot.batch.inputs import Input
from diglot.batch.job import Job
from diglot.errors import DiglotError
from diglot.runtime.parallel import map_with_prefetch
from diglot.runtime.sessions import RuntimeConfig

if TYPE_CHECKING:
    from diglot.pipeline.stream import Stream

type SegmentCallback = Callable[[str, Segment, float | None], None]  # path, segment, duration
type StartedStream = tuple[Stream, list[Segment]]


def run_locally(
    job: Job, inputs: Sequence[Input], on_segment: SegmentCallback
) -> Iterator[tuple[Input, Outcome]]:
    """Yield outcomes in input order. `on_segment` receives a transcript's segments as decoded."""
    paths = [source.path for source in inputs]
    worker_count = RuntimeConfig(job.threads).worker_count
    if job.task == "transcribe":
        streams = map_with_prefetch(partial(_start_stream, job), paths, worker_count)
        finish_stream = partial(_finish_stream, on_segment)
        outcomes: Iterator[Outcome] = map(finish_stream, paths, streams, strict=True)
    else:
        outcomes = map_with_prefetch(job.process_file, paths, worker_count)
    return zip(inputs, outcomes, strict=True)


def _start_stream(job: Job, path: str) -> StartedStream | DiglotError:
    try:
        with isolate_failure(path):
            stream = job.model.stream(path, **job.options)
            return stream, list(islice(stream, 1))
    except INPUT_ERRORS as error:
        return error


def _finish_stream(
    on_segment: SegmentCallback, path: str, started: StartedStream | DiglotError
) -> Outcome:
    if isinstance(started, DiglotError):
        return started
    stream, first_segments = started
    try:
        with isolate_failure(path):
            for segment in chain(first_segments, stream):
                on_segment(path, segment, stream.expected_duration)
            return stream.finish()
    except INPUT_ERRORS as error:
        return error
