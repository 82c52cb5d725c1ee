"""The speech regions of a chunk, and their division into the windows that are embedded."""

import numpy as np

from diglot.audio.endpointing import SpeechChunk
from diglot.audio.vad import VAD_WINDOW_SAMPLES
from diglot.audio.waveform import TARGET_RMS, compute_frame_power
from diglot.utils.arrays import FloatArray, IntArray, find_runs
from diglot.utils.time_units import FRAME_RATE, SAMPLES_PER_FRAME, to_frames

type Interval = tuple[int, int]  # a half-open range of frames

# Hysteresis thresholds. The onset is above the endpointer's, whose chunks include noise.
OFFSET_THRESHOLD, ONSET_THRESHOLD = 0.1, 0.8
MAX_LEVEL_RANGE_DB = 30  # below the chunk's peak; the VAD's gain control amplifies such noise
POWER_KERNEL = np.hanning(to_frames(0.18))
MIN_WINDOW_FRAMES, MAX_WINDOW_FRAMES = to_frames(0.8), to_frames(2.0)
WINDOW_GAP_FRAMES, WINDOW_PADDING_FRAMES = to_frames(0.3), to_frames(0.06)
MIN_WINDOW_PROBABILITY = 0.2


class SpeechActivity:
    """The smoothed power and the speech probability of each frame of a chunk."""

    def __init__(self, chunk: SpeechChunk) -> None:
        power = compute_frame_power(chunk.waveform)
        self.frame_count = len(power)
        power = np.convolve(power, POWER_KERNEL / POWER_KERNEL.sum())
        self._power = power[len(POWER_KERNEL) // 2 :][: self.frame_count]
        is_audible = self._power > TARGET_RMS**2 / 10 ** (MAX_LEVEL_RANGE_DB / 10)
        self._probabilities = is_audible.astype(float)
        if chunk.speech_probabilities is not None:
            indices = np.arange(self.frame_count) * SAMPLES_PER_FRAME // VAD_WINDOW_SAMPLES
            self._probabilities *= chunk.speech_probabilities[indices]

    @property
    def has_speech(self) -> bool:
        return bool(self._probabilities.max() > ONSET_THRESHOLD)

    def find_regions(self, max_gap_frames: int, padding_frames: int) -> list[Interval]:
        """Return the runs of speech, joined across gaps shorter than `max_gap_frames`."""
        runs: list[Interval] = []
        for start, end in find_runs(self._probabilities > OFFSET_THRESHOLD):
            if self._probabilities[start:end].max() > ONSET_THRESHOLD:
                is_joined = runs and start - runs[-1][1] < max_gap_frames
                runs.append((runs.pop()[0] if is_joined else start, end))
        return [
            (max(start - padding_frames, 0), min(end + padding_frames, self.frame_count))
            for start, end in runs
        ]

    def find_windows(self) -> IntArray:
        """Return [window_count, 2]: disjoint windows over the speech, or else the whole chunk."""
        regions = self.find_regions(WINDOW_GAP_FRAMES, WINDOW_PADDING_FRAMES)
        regions = regions or [(0, self.frame_count)]
        return np.array([window for region in regions for window in self._split_region(*region)])

    def compute_weights(self, windows: IntArray) -> FloatArray:
        """Return each window's seconds, scaled by speech probability so that noise counts less."""
        means = np.array([self._probabilities[start:end].mean() for start, end in windows])
        return compute_durations(windows) * np.square(means.clip(min=MIN_WINDOW_PROBABILITY))

    def _split_region(self, start: int, end: int) -> list[Interval]:
        """Split recursively at the lowest power, where a speaker change is most likely."""
        if end - start <= MAX_WINDOW_FRAMES:
            return [(start, end)]
        first, last = start + MIN_WINDOW_FRAMES, end - MIN_WINDOW_FRAMES
        cut = first + int(self._power[first : last + 1].argmin())
        return self._split_region(start, cut) + self._split_region(cut, end)


def compute_durations(windows: IntArray) -> FloatArray:
    """Return the length of each window, in seconds."""
    return np.asarray((windows[:, 1] - windows[:, 0]) / FRAME_RATE)
