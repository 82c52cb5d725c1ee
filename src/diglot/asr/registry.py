"""The mapping from a model name or directory to a recognizer."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from diglot.acoustic.emissions import BACKBONE
from diglot.acoustic.model import AcousticModel
from diglot.asr.recognizer import Recognizer
from diglot.asr.sherpa.catalog import PUBLISHED_MODELS
from diglot.asr.sherpa.files import has_sherpa_layout
from diglot.errors import ModelError, UsageError
from diglot.runtime.sessions import RuntimeConfig
from diglot.whisper.checkpoint import SHORT_NAMES, Checkpoint


@dataclass(frozen=True)
class RecognizerSpec:
    """A validated choice of model. Nothing is downloaded or loaded yet."""

    whisper: Checkpoint  # decodes everything, or the languages that `sherpa_source` lacks
    sherpa_source: str | Path | None = None

    def create_recognizer(self, acoustic_model: AcousticModel) -> Recognizer:
        # The recognizers import the lexicons, which language identification does not need.
        from diglot.asr.sherpa.recognizer import SherpaRecognizer
        from diglot.asr.whisper.recognizer import WhisperRecognizer

        whisper = WhisperRecognizer(self.whisper, acoustic_model.whisper, acoustic_model.bundle)
        if self.sherpa_source is None:
            return whisper
        return SherpaRecognizer(self.sherpa_source, self.whisper.runtime.core_count, whisper)


def resolve_model(model: str | os.PathLike[str], runtime: RuntimeConfig) -> RecognizerSpec:
    """`model` is a short name, a Whisper repository on the Hub, or a directory."""
    if isinstance(model, str) and model in PUBLISHED_MODELS:
        return _resolve_sherpa_model(model, runtime)
    if model not in SHORT_NAMES and os.fspath(model) and has_sherpa_layout(Path(model)):
        return _resolve_sherpa_model(Path(model).resolve(), runtime)
    try:
        return RecognizerSpec(Checkpoint(model, runtime))
    except ModelError:
        names = ", ".join([*SHORT_NAMES, *PUBLISHED_MODELS])
        raise ModelError(
            f"unknown model {os.fspath(model)!r}: give {names},"
            " a Hub name such as openai/whisper-small, or a directory"
        ) from None


def _resolve_sherpa_model(source: str | Path, runtime: RuntimeConfig) -> RecognizerSpec:
    if runtime.device != "cpu":
        raise UsageError(f"model {source} does not support device={runtime.device}")
    if not find_spec("sherpa_onnx"):
        raise ModelError(f"model {source} needs sherpa-onnx: install diglot[sherpa]")
    return RecognizerSpec(Checkpoint(BACKBONE, runtime), source)
