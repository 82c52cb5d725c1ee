"""Convert exceptions to OpenAI's error schema."""

import logging
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from diglot.errors import AudioError, DiglotError, UsageError

_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "server_error"}


def describe_error(error: Exception) -> tuple[int, dict[str, Any]]:
    """Return the HTTP status and the error object for `error`. Unexpected errors are logged."""
    status, message, parameter = 400, str(error), None
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            first_error = error.errors()[0]
            names = [str(name) for name in first_error["loc"] if name != "body"]
            parameter = names[0] if names else None
            message = ": ".join([*names[:1], first_error["msg"]])
        case AudioError() | UsageError():
            pass
        case DiglotError():
            status = 500
        case _:
            logging.getLogger("uvicorn.error").error("request failed", exc_info=error)
            status, message = 500, f"internal error ({type(error).__name__}): see the server's log"
    error_type = _ERROR_TYPES.get(status, "invalid_request_error")
    return status, {"message": message, "type": error_type, "param": parameter, "code": None}


def build_error_response(error: Exception) -> JSONResponse:
    status, description = describe_error(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    return JSONResponse({"error": description}, status, headers)
