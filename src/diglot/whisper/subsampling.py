"""Subsampling of silence: one encoder row represents several frames that hold no speech."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.utils.arrays import FloatArray, IntArray, find_runs
from diglot.utils.time_units import to_frames

SILENCE_STRIDE = 4
MIN_SUBSAMPLED_FRAMES = to_frames(5)  # subsampling a shorter input raises its error rate
MARGIN_FRAMES = 3  # on either side of sound, which keep the full rate
# Silence is this far below the speech and this close to the noise floor. A quiet speaker is not.
MIN_SILENCE_DEPTH_DB, MAX_SILENCE_SNR_DB = 25.0, 15.0
FLOOR_QUANTILE, SPEECH_QUANTILE = 0.05, 0.9


@dataclass(frozen=True)
class RowLayout:
    """A partition of consecutive frames into encoder rows."""

    frame_counts: IntArray  # [row_count]

    @classmethod
    def from_mel(cls, mel: FloatArray, silence_stride: int) -> Self:
        """Return a row for each frame of sound, and for each `silence_stride` frames of silence."""
        power = (10 ** (4 * mel)).sum(axis=0).reshape(-1, 2).mean(axis=1)
        windows = sliding_window_view(np.pad(power, MARGIN_FRAMES), 2 * MARGIN_FRAMES + 1)
        levels_db = 10 * np.log10(windows.max(axis=1))
        floor_db, speech_db = np.quantile(levels_db, [FLOOR_QUANTILE, SPEECH_QUANTILE])
        threshold_db = min(speech_db - MIN_SILENCE_DEPTH_DB, floor_db + MAX_SILENCE_SNR_DB)
        is_row_start = np.ones(len(power), bool)
        for start, end in find_runs(levels_db < threshold_db):
            is_row_start[start:end] = np.arange(end - start) % silence_stride == 0
        return cls(np.diff(np.flatnonzero(is_row_start), append=len(power)))

    @classmethod
    def from_frame_count(cls, frame_count: int) -> Self:
        """Return a row for each frame."""
        return cls(np.ones(frame_count, np.int64))

    def __len__(self) -> int:
        return len(self.frame_counts)

    @property
    def frame_indices(self) -> IntArray:
        """[row_count]: the middle frame of each row, which is the one that is encoded."""
        indices: IntArray = self.frame_counts.cumsum() - (self.frame_counts + 1) // 2
        return indices

    @property
    def row_indices(self) -> IntArray:
        """[frame_count]: the row of each frame."""
        return np.arange(len(self)).repeat(self.frame_counts)

    @property
    def bias(self) -> FloatArray:
        """[row_count]: the attention logit offsets that weight each row by its frame count."""
        return np.log(self.frame_counts, dtype=np.float32)

    def append_rows(self, frame_count: int, stride: int = 1) -> Self:
        """Append a row for each `stride` of `frame_count` frames."""
        return type(self)(np.append(self.frame_counts, np.full(frame_count // stride, stride)))

    def merge_rows(self, stride: int) -> Self:
        """Merge each `stride` consecutive rows."""
        return type(self)(self.frame_counts.reshape(-1, stride).sum(axis=1))
