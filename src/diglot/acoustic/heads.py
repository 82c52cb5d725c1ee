"""Inference with the phone and frame-language heads."""

from pathlib import Path

from diglot.acoustic.emissions import Emissions
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.arrays import FloatArray

# In the order of the fields of `Emissions`. A Listener directory's heads have the first two.
OUTPUT_NAMES = ("phones", "labels", "other_language")


class FrameHeads:
    def __init__(self, graph: Path | bytes, runtime: RuntimeConfig) -> None:
        self._session = runtime.create_session(graph)

    def __call__(self, layers: FloatArray) -> Emissions:
        return Emissions(*self._session.run(None, {"layers": layers}))
