"""Downmixing, DC removal and RMS normalization. The trained weights depend on these."""

import numpy as np

from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLES_PER_FRAME

TARGET_RMS = 0.15
MIN_RMS = 1e-4  # -80 dBFS; limits the gain
PEAK_RMS_FRAMES = 12  # 0.24 s
MAX_INVERTED_CORRELATION = -0.3


def downmix_channels(channels: FloatArray) -> FloatArray:
    """Sum [sample_count, channel_count] without DC, inverting channels of opposite polarity."""
    channels = np.nan_to_num(channels, posinf=0.0, neginf=0.0)
    channels = channels - channels.mean(axis=0, dtype=np.float64).astype(np.float32)
    if channels.shape[1] == 1:
        return np.ravel(channels)
    covariance = channels.T @ channels
    power = covariance.diagonal()
    # The first channel within 6 dB of the maximum, so that polarity is stable across blocks.
    reference = np.argmax(power >= power.max() / 4)
    is_inverted = covariance[reference] < MAX_INVERTED_CORRELATION * np.sqrt(
        power[reference]
    ) * np.sqrt(power)
    mono: FloatArray = np.einsum("sc,c", channels, np.where(is_inverted, -1, 1).astype(np.float32))
    return mono


def compute_frame_power(samples: FloatArray) -> FloatArray:
    """Return the mean square of each complete encoder frame."""
    frames = samples[: len(samples) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME].reshape(
        -1, SAMPLES_PER_FRAME
    )
    power: FloatArray = np.square(frames).mean(axis=1)
    return power


def normalize_rms(samples: FloatArray) -> FloatArray:
    """Scale `samples` so that the `PEAK_RMS_FRAMES` highest-power frames have `TARGET_RMS`."""
    peak_powers = np.sort(compute_frame_power(samples))[-PEAK_RMS_FRAMES:]
    rms = float(np.sqrt(peak_powers.sum() / PEAK_RMS_FRAMES))
    return (samples * (TARGET_RMS / max(rms, MIN_RMS))).astype(np.float32)
