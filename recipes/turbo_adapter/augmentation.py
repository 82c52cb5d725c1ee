"""Acoustic augmentation that makes read speech resemble a meeting."""

import numpy as np
from scipy import fft
from scipy.signal import resample_poly

from diglot.audio.waveform import normalize_rms


class Augmenter:
    def __init__(self, corpus):
        sounds = corpus["noise"]
        self._responses = [each["waveform"] for each in sounds if each["kind"] == "rir"]
        self._noises = [each["waveform"] for each in sounds if each["kind"] != "rir"]
        self._speech = [clip["waveform"] for clip in corpus["train"]]

    def __call__(self, waveform, random):
        """Return `waveform` with another pitch, room, noise and channel. Time scales linearly."""
        if random.random() < 0.6:
            waveform = resample_poly(waveform, 20, int(random.integers(17, 24)))
        length, size = len(waveform), fft.next_fast_len(len(waveform) + 8000, real=True)
        spectrum = fft.rfft(normalize_rms(waveform.astype(np.float32)), size)
        if random.random() < 0.35:
            response = self._responses[random.integers(len(self._responses))].astype(np.float32)
            response = response[np.abs(response).argmax() :][:8000]
            response *= np.exp(np.arange(len(response), dtype="f") / -random.uniform(500, 6000))
            gain = random.uniform(0.2, 2.5) / np.linalg.norm(response)
            spectrum *= 1 + gain * fft.rfft(response, size)
        frequencies = np.linspace(0, 8000, len(spectrum))
        gains = random.normal(0, 4 * (random.random() < 0.7), 8)
        decibels = np.interp(np.sqrt(frequencies / 8000), np.linspace(0, 1, 8), gains)
        waveform = normalize_rms(fft.irfft(spectrum * 10 ** (decibels / 20).astype("f"))[:length])
        if random.random() < 0.6:
            waveform += 10 ** (-random.uniform(8, 40) / 20) * self.draw_noise(length, random)
        if random.random() < 0.25:
            babble = sum(_draw_excerpt(self._speech, length, random) for _ in range(4))
            waveform += 10 ** (-random.uniform(13, 32) / 20) * normalize_rms(babble)
        if random.random() < 0.2:
            is_passed = (frequencies > random.uniform(50, 350)) & (frequencies < 3700)
            waveform = normalize_rms(fft.irfft(fft.rfft(waveform, size) * is_passed)[:length])
            if random.random() < 0.3:
                waveform = np.tanh(waveform * random.uniform(1, 8))
        return normalize_rms(waveform)

    def draw_noise(self, length, random):
        """Return recorded noise or music, or colored stationary noise."""
        if random.random() < 0.55:
            return normalize_rms(_draw_excerpt(self._noises, length, random))
        size = fft.next_fast_len(length, real=True)
        spectrum = fft.rfft(random.standard_normal(size, np.float32))
        tilt = np.linspace(0.01, 1, len(spectrum), dtype="f") ** -random.uniform(0, 1.2)
        return normalize_rms(fft.irfft(spectrum * tilt, size)[:length])


def _draw_excerpt(waveforms, length, random):
    waveform = waveforms[random.integers(len(waveforms))]
    start = random.integers(len(waveform))
    return np.resize(np.r_[waveform[start:], waveform[:start]][:length], length).astype(np.float32)
