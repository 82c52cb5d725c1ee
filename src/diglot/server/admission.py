"""Admission control: accept or reject a request before its body is read, and bound its upload."""

import asyncio
from time import monotonic

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diglot.server.authorization import authorize_connection
from diglot.server.errors import build_error_response

MAX_UPLOAD_BYTES = 4 * 2**30
MIN_PROGRESS_BYTES = 2**14  # per timeout period, so that a very slow upload also times out
RETRY_AFTER_SECONDS = 5


class AdmissionMiddleware:
    """Authorizes API requests, and admits at most `queue_size` jobs and WebSockets at once."""

    def __init__(
        self, app: ASGIApp, api_key: str | None, queue_size: int, timeout_seconds: float
    ) -> None:
        self._app, self._api_key = app, api_key
        self._free_slot_count, self._timeout_seconds = queue_size, timeout_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").startswith("/v1/"):
            return await self._app(scope, receive, send)
        is_upload = scope.get("method") == "POST"
        slot_count = int(is_upload or scope["type"] == "websocket")
        connection = HTTPConnection(scope)
        try:
            authorize_connection(connection, self._api_key)
            _validate_size(int(connection.headers.get("content-length", 0)))
            if slot_count > self._free_slot_count:
                headers = {"Retry-After": str(RETRY_AFTER_SECONDS)}
                raise HTTPException(429, "the queue is full: retry shortly", headers)
        except HTTPException as error:
            return await build_error_response(error)(scope, receive, send)
        if is_upload:
            receive = _LimitedUpload(receive, self._timeout_seconds)
        self._free_slot_count -= slot_count
        try:
            return await self._app(scope, receive, send)
        finally:
            self._free_slot_count += slot_count


class _LimitedUpload:
    """A `receive` that limits the size of the body, and times out if the body stalls."""

    def __init__(self, receive: Receive, timeout_seconds: float) -> None:
        self._receive, self._timeout_seconds = receive, timeout_seconds
        self._byte_count = 0
        self._wait_seconds = 0.0  # since the last MIN_PROGRESS_BYTES boundary
        self._is_complete = False

    async def __call__(self) -> Message:
        if self._is_complete:  # the caller now waits for a disconnect
            return await self._receive()
        start_time = monotonic()
        try:
            async with asyncio.timeout(self._timeout_seconds - self._wait_seconds):
                message = await self._receive()
        except TimeoutError:
            detail = f"the upload stalled for {self._timeout_seconds:g} seconds"
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        previous_count = self._byte_count
        self._byte_count += len(message.get("body", b""))
        _validate_size(self._byte_count)  # a chunked request has no Content-Length
        self._wait_seconds += monotonic() - start_time
        if self._byte_count // MIN_PROGRESS_BYTES > previous_count // MIN_PROGRESS_BYTES:
            self._wait_seconds = 0.0
        self._is_complete = not message.get("more_body", False)
        return message


def _validate_size(byte_count: int) -> None:
    if byte_count > MAX_UPLOAD_BYTES:
        raise HTTPException(413, f"the upload exceeds the limit of {MAX_UPLOAD_BYTES:,} bytes")
