"""A checkpoint's tensors by name, as published or with the encoder compressed."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from diglot.utils.arrays import FloatArray
from diglot.whisper.compression import LayerPlan, Tensors, compress_layer

TURBO_PLANS_PATH = Path(__file__).parent / "turbo-plans.npz"
ENCODER_LAYER_PREFIX = "encoder.layers."


class Weights:
    """Names omit the prefix `model.`, and tensors are read as float32."""

    def __init__(self, paths: Sequence[Path]) -> None:
        files: list[Any] = [safe_open(path, "numpy") for path in paths]
        self._files = {key: file for file in files for key in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return f"model.{name}" in self._files

    def __getitem__(self, name: str) -> FloatArray:
        return self._read_tensor(f"model.{name}")

    def read_encoder_layer(self, index: int) -> Tensors:
        prefix = f"model.{ENCODER_LAYER_PREFIX}{index}."
        keys = (key for key in self._files if key.startswith(prefix))
        return {key.removeprefix(prefix): self._read_tensor(key) for key in keys}

    def _read_tensor(self, key: str) -> FloatArray:
        return np.asarray(self._files[key].get_tensor(key), np.float32)


class CompressedWeights(Weights):
    """It holds one compressed layer at a time, so read the encoder's layers in order."""

    def __init__(self, paths: Sequence[Path], plans: Sequence[LayerPlan]) -> None:
        super().__init__(paths)
        self._plans = plans
        self._layers: dict[int, Tensors] = {}

    def __contains__(self, name: str) -> bool:
        return self._find_compressed_tensor(name) is not None or super().__contains__(name)

    def __getitem__(self, name: str) -> FloatArray:
        tensor = self._find_compressed_tensor(name)
        return super().__getitem__(name) if tensor is None else tensor

    def _find_compressed_tensor(self, name: str) -> FloatArray | None:
        if not name.startswith(ENCODER_LAYER_PREFIX):
            return None
        prefix, suffix = name.removeprefix(ENCODER_LAYER_PREFIX).split(".", 1)
        if (index := int(prefix)) not in self._layers:
            tensors = self.read_encoder_layer(index)
            self._layers = {index: compress_layer(tensors, self._plans[index])}
        return self._layers[index].get(suffix)


def save_plans(plans: Sequence[LayerPlan], path: Path) -> None:
    """Write each field as one array over the layers, with floats in half precision."""
    arrays = {
        f.name: np.array([getattr(plan, f.name) for plan in plans]) for f in fields(LayerPlan)
    }
    halves = {name: a.astype(np.float16) for name, a in arrays.items() if a.dtype == np.float32}
    np.savez_compressed(path, allow_pickle=False, **arrays | halves)


def load_turbo_plans() -> list[LayerPlan]:
    with np.load(TURBO_PLANS_PATH) as file:
        arrays = [file[field.name] for field in fields(LayerPlan)]
    arrays = [each.astype(np.float32) if each.dtype == np.float16 else each for each in arrays]
    return [LayerPlan(*layer) for layer in zip(*arrays, strict=True)]
