"""Channel routing: ordinary stereo is downmixed, and channels with different speech are not."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

import numpy as np

from diglot.audio.crosstalk import detect_crosstalk
from diglot.audio.vad import VAD_WINDOW_SAMPLES, to_windows
from diglot.audio.waveform import downmix_channels
from diglot.utils.arrays import BoolArray, FloatArray

# Waveforms of equal length, by channel number. The downmix has the key None.
type Tracks = dict[int | None, FloatArray]

MIN_ISOLATION_DB = 10.0  # of the highest-level channel over the next
# Hysteresis on the fraction of active windows that are isolated.
MIN_SEPARATE_FRACTION, MAX_DOWNMIX_FRACTION = 0.25, 0.05
MIN_SNR_DB, MAX_LEVEL_RANGE_DB = 10.0, 30.0  # of an active window
MIN_ACTIVE_WINDOWS = to_windows(0.3)
MAX_SELECTED_LEAKAGE_DB = -25.0  # a stronger copy in a selected channel may be panned speech


class _BlockContext:
    """A block of [sample_count, channel_count], with its neighbors split into VAD windows."""

    def __init__(self, previous: FloatArray, block: FloatArray, following: FloatArray) -> None:
        self.block, self.offset = block, len(previous)
        samples: FloatArray = np.concatenate([previous, block, following])
        samples = np.pad(samples, [(0, -len(samples) % VAD_WINDOW_SAMPLES), (0, 0)], "edge").T
        samples = np.nan_to_num(np.ascontiguousarray(samples), copy=False, posinf=0, neginf=0)
        self.windows = samples.reshape(len(samples), -1, VAD_WINDOW_SAMPLES)
        self.levels_db = 10 * np.log10(self.windows.var(axis=2) + 1e-12)

    def find_pause(self) -> int:
        """Return the index in `block` of the sample with the lowest level."""
        levels_db = np.repeat(self.levels_db.max(axis=0), VAD_WINDOW_SAMPLES)
        return int(levels_db[self.offset :][: len(self.block)].argmin())

    def extract_channel(self, index: int, is_muted: BoolArray) -> FloatArray:
        """Return one channel of `block`, faded out in the windows where `is_muted[index]`."""
        centers = (np.arange(is_muted.shape[1]) + 0.5) * VAD_WINDOW_SAMPLES - self.offset
        gains = np.interp(np.arange(len(self.block)), centers, ~is_muted[index])
        return np.asarray(downmix_channels(self.block[:, [index]]) * gains, np.float32)


def route_channels(blocks: Iterable[FloatArray]) -> Iterator[Tracks]:
    """Yield the downmix of each block, or its channels with their crosstalk muted."""
    for channel_count, group in groupby(blocks, lambda block: block.shape[1]):
        if channel_count == 1:
            for block in group:
                yield {None: downmix_channels(block)}
            continue
        is_separate = False
        for context in _add_context(group, channel_count):
            was_separate, is_separate = is_separate, _has_separate_speech(context, is_separate)
            start = context.find_pause() if context.offset and is_separate != was_separate else 0
            if start:
                yield _build_tracks(context, was_separate, slice(start))
            yield _build_tracks(context, is_separate, slice(start, None))


def select_channel(blocks: Iterable[FloatArray], channel: int) -> Iterator[FloatArray]:
    """Yield `channel`, counted from 1, without low-level crosstalk, which the VAD would detect."""
    for channel_count, group in groupby(blocks, lambda block: block.shape[1]):
        if channel_count == 1:
            yield from map(downmix_channels, group)
            continue
        for context in _add_context(group, channel_count):
            is_muted = detect_crosstalk(context.windows, context.levels_db, MAX_SELECTED_LEAKAGE_DB)
            yield context.extract_channel(channel - 1, is_muted)


def _add_context(blocks: Iterable[FloatArray], channel_count: int) -> Iterator[_BlockContext]:
    previous: FloatArray = np.zeros((0, channel_count), np.float32)
    for block, following in pairwise(chain(blocks, [previous])):
        yield _BlockContext(previous, block, following)
        previous = block


def _has_separate_speech(context: _BlockContext, was_separate: bool) -> bool:
    second_db, first_db = np.sort(context.levels_db, axis=0)[-2:]
    threshold_db = max(first_db.min() + MIN_SNR_DB, first_db.max() - MAX_LEVEL_RANGE_DB)
    is_isolated = (first_db - second_db > MIN_ISOLATION_DB)[first_db > threshold_db]
    if len(is_isolated) < MIN_ACTIVE_WINDOWS:
        return was_separate
    min_fraction = MAX_DOWNMIX_FRACTION if was_separate else MIN_SEPARATE_FRACTION
    return bool(is_isolated.mean() > min_fraction)


def _build_tracks(context: _BlockContext, is_separate: bool, part: slice) -> Tracks:
    if not is_separate:
        return {None: downmix_channels(context.block)[part]}
    is_muted = detect_crosstalk(context.windows, context.levels_db)
    return {i + 1: context.extract_channel(i, is_muted)[part] for i in range(len(is_muted))}
