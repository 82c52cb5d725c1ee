"""Run a request's task in a thread, send its output, and cancel it if the client disconnects."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import Any

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from diglot.server.errors import build_error_response, describe_error
from diglot.server.scheduler import Job, Scheduler

type Event = dict[str, Any]
# A task yields either one response, or server-sent events.
type Task = Callable[[Job], Iterator[Response | Event]]


class JobResponse(Response):
    """The status line waits for the task's first output, so that early errors get a status."""

    def __init__(self, scheduler: Scheduler, task: Task) -> None:
        super().__init__()
        self._job, self._task = Job(scheduler), task
        self._outputs: asyncio.Queue[Response | Event | Exception | None] = asyncio.Queue()
        self._finished = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        threading.Thread(target=self._run_task, args=[asyncio.get_running_loop()]).start()
        watcher = asyncio.create_task(self._cancel_on_disconnect(receive))
        try:
            output = await self._outputs.get()
            if isinstance(output, Exception):
                output = build_error_response(output)
            if isinstance(output, Response):
                await output(scope, receive, send)
            elif output:
                events = self._encode_events(output)
                headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
                response = StreamingResponse(events, 200, headers, "text/event-stream")
                await response.stream_response(send)
        finally:
            watcher.cancel()
            self._job.cancel()
            await self._finished.wait()  # the upload must stay open until the thread exits

    def _run_task(self, loop: asyncio.AbstractEventLoop) -> None:
        def call_in_loop(function: Callable[..., None], *arguments: object) -> None:
            with suppress(RuntimeError):  # the loop is closed, after a shutdown
                loop.call_soon_threadsafe(function, *arguments)

        error = None
        try:
            with self._job as job:
                job.wait_until_scheduled()
                for output in self._task(job):
                    call_in_loop(self._outputs.put_nowait, output)
        except Exception as task_error:
            error = task_error
        call_in_loop(self._outputs.put_nowait, error)
        call_in_loop(self._finished.set)

    async def _cancel_on_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._job.cancel()

    async def _encode_events(self, first_event: Event) -> AsyncIterator[str]:
        output: object = first_event
        while isinstance(output, dict):
            yield _encode_event(output)
            output = await self._outputs.get()
        if isinstance(output, Exception):
            yield _encode_event({"type": "error", "error": describe_error(output)[1]})


def _encode_event(event: Event) -> str:
    return f"data: {json.dumps(event)}\n\n"
