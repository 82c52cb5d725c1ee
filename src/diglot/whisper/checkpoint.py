"""Resolve a checkpoint by name or directory, and load its components lazily."""

import os
from pathlib import Path

from diglot.errors import ModelError
from diglot.runtime.cache import get_cached_directory
from diglot.runtime.parallel import locked_cached_property
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.fingerprints import compute_fingerprint
from diglot.whisper.config import Config
from diglot.whisper.decoder import Decoder
from diglot.whisper.encoder import Encoder
from diglot.whisper.identity import has_turbo_weights
from diglot.whisper.tokenizer import WhisperTokenizer
from diglot.whisper.validation import validate_config

SHORT_NAMES = {
    "tiny": "openai/whisper-tiny",
    "base": "openai/whisper-base",
    "small": "openai/whisper-small",
    "medium": "openai/whisper-medium",
    "large-v3": "openai/whisper-large-v3",
    "turbo": "openai/whisper-large-v3-turbo",
    "turbo-fast": "openai/whisper-large-v3-turbo",
}
ENCODER_STRIDES = {"turbo-fast": 2}
GRAPH_VERSION = 8  # increment when the graphs, plans or adapter change, to invalidate the cache
TURBO_DIMENSIONS = (128, 32, 4)  # mel bands, encoder layers, decoder layers


class Checkpoint:
    """A Whisper model. Nothing is downloaded, built or loaded until it is used."""

    def __init__(self, model: str | os.PathLike[str], runtime: RuntimeConfig | None = None) -> None:
        self.runtime = runtime or RuntimeConfig()
        name = os.fspath(model)
        self._stride = ENCODER_STRIDES.get(model, 1) if isinstance(model, str) else 1
        if isinstance(model, str) and name in SHORT_NAMES:
            self.source: str | Path = SHORT_NAMES[name]
        elif name and Path(name).is_dir():
            self.source = Path(name).resolve()
        elif isinstance(model, str) and name.count("/") == 1 and name[0].isalnum():
            self.source = name
        else:
            raise ModelError(
                f"unknown model {name!r}: give {', '.join(SHORT_NAMES)},"
                " a Hub name such as openai/whisper-small, or a directory"
            )

    @locked_cached_property
    def directory(self) -> Path:
        """The cache directory of the ONNX graphs."""
        name = f"v{GRAPH_VERSION}/{self._get_cache_key()}--{self.runtime.device}"
        directory = get_cached_directory(name, self._build_graphs)
        validate_config(directory / "config.json", str(self.source))  # 0.1.0 cached any checkpoint
        return directory

    @locked_cached_property
    def config(self) -> Config:
        return Config.read(self.directory)

    @property
    def is_turbo(self) -> bool:
        """Whether the architecture is large-v3-turbo's, as in a local copy or a fine-tune."""
        config = self.config
        return (config.mel_bands, config.encoder_layers, config.decoder_layers) == TURBO_DIMENSIONS

    @property
    def is_published_turbo(self) -> bool:
        """Whether it has large-v3-turbo's own weights. It downloads nothing."""
        if isinstance(self.source, Path):
            return has_turbo_weights(self.source)
        return self.source == SHORT_NAMES["turbo"]

    @locked_cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.directory, self.runtime, self._stride)

    @locked_cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.directory, self.runtime)

    @locked_cached_property
    def tokenizer(self) -> WhisperTokenizer:
        return WhisperTokenizer(self.directory / "tokenizer.json")

    def load_components(self) -> tuple[Encoder, Decoder, WhisperTokenizer]:
        return self.encoder, self.decoder, self.tokenizer

    def _get_cache_key(self) -> str:
        if isinstance(self.source, str):
            return self.source.replace("/", "--")
        paths = sorted([*self.source.glob("*.safetensors"), *self.source.glob("*.json")])
        return f"directory--{compute_fingerprint(None, paths)}"

    def _build_graphs(self, target: Path) -> None:
        # These modules are slow to import, and are not needed with a warm cache.
        from diglot.whisper.build import build_graphs
        from diglot.whisper.download import download_checkpoint

        source = download_checkpoint(self.source) if isinstance(self.source, str) else self.source
        build_graphs(source, target, str(self.source), self.runtime)
