"""MFCCs with shifted deltas and sliding-window normalization."""

import numpy as np

from diglot.audio.features import compute_log_mel
from diglot.utils.arrays import BoolArray, FloatArray
from diglot.utils.time_units import to_frames

MEL_BAND_COUNT, CEPSTRUM_COUNT = 40, 7
DCT_MATRIX = np.cos(
    np.pi / MEL_BAND_COUNT * np.outer(np.arange(MEL_BAND_COUNT) + 0.5, np.arange(CEPSTRUM_COUNT))
)
DELTA_SHIFT_FRAMES = range(-6, 7, 2)
CMVN_WINDOW = np.hanning(to_frames(6.0) | 1)


def compute_mfcc(waveform: FloatArray, is_speech: BoolArray) -> FloatArray:
    """Return [frame_count, 56]: normalized cepstra, and their deltas at seven time shifts."""
    log_mel = compute_log_mel(waveform, MEL_BAND_COUNT).T[::2]
    cepstra = _apply_cmvn(log_mel @ DCT_MATRIX, is_speech)
    deltas = _apply_cmvn(np.gradient(cepstra, axis=0), is_speech)
    frames = np.arange(len(cepstra))
    shifted = [deltas.take(frames + shift, axis=0, mode="clip") for shift in DELTA_SHIFT_FRAMES]
    return np.hstack([cepstra, *shifted], dtype=np.float32)


def compute_moving_average(
    columns: FloatArray, is_speech: BoolArray, window: FloatArray
) -> FloatArray:
    """Average each column under a centered `window`, over the speech frames."""
    weights = is_speech[:, None] + 1e-3
    padded = np.pad(np.hstack([weights, weights * columns]), [(len(window) // 2,) * 2, (0, 0)])
    sums: FloatArray = np.apply_along_axis(np.convolve, 0, padded, window, "valid")
    return sums[:, 1:] / sums[:, :1]


def _apply_cmvn(features: FloatArray, is_speech: BoolArray) -> FloatArray:
    centered = features - compute_moving_average(features, is_speech, CMVN_WINDOW)
    variance = compute_moving_average(np.square(centered), is_speech, CMVN_WINDOW)
    normalized: FloatArray = centered / np.sqrt(variance + 1e-4)
    return normalized
