"""Turbo's adapter: low-rank updates that are merged into its weights when its graphs are built."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from diglot.utils.arrays import FloatArray
from diglot.whisper.compression import LayerPlan
from diglot.whisper.weights import CompressedWeights

TURBO_ADAPTER_PATH = Path(__file__).parent / "turbo-adapter.npz"
FACTOR_NAMES = ("up", "down")

# By linear layer: `up` is [rank, output_width], and `down` is [rank, input_width].
type Adapter = Mapping[str, Sequence[FloatArray]]


class AdaptedWeights(CompressedWeights):
    """The updates were trained on the compressed encoder, so they fit only its `plans`."""

    def __init__(self, paths: Sequence[Path], plans: Sequence[LayerPlan], adapter: Adapter) -> None:
        super().__init__(paths, plans)
        self._updates = {f"{name}.weight": factors for name, factors in adapter.items()}

    def __getitem__(self, name: str) -> FloatArray:
        tensor = super().__getitem__(name)
        if name not in self._updates:
            return tensor
        up, down = self._updates[name]
        # In float32, BLAS rounding would make the int8 weights depend on the thread count.
        return np.asarray(tensor + up.T.astype(np.float64) @ down, np.float32)


def save_adapter(adapter: Adapter, path: Path) -> None:
    """Write each factor as int8, with a scale for each row."""
    arrays: dict[str, np.ndarray] = {}
    for name, factors in adapter.items():
        for factor_name, factor in zip(FACTOR_NAMES, factors, strict=True):
            scale = np.abs(factor).max(axis=1, keepdims=True).clip(min=1e-9) / 127
            arrays[f"{name}.{factor_name}"] = np.rint(factor / scale).astype(np.int8)
            arrays[f"{name}.{factor_name}.scale"] = scale
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_adapter(path: Path = TURBO_ADAPTER_PATH) -> Adapter:
    with np.load(path) as file:
        names = [key.removesuffix(".up") for key in file if key.endswith(".up")]
        return {
            name: [file[f"{name}.{each}"] * file[f"{name}.{each}.scale"] for each in FACTOR_NAMES]
            for name in names
        }
