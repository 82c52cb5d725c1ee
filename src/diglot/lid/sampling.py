"""Selection and ordering of the analysis windows of a long recording."""

from collections.abc import Iterable, Iterator

import numpy as np

from diglot.audio.endpointing import SpeechChunk
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_samples

MAX_WINDOW_SAMPLES = to_samples(18)
MAX_WINDOW_COUNT = 48
GOLDEN_RATIO = (5**0.5 - 1) / 2


def sample_windows(chunks: Iterable[SpeechChunk]) -> list[FloatArray]:
    """Return evenly spaced waveforms in low-discrepancy order: any prefix spans the recording."""
    windows: list[FloatArray] = []
    stride = 1
    for index, window in enumerate(_concatenate_chunks(chunks)):
        if index % stride == 0:
            windows.append(window)
        if len(windows) > MAX_WINDOW_COUNT:
            windows, stride = windows[::2], stride * 2
    positions = (0.5 + GOLDEN_RATIO * np.arange(len(windows))) % 1
    return [windows[rank] for rank in positions.argsort().argsort()]


def _concatenate_chunks(chunks: Iterable[SpeechChunk]) -> Iterator[FloatArray]:
    """Join consecutive chunks up to `MAX_WINDOW_SAMPLES`, since accuracy rises with duration."""
    waveforms: list[FloatArray] = []
    for chunk in chunks:
        if waveforms and sum(map(len, waveforms)) + len(chunk.waveform) > MAX_WINDOW_SAMPLES:
            yield np.concatenate(waveforms)
            waveforms = []
        waveforms.append(chunk.waveform)
    if waveforms:
        yield np.concatenate(waveforms)
