"""Render the web page, with all its styles and scripts inlined from the `web` directory."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from diglot.annotation.results import Segmentation
from diglot.errors import AudioError
from diglot.formats.mp3 import encode_mp3
from diglot.formats.plain import to_json
from diglot.text.languages import MAIN_LANGUAGES, NO_SPEECH, UNKNOWN_LANGUAGE, to_name

LOW_CONFIDENCE_THRESHOLD = 0.5  # words with a lower confidence are marked


def to_html(result: Segmentation) -> str:
    """Return an offline page for `result`, with its recording if that can be found."""
    if not result.audio or result.audio == "-":
        return render_offline_page(result, None)
    try:
        return render_offline_page(result, encode_mp3(Path(result.audio), get_channel(result)))
    except AudioError as error:
        return render_offline_page(result, None, str(error))


def get_channel(result: Segmentation) -> int | None:
    """Return the only channel that `result` describes, or None if it describes all of them."""
    channels = {span.channel for span in result.spans}
    return result.channel or (channels.pop() if len(channels) == 1 else None)


def render_offline_page(
    result: Segmentation, mp3: bytes | None, cause: str = "the recording was not found"
) -> str:
    """Return a page that embeds `result` and `mp3`. `cause` explains an `mp3` of None."""
    recording = {
        "id": hashlib.sha256(to_json(result).encode()).hexdigest(),  # keys the stored corrections
        "result": result.to_dict(),
        "audio": mp3 and base64.b64encode(mp3).decode(),
        "notices": [] if mp3 else [f"This page has no audio: {cause}"],
    }
    return _render_page(Path(result.audio or "Transcript").name, recording=recording)


def render_served_page(suffixes: Mapping[str, str]) -> str:
    """Return the server's page. `suffixes` maps the downloadable formats to file suffixes."""
    return _render_page("diglot", suffixes=suffixes)


def _render_page(title: str, **config: Any) -> str:
    # The browser names all other languages.
    codes = (*MAIN_LANGUAGES, UNKNOWN_LANGUAGE, NO_SPEECH)
    config["languageNames"] = {code: to_name(code) for code in codes}
    config["lowConfidenceThreshold"] = LOW_CONFIDENCE_THRESHOLD
    return _load_template().render(title=title, config=config, is_served="recording" not in config)


@cache
def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("diglot.formats", "web"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}  # and keeps the key order
    # An import map of data URLs lets the scripts import each other without a bundler.
    modules = {
        name: f"data:text/javascript;base64,{base64.b64encode(source).decode()}"
        for name, source in _read_sources("scripts", ".js").items()
    }
    stylesheet = b"".join(_read_sources("styles", ".css").values()).decode()
    return environment.get_template(
        "page.html", globals={"modules": modules, "stylesheet": stylesheet}
    )


def _read_sources(directory: str, suffix: str) -> dict[str, bytes]:
    """Return the contents of the files in `directory` by stem, in alphabetical order."""
    paths = sorted((files("diglot.formats") / "web" / directory).iterdir(), key=lambda p: p.name)
    return {p.name.removesuffix(suffix): p.read_bytes() for p in paths if p.name.endswith(suffix)}
