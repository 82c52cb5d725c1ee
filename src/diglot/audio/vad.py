"""Voice activity detection: a speech probability for each window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.audio.silero import STATE_SHAPE, score_windows
from diglot.audio.waveform import MIN_RMS, TARGET_RMS
from diglot.utils.arrays import FloatArray, find_runs
from diglot.utils.time_units import to_samples

VAD_WINDOW_SAMPLES = 512  # per probability
CONTEXT_SAMPLES = 64  # of the previous window
# The model is not run on digital silence or on stationary noise.
SILENCE_RMS = 1e-5  # -100 dBFS
MAX_STATIONARY_RMS_RATIO = 1.25  # 2 dB, over GAIN_HOLD_WINDOWS


def to_windows(seconds: float) -> int:
    return to_samples(seconds) // VAD_WINDOW_SAMPLES


GAIN_HOLD_WINDOWS = to_windows(0.6)
STATE_RESET_WINDOWS = to_windows(0.52)


class VoiceActivityDetector:
    """Silero behind an automatic gain control, so that it detects speech at any level.

    Its recurrent state adapts to repetitions, filled pauses, whispering and singing, and then
    suppresses them. So the state of a second stream is reset periodically.
    """

    def __init__(self) -> None:
        self._states: FloatArray = np.zeros(STATE_SHAPE, np.float32)
        self._context: FloatArray = np.zeros((1, CONTEXT_SAMPLES), np.float32)
        self._recent_rms: FloatArray = np.zeros(GAIN_HOLD_WINDOWS - 1, np.float32)
        self._window_count = 0  # since both streams were reset

    def compute_probabilities(self, windows: FloatArray) -> FloatArray:
        """Return the speech probability of each of the next `windows`, from `split_windows`."""
        probabilities = np.zeros(len(windows), np.float32)
        if not len(windows):
            return probabilities
        contexts = np.vstack([self._context, windows[:, -CONTEXT_SAMPLES:]])
        rms = np.append(self._recent_rms, windows.std(axis=1))
        self._context, self._recent_rms = contexts[-1:], rms[len(windows) :]
        histories = sliding_window_view(rms, GAIN_HOLD_WINDOWS)
        peaks, floors = histories.max(axis=1), histories.min(axis=1)
        is_active = peaks >= np.maximum(SILENCE_RMS, MAX_STATIONARY_RMS_RATIO * floors)
        inputs = np.hstack([contexts[:-1], windows])
        inputs -= inputs.mean(axis=1, keepdims=True)
        inputs *= TARGET_RMS / np.maximum(peaks, MIN_RMS)[:, None]
        for start, end in find_runs(is_active):
            if start > 0:
                self._reset_states()
            probabilities[start:end] = self._score_run(inputs[start:end])
        if not is_active[-1]:
            self._reset_states()
        return probabilities

    def _reset_states(self) -> None:
        self._states[:], self._window_count = 0, 0

    def _score_run(self, inputs: FloatArray) -> FloatArray:
        """Return the higher probability of the two streams, for consecutive `inputs`."""
        parts = []
        while len(inputs):
            if not (offset := self._window_count % STATE_RESET_WINDOWS):
                self._states[:, :, 1] = 0
            batch, inputs = np.split(inputs, [STATE_RESET_WINDOWS - offset])
            probabilities, self._states = score_windows(batch, self._states)
            self._window_count += len(batch)
            parts.append(probabilities.max(axis=1))
        return np.concatenate(parts)


def split_windows(waveform: FloatArray) -> FloatArray:
    """Return the complete windows of `waveform`: [window_count, VAD_WINDOW_SAMPLES]."""
    end = len(waveform) - len(waveform) % VAD_WINDOW_SAMPLES
    return np.asarray(waveform[:end], np.float32).reshape(-1, VAD_WINDOW_SAMPLES)
