"""The model bundle: a versioned directory of trained files, which users know as a Listener."""

import filecmp
import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from diglot.errors import ModelError
from diglot.lm.ngrams import NGramModel

FORMAT_VERSION = 1
PACKAGED_DIRECTORY = Path(__file__).parent / "weights"

METADATA_FILENAME = "listener.json"
MODEL_CARD_FILENAME = "README.md"
HEADS_FILENAME = "heads.onnx"
GMM_SVM_FILENAME = "gmm-svm.safetensors"
CLASSIFIER_FILENAME = "identifier.safetensors"
PERCEPTRON_FILENAME = "lvcsr.safetensors"
NGRAM_NAMES = ("zh", "en", "pinyin", "mixed")


def get_ngram_filename(name: str) -> str:
    return f"ngrams-{name}.npz"


class ModelBundle:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = PACKAGED_DIRECTORY if path is None else Path(path)
        for name in (METADATA_FILENAME, HEADS_FILENAME, *map(get_ngram_filename, NGRAM_NAMES)):
            if not (self.path / name).is_file():
                raise ModelError(f"{self.path} is not a Listener directory: it has no {name}")
        try:
            metadata = json.loads((self.path / METADATA_FILENAME).read_bytes())
            version = metadata["format_version"]
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"{self.path} has Listener format {version}, and this diglot supports up to"
                    f" {FORMAT_VERSION}: upgrade diglot"
                )
            self.phone_priors: list[float] = metadata["phone_priors"]
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{self.path / METADATA_FILENAME} is damaged: {error!r}") from error
        self.load_ngram_model = cache(self._read_ngram_model)

    @property
    def is_packaged(self) -> bool:
        return self.path == PACKAGED_DIRECTORY

    @property
    def has_packaged_heads(self) -> bool:
        """False after `diglot train`, and true after `diglot teach`, which copies them."""
        return filecmp.cmp(self.path / HEADS_FILENAME, PACKAGED_DIRECTORY / HEADS_FILENAME)

    def read_file[T](self, name: str, reader: Callable[[Path], T]) -> T:
        try:
            return reader(self.path / name)
        except Exception as error:  # each file format's library raises its own types
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"{self.path / name} is missing or damaged: {cause}") from error

    def _read_ngram_model(self, name: str) -> NGramModel:
        return self.read_file(get_ngram_filename(name), NGramModel.load)
