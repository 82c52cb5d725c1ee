"""Check the API key, or without one the origin, of HTTP requests and WebSockets."""

import secrets
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import unquote_to_bytes

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

# Browsers cannot set headers on a WebSocket, so OpenAI accepts the key as a subprotocol.
KEY_SUBPROTOCOL_PREFIX = "openai-insecure-api-key."


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def authorize_connection(connection: HTTPConnection, api_key: str | None) -> None:
    """Raise an HTTPException with status 401 or 403 unless `connection` is allowed."""
    if api_key:
        if not any(secrets.compare_digest(key, api_key.encode()) for key in _get_keys(connection)):
            raise HTTPException(401, "the API key is missing or wrong")
        return
    # Without a key, reject cross-origin requests and DNS rebinding.
    url = connection.url
    server_origin = f"{'https' if url.is_secure else 'http'}://{url.netloc}"
    is_same_origin = connection.headers.get("origin", server_origin) == server_origin
    if not (is_same_origin and is_loopback(url.hostname or "")):
        raise HTTPException(
            403, "without an API key, only same-origin loopback requests are served"
        )


def _get_keys(connection: HTTPConnection) -> list[bytes]:
    """Return the keys that the client sent, both literal and percent-decoded."""
    sources = [("Bearer ", connection.headers.get("authorization", ""))]
    sources += [(KEY_SUBPROTOCOL_PREFIX, name) for name in connection.get("subprotocols", ())]
    keys = [v.removeprefix(p).encode("latin-1") for p, v in sources if v.startswith(p)]
    return [*keys, *map(unquote_to_bytes, keys)]
