"""The Realtime WebSocket. One task receives events while another transcribes them in order."""

import asyncio
from collections import deque
from collections.abc import Iterable

from pydantic import ValidationError
from starlette.status import WS_1001_GOING_AWAY
from starlette.websockets import WebSocket, WebSocketDisconnect

from diglot.errors import UsageError
from diglot.model import Model
from diglot.server.errors import describe_error
from diglot.server.job_response import Event
from diglot.server.realtime_events import (
    CLIENT_EVENT_ADAPTER,
    AppendEvent,
    ClientEvent,
    UpdateEvent,
)
from diglot.server.realtime_session import RealtimeSession, create_id

IDLE_TIMEOUT_SECONDS = 300
MAX_BACKLOG_BYTES = 2**26  # beyond this, receiving pauses until transcription catches up
MAX_BLOCK_BYTES = 48_000  # bounds the work that continues after a disconnect


class RealtimeConnection:
    def __init__(self, websocket: WebSocket, model: Model) -> None:
        self._websocket, self._model = websocket, model
        self._backlog: deque[tuple[ClientEvent | ValidationError, int]] = deque()  # with its size
        self._backlog_bytes = 0
        self._backlog_changed = asyncio.Condition()

    async def serve_connection(self) -> None:
        is_offered = "realtime" in self._websocket.scope.get("subprotocols", ())
        await self._websocket.accept("realtime" if is_offered else None)
        tasks = [asyncio.create_task(run()) for run in (self._receive_events, self._process_events)]
        try:
            await next(asyncio.as_completed(tasks))
        except WebSocketDisconnect:
            pass
        finally:
            for task in tasks:
                task.cancel()

    async def _receive_events(self) -> None:
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            data = message.get("text") or message.get("bytes") or ""
            event: ClientEvent | ValidationError
            try:
                event = CLIENT_EVENT_ADAPTER.validate_json(data)
            except ValidationError as error:
                event = error
            async with self._backlog_changed:
                self._backlog.append((event, len(data)))
                self._backlog_bytes += len(data)
                self._backlog_changed.notify_all()
                await self._backlog_changed.wait_for(
                    lambda: self._backlog_bytes < MAX_BACKLOG_BYTES
                )

    async def _process_events(self) -> None:
        session = await asyncio.to_thread(RealtimeSession, self._model)
        await self._send_events([session.describe_session("session.created")])
        while True:
            try:
                event = await asyncio.wait_for(self._take_event(), IDLE_TIMEOUT_SECONDS)
            except TimeoutError:
                reason = f"no event for {IDLE_TIMEOUT_SECONDS} seconds"
                return await self._websocket.close(WS_1001_GOING_AWAY, reason)
            try:
                await self._process_event(session, event)
            except WebSocketDisconnect:
                raise
            except Exception as error:
                _, description = describe_error(error)
                description["event_id"] = getattr(event, "event_id", None)
                await self._send_events([{"type": "error", "error": description}])
            if getattr(event, "type", None) == "session.close":
                return await self._websocket.close()

    async def _take_event(self) -> ClientEvent | ValidationError:
        async with self._backlog_changed:
            await self._backlog_changed.wait_for(lambda: self._backlog)
            event, byte_count = self._backlog.popleft()
            self._backlog_bytes -= byte_count
            self._backlog_changed.notify_all()
            return event

    async def _process_event(
        self, session: RealtimeSession, event: ClientEvent | ValidationError
    ) -> None:
        match event:
            case ValidationError():
                raise UsageError(_format_validation_error(event))
            case AppendEvent(audio=audio):
                for start in range(0, len(audio), MAX_BLOCK_BYTES):
                    end = start + MAX_BLOCK_BYTES
                    has_backlog = bool(self._backlog) or end < len(audio)
                    await self._send_events(session.append_audio(audio[start:end], has_backlog))
            case UpdateEvent():
                await self._send_events(session.update_session(event.session))
            case _ if event.type == "input_audio_buffer.commit":
                await self._send_events(session.commit_buffer())
            case _ if event.type == "input_audio_buffer.clear":
                await self._send_events(session.clear_buffer())
            case _:
                await self._send_events(session.close_session())

    async def _send_events(self, events: Iterable[Event]) -> None:
        """Evaluate the lazy `events` in a thread, and send them."""
        for event in await asyncio.to_thread(list, events):
            await self._websocket.send_json({"event_id": create_id("event"), **event})


def _format_validation_error(error: ValidationError) -> str:
    first_error = error.errors()[0]
    path = ".".join(map(str, first_error["loc"][1:]))  # the first element is the event type
    return f"{path or 'invalid event'}: {first_error['msg']}"
