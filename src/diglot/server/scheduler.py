"""Cooperative round-robin scheduling of jobs, with cancellation.

One job runs at a time, since each already uses every core. A job is preempted or canceled when
it reads its upload: the pipeline reads incrementally, and so needs no knowledge of the scheduler.
"""

import io
import threading
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import BinaryIO, Self, cast

from diglot.errors import CancelledError

TIME_SLICE_SECONDS = 1.0


class Scheduler:
    """The run queue. Its first job is the one that may run."""

    def __init__(self, time_slice_seconds: float = TIME_SLICE_SECONDS) -> None:
        self._time_slice_seconds = time_slice_seconds
        self._condition = threading.Condition()
        self._jobs: deque[Job] = deque()
        self._slice_end_time = 0.0

    def add_job(self, job: Job) -> None:
        with self._condition:
            self._jobs.append(job)
            if len(self._jobs) == 1:
                self._start_slice()

    def remove_job(self, job: Job) -> None:
        with self._condition:
            if self._jobs[0] is job:
                self._start_slice()
            self._jobs.remove(job)

    def wait_until_scheduled(self, job: Job) -> None:
        """Preempt `job` if its time slice has ended, then block until it is first or canceled."""
        with self._condition:
            if not job.is_canceled and self._jobs[0] is job and monotonic() > self._slice_end_time:
                self._jobs.rotate(-1)
                self._start_slice()
            self._condition.wait_for(lambda: job.is_canceled or self._jobs[0] is job)
        if job.is_canceled:
            raise CancelledError("the client disconnected")

    def notify_jobs(self) -> None:
        with self._condition:
            self._condition.notify_all()

    def _start_slice(self) -> None:
        self._slice_end_time = monotonic() + self._time_slice_seconds
        self._condition.notify_all()


class Job:
    """The work of one request. It is in the run queue for the duration of a `with` block."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.is_canceled = False
        self._scheduler = scheduler
        self._cancel_callbacks: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        self._scheduler.add_job(self)
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()  # stops the decoding of prefetched utterances after an error
        self._scheduler.remove_job(self)

    def wait_until_scheduled(self) -> None:
        self._scheduler.wait_until_scheduled(self)

    def wrap_file(self, file: BinaryIO) -> BinaryIO:
        """Return a view of `file` whose reads are the points of preemption and cancellation."""
        return cast(BinaryIO, _ScheduledFile(file, self))

    def add_cancel_callback(self, callback: Callable[[], None]) -> None:
        self._cancel_callbacks.append(callback)

    def cancel(self) -> None:
        """Stop the job. Any thread may call this."""
        self.is_canceled = True
        self._scheduler.notify_jobs()
        for callback in self._cancel_callbacks:
            callback()


class _ScheduledFile(io.BufferedIOBase):
    """Each instance has its own position, so that one thread can interleave several readers."""

    def __init__(self, file: BinaryIO, job: Job) -> None:
        self._file, self._job, self._position = file, job, 0

    def read(self, size: int | None = -1) -> bytes:
        self._job.wait_until_scheduled()
        self._file.seek(self._position)
        data = self._file.read(-1 if size is None else size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
