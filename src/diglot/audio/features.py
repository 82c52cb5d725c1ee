"""Whisper's log-mel spectrogram, for any length of audio."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE, SAMPLES_PER_FRAME

FFT_SAMPLES = 400
HOP_SAMPLES = SAMPLES_PER_FRAME // 2
HANN_WINDOW = np.hanning(FFT_SAMPLES + 1)[:-1].astype(np.float32)


@cache
def build_mel_filters(band_count: int) -> FloatArray:
    """Return [band_count, bin_count] area-normalized triangular filters on Slaney's mel scale."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, band_count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(log_step * (mels - 15)))
    frequencies = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
    filters = [
        np.interp(frequencies, [low, center, high], [0, 2 / (high - low), 0])
        for low, center, high in sliding_window_view(edges, 3)
    ]
    return np.array(filters, np.float32)


def compute_power_spectrum(samples: FloatArray) -> FloatArray:
    """Return [bin_count, hop_count], with two hops per encoder frame."""
    windows = sliding_window_view(np.pad(samples, FFT_SAMPLES // 2, "reflect"), FFT_SAMPLES)[
        ::HOP_SAMPLES
    ]
    spectrum = np.fft.rfft(windows[: len(samples) // SAMPLES_PER_FRAME * 2] * HANN_WINDOW)
    power: FloatArray = np.square(spectrum.real) + np.square(spectrum.imag)
    return power.T


def compute_log_mel(samples: FloatArray, band_count: int) -> FloatArray:
    """Return [band_count, hop_count], with Whisper's clamping and scaling."""
    # Not `@`: BLAS rounding depends on the thread count, and int8 quantization amplifies it.
    energy = np.einsum("bf,fs->bs", build_mel_filters(band_count), compute_power_spectrum(samples))
    energy = np.log10(np.maximum(energy, 1e-10))
    scaled: FloatArray = (np.maximum(energy, energy.max() - 8) + 4) / 4
    return scaled
