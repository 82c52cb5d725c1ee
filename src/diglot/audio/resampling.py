"""Resampling of decoded frames or arrays to 16 kHz blocks of [sample_count, channel_count]."""

from collections.abc import Iterable, Iterator

import av
import numpy as np
from numpy.typing import ArrayLike

from diglot.errors import AudioError
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE, to_samples

BLOCK_SAMPLES = to_samples(10)
MIN_GAP_SECONDS = 0.1  # a smaller timestamp error is jitter
MIN_START_OFFSET_SECONDS = 0.01
MAX_GAP_SECONDS = 3600  # a larger jump is a clock reset
MAX_CHANNELS = 64
SAMPLE_RATES = range(4_000, 768_001)


class Resampler:
    """Accepts frames of any format, which may change. With no `block_samples`, it holds none."""

    def __init__(self, block_samples: int | None = None) -> None:
        self._block_samples = block_samples
        self._resampler: av.AudioResampler | None = None
        self._input_format: tuple[str, str, int] | None = None

    def accept_frame(self, frame: av.AudioFrame) -> list[FloatArray]:
        input_format = (frame.format.name, frame.layout.name, frame.sample_rate)
        blocks = self.flush_blocks() if input_format != self._input_format else []
        self._input_format, frame.pts = input_format, None
        self._resampler = self._resampler or av.AudioResampler(
            "flt", rate=SAMPLE_RATE, frame_size=self._block_samples
        )
        return [*blocks, *map(_to_array, self._resampler.resample(frame))]

    def flush_blocks(self) -> list[FloatArray]:
        resampler, self._resampler = self._resampler, None
        return [*map(_to_array, resampler.resample(None))] if resampler else []


def resample_frames(
    frames: Iterable[av.AudioFrame], block_samples: int, start_time: float | None = None
) -> Iterator[FloatArray]:
    """Yield blocks, with silence for timestamp gaps, including one after `start_time`."""
    resampler = Resampler(block_samples)
    clock, min_gap = start_time, MIN_START_OFFSET_SECONDS
    for frame in frames:
        if frame.time is not None:
            gap = 0.0 if clock is None else frame.time - clock
            if min_gap < gap < MAX_GAP_SECONDS:
                yield from resampler.flush_blocks()
                for count in range(to_samples(gap), 0, -block_samples):
                    shape = min(count, block_samples), frame.layout.nb_channels
                    yield np.zeros(shape, np.float32)
            # Small gaps accumulate until they are filled, so that the output does not drift.
            clock = frame.time - (gap if abs(gap) <= min_gap else 0)
            clock, min_gap = clock + frame.samples / frame.sample_rate, MIN_GAP_SECONDS
        yield from resampler.accept_frame(frame)
    yield from resampler.flush_blocks()


def resample_array(samples: ArrayLike, sample_rate: int) -> Iterator[FloatArray]:
    """Yield blocks from an array with its channels on either axis."""
    array = validate_samples(samples)
    validate_sample_rate(sample_rate)
    if not array.size:
        raise AudioError("samples must be a non-empty array")
    array = array.reshape(len(array), -1)
    array = array.T if array.shape[0] < array.shape[1] else array
    frames = (
        to_frame(array[start : start + BLOCK_SAMPLES], sample_rate)
        for start in range(0, len(array), BLOCK_SAMPLES)
    )
    return resample_frames(frames, BLOCK_SAMPLES)


def validate_samples(samples: ArrayLike) -> np.ndarray:
    array = np.asarray(samples)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise AudioError(
            "samples must be a numeric array of one or two dimensions,"
            f" got dtype {array.dtype} and shape {array.shape}"
        )
    return array


def validate_sample_rate(sample_rate: int) -> None:
    if sample_rate not in SAMPLE_RATES:
        raise AudioError(
            f"the sample rate must be from {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]} Hz,"
            f" got {sample_rate}"
        )


def to_frame(array: np.ndarray, sample_rate: int) -> av.AudioFrame:
    """Convert [sample_count] or [sample_count, channel_count] to a packed float frame."""
    channel_count = array.size // len(array)
    if channel_count > MAX_CHANNELS:
        raise AudioError(f"samples of shape {array.shape} have over {MAX_CHANNELS} channels")
    # Wider integers are usually 16-bit samples from a Python list.
    full_scale = 1 if array.dtype.kind == "f" else min(np.iinfo(array.dtype).max, 2**15 - 1)
    scaled = np.nan_to_num(array / full_scale, posinf=0.0, neginf=0.0).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(scaled.reshape(1, -1), "flt", f"{channel_count} channels")
    frame.sample_rate = int(sample_rate)
    return frame


def _to_array(frame: av.AudioFrame) -> FloatArray:
    return frame.to_ndarray().reshape(frame.samples, -1).astype(np.float32, copy=False)
