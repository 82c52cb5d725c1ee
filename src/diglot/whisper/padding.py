"""Cached self-attention keys and values of the encoder's padding.

Whisper was trained on 30 s windows, and its speech frames attend to the padding. The padding's
keys and values hardly depend on the speech, so they are computed once and pooled into groups.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from diglot.utils.arrays import FloatArray, IntArray
from diglot.whisper.config import Config
from diglot.whisper.subsampling import RowLayout

PADDING_FILENAME = "padding.safetensors"
# The last positions hold attention sinks that do depend on the speech, so they are computed.
SINK_FRAME_COUNT, SINK_STRIDE = 50, 2
GROUP_FRAME_COUNT = 8
OUTLIER_FRAME_COUNT = 16  # the other sinks, each of which is a group of its own


@dataclass(frozen=True)
class PaddingCache:
    keys: FloatArray  # [layer_count, group_count, width]: the mean of each group
    values: FloatArray
    boundaries: IntArray  # [group_count + 1]: the first position of each group, and the end

    @classmethod
    def from_frames(cls, keys: FloatArray, values: FloatArray, peaks: FloatArray) -> Self:
        """Pool a full window's frames. `peaks` is each frame's largest final activation."""
        end = len(peaks) - SINK_FRAME_COUNT
        outliers = peaks[:end].argsort()[-OUTLIER_FRAME_COUNT:]
        boundaries = np.unique([*range(0, end, GROUP_FRAME_COUNT), *outliers, *outliers + 1, end])
        counts = np.diff(boundaries).astype(np.float32)[:, None]
        sums = (np.add.reduceat(each[:, :end], boundaries[:-1], axis=1) for each in (keys, values))
        return cls(next(sums) / counts, next(sums) / counts, boundaries)

    @classmethod
    def create_empty(cls, config: Config) -> Self:
        empty = np.zeros((config.encoder_layers, 0, config.width), np.float32)
        return cls(empty, empty, np.zeros(1, int))

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(**load_file(directory / PADDING_FILENAME))

    def save(self, directory: Path) -> None:
        (directory / PADDING_FILENAME).write_bytes(save(asdict(self)))

    def build_inputs(self, layout: RowLayout, pooled_layout: RowLayout) -> dict[str, FloatArray]:
        """Return the graph inputs for the positions that the frames of `layout` leave out."""
        first = np.searchsorted(self.boundaries[:-1], layout.frame_counts.sum() - SINK_FRAME_COUNT)
        group_bias = RowLayout(np.diff(self.boundaries[first:])).bias

        def build_bias(rows: RowLayout) -> FloatArray:
            return np.tile(np.append(rows.bias, group_bias), (1, 1, len(rows), 1))

        return {
            "bias": build_bias(layout),
            "pooled_bias": build_bias(pooled_layout),
            **{f"padding_k{layer}": keys[None, first:] for layer, keys in enumerate(self.keys)},
            **{f"padding_v{layer}": each[None, first:] for layer, each in enumerate(self.values)},
        }
