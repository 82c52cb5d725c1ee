"""The `serve` command."""

from typing import Annotated

from typer import Option

from diglot.cli.option_groups import RuntimeOptions, expand_option_groups
from diglot.cli.options import ModelName, require_extra
from diglot.errors import UsageError

MAX_WEBSOCKET_MESSAGE_BYTES = 21 * 2**20  # OpenAI's 15 MiB of audio, in base64
SHUTDOWN_TIMEOUT_SECONDS = 10


@expand_option_groups
def serve(
    *,
    model: ModelName = "turbo",
    host: Annotated[str, Option(help="A non-loopback address requires an API key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 selects a free port.")] = 8000,
    api_key: Annotated[
        str | None,
        Option(envvar="DIGLOT_API_KEY", metavar="KEY", help="The required bearer token."),
    ] = None,
    queue: Annotated[
        int, Option(min=1, help="Maximum concurrent requests. Further ones get status 429.")
    ] = 32,
    upload_timeout: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="Abort an upload that stalls this long.")
    ] = 30,
    runtime: RuntimeOptions,
) -> None:
    """Serve a web page and OpenAI's transcription API."""
    from diglot.model import load

    with require_extra("serve"):
        import uvicorn
        import websockets  # noqa: F401 (uvicorn needs it)

        from diglot.server.app import create_app
        from diglot.server.authorization import is_loopback

    if not api_key and not is_loopback(host):
        raise UsageError(f"other machines can reach {host!r}: set DIGLOT_API_KEY or give --api-key")
    loaded_model = load(model, **runtime.to_arguments())
    loaded_model.prepare()
    app = create_app(loaded_model, model, api_key, queue, upload_timeout)
    uvicorn.run(
        app,
        host=host,
        port=port,
        access_log=False,
        ws_max_size=MAX_WEBSOCKET_MESSAGE_BYTES,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
