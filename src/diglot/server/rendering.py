"""Render a result as a response, in any format of the command line."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from fastapi.exceptions import RequestValidationError
from starlette.responses import HTMLResponse, Response

from diglot.annotation.results import Result, Segmentation
from diglot.formats.mp3 import encode_mp3
from diglot.formats.page import get_channel, render_offline_page
from diglot.formats.registry import ALIASES, FORMATS, get_format_names
from diglot.formats.style import Style
from diglot.server.fields import OutputFields

# On the transcription route `json` is OpenAI's, so diglot's needs a second name.
_FORMAT_ALIASES = {**ALIASES, "diglot_json": "json", "text": "txt"}
_ROOT = Path("/")


def create_field_error(name: str, message: str) -> RequestValidationError:
    return RequestValidationError([{"loc": [name], "msg": message}])


class Renderer:
    """Validates the output fields when it is created, which is before any work is done."""

    def __init__(
        self, form: OutputFields, result_type: type[Result], other_formats: Collection[str] = ()
    ) -> None:
        self._name = _FORMAT_ALIASES.get(form.response_format.lower(), form.response_format.lower())
        self._style, self._channel = Style(**form.select_fields(Style)), form.channel
        names = [*get_format_names(result_type), *other_formats]
        if self._name not in names:
            message = f"must be one of {', '.join(names)}, got {form.response_format!r}"
            raise create_field_error("response_format", message)

    def render_result(self, result: Result, audio: BinaryIO | None) -> Response:
        """`result.audio` comes from the client, so it is never opened; `audio` is used instead."""
        if self._name == "html" and isinstance(result, Segmentation):
            mp3 = encode_mp3(audio, self._channel or get_channel(result)) if audio else None
            return HTMLResponse(render_offline_page(result, mp3))
        if self._name == "eaf" and result.audio:
            # EAF has absolute and relative links. From the root, neither has a server directory.
            result = replace(result, audio=str(_ROOT / Path(result.audio).name))
        output_format = FORMATS[self._name]
        media_type = "application/octet-stream" if output_format.is_binary else "text/plain"
        return Response(
            output_format.encode(result, _ROOT, style=self._style),
            media_type="application/json" if self._name == "json" else media_type,
        )
