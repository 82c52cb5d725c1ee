"""A model method and its settings, in a form that can be pickled and sent to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from diglot.annotation.results import Identification, Result, Segmentation, Transcript
from diglot.batch.failures import INPUT_ERRORS, Outcome, isolate_failure
from diglot.batch.migration import serialize_legacy_settings
from diglot.batch.provenance import JobIdentity
from diglot.model import Model, load
from diglot.options import Device
from diglot.runtime.parallel import locked_cached_property
from diglot.utils.fingerprints import compute_file_digest, get_file_signature

Task = Literal["transcribe", "identify", "segment", "align"]

WEIGHT_SUFFIXES = (".onnx", ".safetensors")
_RESULT_TYPES = {"identify": Identification, "segment": Segmentation}


@dataclass(frozen=True)
class Job:
    task: Task
    options: Mapping[str, Any]  # keyword arguments of the model's method, without defaults
    model_name: str = "turbo"
    listener: Path | None = None
    threads: int = 0
    device: Device = "cpu"

    @property
    def result_type(self) -> type[Result]:
        return _RESULT_TYPES.get(self.task, Transcript)

    def compute_identity(self, style: Mapping[str, Any]) -> JobIdentity:
        """Serialize everything that the output depends on, except the audio."""
        paths = sorted(self.listener.glob("*")) if self.listener else []
        digests = [compute_file_digest(path) for path in paths if path.is_file()]
        model_files = [self.model_name] + [
            (path.name, get_file_signature(path))
            for path in sorted(Path(self.model_name).glob("*"))
            if path.suffix in WEIGHT_SUFFIXES
        ]
        options = {**self.options, **style}
        settings = (self.task, sorted(options.items()), model_files, digests, self.device)
        legacy = serialize_legacy_settings(self.task, options, self.model_name, paths, self.device)
        return JobIdentity(self.task, options.get("channel"), ascii(settings), legacy)

    @locked_cached_property
    def model(self) -> Model:
        return load(
            self.model_name, listener=self.listener, threads=self.threads, device=self.device
        )

    def process_file(self, path: str) -> Outcome:
        """Return the result, or an error that concerns only this file."""
        try:
            with isolate_failure(path):
                result: Result = getattr(self.model, self.task)(path, **self.options)
        except INPUT_ERRORS as error:
            return error
        return result
