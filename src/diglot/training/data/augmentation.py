"""Waveform augmentation: speed, tempo, reverberation, equalization, noise and telephone band.

`diglot teach` runs it in the base installation, so it uses only NumPy and FFmpeg's filters.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import av
import av.filter
import numpy as np

from diglot.audio.recording import read_waveform
from diglot.audio.waveform import normalize_rms
from diglot.manifests.clip import Clip
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE

Random = np.random.Generator

TELEPHONE_SAMPLE_RATE = 8000
# A fourth-order Butterworth filter at each edge of the band, as two biquads.
TELEPHONE_BAND_FILTERS = [
    f"{edge}:width={quality}"
    for edge in ("highpass=f=300", "lowpass=f=3400")
    for quality in (0.5412, 1.3066)
]
_read_cached_waveform = cache(read_waveform)


class Augmenter:
    """`sounds` holds noises, music and room impulse responses, and may be empty."""

    def __init__(self, sounds: Sequence[Clip]) -> None:
        self._impulse_responses = [sound.audio for sound in sounds if sound.kind == "rir"]
        self._noises = [sound.audio for sound in sounds if sound.kind != "rir"]

    def __call__(self, waveform: FloatArray, random: Random) -> FloatArray:
        """Return augmented speech. Time is scaled uniformly, so frame labels can be resampled."""
        if random.random() < 0.7:
            waveform = change_speed(waveform, random.uniform(0.87, 1.15))
        if random.random() < 0.4:
            waveform = change_tempo(waveform, random.uniform(1.05, 1.4))
        if random.random() < 0.3:
            waveform = self.add_reverberation(waveform, random, random.uniform(0.1, 1.2))
        if random.random() < 0.6:
            waveform = apply_equalizer(waveform, random.normal(0, 4, 8))
        if random.random() < 0.6:
            waveform = self.add_noise(waveform, random, random.uniform(8, 38))
        if random.random() < 0.15:
            waveform = simulate_telephone(waveform)
        return normalize_rms(waveform)

    def sample_noise(self, sample_count: int, random: Random) -> FloatArray:
        """Return a recorded noise, or Gaussian noise with a random spectral tilt."""
        if not self._noises or random.random() < 0.3:
            tilt_db = np.linspace(0, random.uniform(-35, 5), 8)
            white_noise = random.normal(size=sample_count).astype(np.float32)
            return normalize_rms(apply_equalizer(white_noise, tilt_db))
        noise = _read_cached_waveform(self._noises[random.integers(len(self._noises))])
        return normalize_rms(np.resize(np.roll(noise, random.integers(len(noise))), sample_count))

    def add_noise(self, waveform: FloatArray, random: Random, snr_db: float) -> FloatArray:
        noise = self.sample_noise(len(waveform), random)
        return normalize_rms(waveform) + 10 ** (-snr_db / 20) * noise

    def add_reverberation(
        self, waveform: FloatArray, random: Random, wet_gain: float
    ) -> FloatArray:
        """Add `wet_gain` times the convolution with a random impulse response, if there is any."""
        if not self._impulse_responses:
            return waveform
        path = self._impulse_responses[random.integers(len(self._impulse_responses))]
        response = _read_cached_waveform(path)
        response = response[np.abs(response).argmax() :][:SAMPLE_RATE]
        fft_size = 1 << (len(waveform) + len(response)).bit_length()
        wet = np.fft.irfft(np.fft.rfft(waveform, fft_size) * np.fft.rfft(response, fft_size))
        return normalize_rms(waveform) + wet_gain * normalize_rms(wet[: len(waveform)])


def apply_equalizer(waveform: FloatArray, gains_db: FloatArray) -> FloatArray:
    """Apply `gains_db`, which are evenly spaced on the square root of frequency."""
    spectrum = np.fft.rfft(waveform, 1 << len(waveform).bit_length())
    positions = np.sqrt(np.linspace(0, 1, len(spectrum)))
    gains = 10 ** (np.interp(positions, np.linspace(0, 1, len(gains_db)), gains_db) / 20)
    return np.fft.irfft(spectrum * gains.astype(np.float32))[: len(waveform)]


def simulate_telephone(waveform: FloatArray) -> FloatArray:
    """Apply a 300-3400 Hz band-pass filter and 8-bit mu-law coding at 8 kHz."""
    filters = [*TELEPHONE_BAND_FILTERS, f"aresample={TELEPHONE_SAMPLE_RATE}"]
    narrowband = _apply_filters(normalize_rms(waveform), SAMPLE_RATE, filters).clip(-1, 1)
    codes = np.rint(127 * np.log1p(255 * np.abs(narrowband)) / np.log(256))
    decoded = np.sign(narrowband) * (256 ** (codes / 127) - 1) / 255
    return _apply_filters(decoded, TELEPHONE_SAMPLE_RATE, [f"aresample={SAMPLE_RATE}"])


def change_speed(waveform: FloatArray, factor: float) -> FloatArray:
    """Multiply tempo and pitch by `factor`, rounded so that the resampling ratio is simple."""
    sample_rate = 200 * round(SAMPLE_RATE * factor / 200)
    return _apply_filters(waveform, sample_rate, [f"aresample={SAMPLE_RATE}"])


def change_tempo(waveform: FloatArray, factor: float) -> FloatArray:
    """Multiply tempo by `factor`, and keep the pitch."""
    return _apply_filters(waveform, SAMPLE_RATE, [f"atempo={factor}"])


def _apply_filters(waveform: FloatArray, sample_rate: int, filters: Sequence[str]) -> FloatArray:
    """Run a chain of FFmpeg filters, each given as `name=arguments`."""
    frame = av.AudioFrame.from_ndarray(waveform[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = sample_rate
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=sample_rate, layout="mono")
    nodes = [graph.add(*description.split("=", 1)) for description in filters]
    graph.link_nodes(source, *nodes, graph.add("abuffersink")).configure()
    graph.push(frame)
    graph.push(None)
    blocks: list[FloatArray] = [np.zeros(0, np.float32)]
    with suppress(av.EOFError):
        while True:
            blocks.append(np.asarray(graph.pull().to_ndarray()[0], np.float32))
    return np.concatenate(blocks)
