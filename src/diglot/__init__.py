"""Transcribe Mandarin-English speech, and identify languages and Chinese dialects, on a CPU.

model = diglot.load("turbo")
for word in model.transcribe("meeting.m4a").words:
    print(word.start, word.language, word.text)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diglot.annotation.results import (
    Alternatives,
    Identification,
    Phone,
    Reading,
    Scores,
    Segment,
    Segmentation,
    Span,
    Switch,
    Transcript,
    Turn,
    Word,
)
from diglot.errors import AudioError, CancelledError, DiglotError, ModelError, UsageError

if TYPE_CHECKING:
    from diglot.formats.registry import render
    from diglot.model import Model, load
    from diglot.pipeline.live import Event, LiveSession
    from diglot.pipeline.stream import Stream

    __version__: str
else:
    _LAZY_MODULES = {
        "Event": "pipeline.live",
        "LiveSession": "pipeline.live",
        "Model": "model",
        "Stream": "pipeline.stream",
        "load": "model",
        "render": "formats.registry",
    }

    def __getattr__(name: str) -> Any:
        """Import `name` on first access, so that `diglot --help` starts quickly."""
        if name == "__version__":
            return import_module("importlib.metadata").version("diglot")
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'diglot' has no attribute {name!r}")
        return getattr(import_module(f"diglot.{_LAZY_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Alternatives",
    "AudioError",
    "CancelledError",
    "DiglotError",
    "Event",
    "Identification",
    "LiveSession",
    "Model",
    "ModelError",
    "Phone",
    "Reading",
    "Scores",
    "Segment",
    "Segmentation",
    "Span",
    "Stream",
    "Switch",
    "Transcript",
    "Turn",
    "UsageError",
    "Word",
    "__version__",
    "load",
    "render",
]
