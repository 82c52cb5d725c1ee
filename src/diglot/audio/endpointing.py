"""Endpointing: split a file or live audio into speech chunks at pauses, in bounded memory."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from diglot.audio.cut_points import find_level_changes, find_margins, find_pause
from diglot.audio.recording import Audio, Recording
from diglot.audio.vad import VAD_WINDOW_SAMPLES, VoiceActivityDetector, split_windows, to_windows
from diglot.audio.waveform import normalize_rms
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLES_PER_FRAME, to_seconds

# Hysteresis thresholds. Both are low, since the acoustic model rejects false positives.
VAD_OFFSET_THRESHOLD, VAD_ONSET_THRESHOLD = 0.2, 0.35
# Energy above the noise floor extends detected speech in both directions.
MIN_SNR_DB = 15.0
MAX_LEVEL_RANGE_DB = 25.0  # below the recent peak
LEVEL_HISTORY_WINDOWS = to_windows(2.0)
MAX_EXTENSION_WINDOWS = to_windows(1.5)
MAX_GAP_WINDOWS = to_windows(0.2)  # within a run of active windows
MIN_CHUNK_WINDOWS = to_windows(0.1)
PADDING_WINDOWS = to_windows(0.3)  # on either side of speech
DIGITAL_SILENCE_RATIO = 10 ** (-70 / 20)  # of a chunk's peak amplitude


@dataclass(frozen=True)
class SpeechChunk:
    """An RMS-normalized waveform that starts at `start_sample` of its recording."""

    start_sample: int
    waveform: FloatArray
    channel: int | None = None
    speaker: str | None = None
    speech_probabilities: FloatArray | None = None  # of each VAD window; slicing drops them

    @property
    def duration(self) -> float:
        return to_seconds(samples=len(self.waveform))

    def slice_frames(self, start: int, end: int) -> SpeechChunk:
        """Return the frames from `start` to `end`, normalized again."""
        first, last = start * SAMPLES_PER_FRAME, end * SAMPLES_PER_FRAME
        return replace(
            self,
            start_sample=self.start_sample + first,
            waveform=normalize_rms(self.waveform[first:last]),
            speech_probabilities=None,
        )


@dataclass(frozen=True)
class EndpointConfig:
    min_pause_seconds: float = 2.0  # that ends a chunk
    max_chunk_seconds: float = 18.0
    lookahead_seconds: float = 2.0  # past the maximum, so that a split leaves no short remainder
    max_margin_seconds: float = 1.2  # beyond the padding; both must fit in `min_pause_seconds`


class _Window(NamedTuple):
    samples: FloatArray
    probability: float
    level_db: float


class Endpointer:
    """A state machine that advances by VAD windows, so its output is independent of block size."""

    def __init__(
        self,
        config: EndpointConfig | None = None,
        channel: int | None = None,
        start_sample: int = 0,
    ) -> None:
        config = config or EndpointConfig()
        self._min_pause_windows = to_windows(config.min_pause_seconds)
        self._max_chunk_windows = to_windows(config.max_chunk_seconds)
        self._lookahead_windows = to_windows(config.lookahead_seconds)
        self._max_margin_windows = to_windows(config.max_margin_seconds)
        self._channel, self._detector = channel, VoiceActivityDetector()
        self.start_sample = start_sample  # of the buffer; no later chunk starts before it
        self._windows: list[_Window] = []
        self._remainder: FloatArray = np.zeros(0, np.float32)
        self._recent_levels_db: deque[float] = deque(maxlen=LEVEL_HISTORY_WINDOWS)
        # Window counts since each condition last held.
        self._since_active = self._since_voice = self._since_speech = math.inf
        self._run_length = 0  # of the current run of active windows
        self._margin_length = 0  # of the buffer's first windows, which precede the padding
        self._is_run_speech = False
        self.has_speech = False  # whether the buffer holds the start of a chunk

    def accept_waveform(self, waveform: FloatArray) -> list[SpeechChunk]:
        """Append 16 kHz mono samples, and return the chunks that they complete."""
        samples = np.concatenate([self._remainder, waveform], dtype=np.float32)
        windows = split_windows(samples)
        self._remainder = samples[windows.size :]
        probabilities = self._detector.compute_probabilities(windows).tolist()
        levels_db = (10 * np.log10(windows.var(axis=1) + 1e-12)).tolist()
        return [
            chunk
            for window in map(_Window, windows, probabilities, levels_db, strict=True)
            for chunk in self._accept_window(window)
        ]

    def flush_chunks(self) -> list[SpeechChunk]:
        """End the current chunk and return it. More samples may follow."""
        if len(self._remainder):
            self._windows.append(_Window(self._remainder, 0.0, self._get_last_level_db()))
            self._remainder, self._since_speech = self._remainder[:0], self._since_speech + 1
        chunks = self._end_speech() if self.has_speech else []
        self._pop_windows(len(self._windows))
        self._run_length, self._margin_length, self._is_run_speech = 0, 0, False
        return chunks

    def peek_chunk(self) -> SpeechChunk:
        """Return the incomplete chunk, for a partial result. It requires `has_speech`."""
        return self._build_chunk(self.start_sample, self._windows)

    @property
    def is_in_pause(self) -> bool:
        return self._since_speech > 0

    def _accept_window(self, window: _Window) -> list[SpeechChunk]:
        self._windows.append(window)
        self._update_state(window)
        if not self.has_speech:
            retained_count = min(self._run_length, MAX_EXTENSION_WINDOWS) + PADDING_WINDOWS
            excess_count = max(len(self._windows) - retained_count, 0)
            self._margin_length = min(excess_count, self._max_margin_windows)
            self._pop_windows(excess_count - self._margin_length)
        elif self._since_speech >= self._min_pause_windows:
            return self._end_speech()
        elif self._get_speech_end() > self._max_chunk_windows + self._lookahead_windows:
            self._trim_margins()
            return self._split_speech()
        return []

    def _update_state(self, window: _Window) -> None:
        levels_db = self._recent_levels_db
        levels_db.append(window.level_db)
        threshold_db = max(min(levels_db) + MIN_SNR_DB, max(levels_db) - MAX_LEVEL_RANGE_DB)
        is_voice = window.probability > VAD_OFFSET_THRESHOLD
        is_active = is_voice or window.level_db > threshold_db
        self._since_voice = 0 if is_voice else self._since_voice + 1
        self._since_active = 0 if is_active else self._since_active + 1
        is_in_run = self._since_active <= MAX_GAP_WINDOWS
        self._run_length = self._run_length + 1 if is_in_run else 0
        self._is_run_speech = window.probability > VAD_ONSET_THRESHOLD or (
            self._is_run_speech and is_in_run and self._since_voice <= MAX_EXTENSION_WINDOWS
        )
        self._since_speech = 0 if is_active and self._is_run_speech else self._since_speech + 1
        self.has_speech |= self._is_run_speech

    def _get_speech_end(self) -> int:
        return len(self._windows) - int(max(self._since_speech - PADDING_WINDOWS, 0))

    def _get_last_level_db(self) -> float:
        return self._recent_levels_db[-1] if self._recent_levels_db else -math.inf

    def _end_speech(self) -> list[SpeechChunk]:
        chunks, margin_length = [], self._trim_margins()
        while self._get_speech_end() > self._max_chunk_windows:
            chunks += self._split_speech()
        self.has_speech = self._is_run_speech = False
        end = min(self._get_speech_end() + margin_length, self._max_chunk_windows)
        return chunks + self._pop_chunks(end)

    def _trim_margins(self) -> int:
        """Drop the quiet part of the leading margin, and return the trailing margin's length."""
        speech_end = self._get_speech_end()
        windows = self._windows[: speech_end + self._max_margin_windows]
        levels_db = np.array([window.level_db for window in windows])
        start, end = find_margins(levels_db, self._margin_length, speech_end)
        self._pop_windows(start)
        self._margin_length = 0
        return end - speech_end

    def _split_speech(self) -> list[SpeechChunk]:
        """Cut a chunk at the best pause that leaves neither part short."""
        limit = self._max_chunk_windows
        probabilities = np.array([window.probability for window in self._windows])
        end = min(limit, self._get_speech_end() - limit // 6)
        return self._pop_chunks(find_pause(probabilities, limit // 3, end))

    def _pop_chunks(self, window_count: int) -> list[SpeechChunk]:
        start_sample, windows = self.start_sample, self._pop_windows(window_count)
        probabilities, levels_db = np.array([window[1:] for window in windows]).T
        boundaries = [0, *find_level_changes(probabilities, levels_db), window_count]
        return [
            self._build_chunk(start_sample + start * VAD_WINDOW_SAMPLES, windows[start:end])
            for start, end in pairwise(boundaries)
            if end - start >= MIN_CHUNK_WINDOWS
        ]

    def _pop_windows(self, window_count: int) -> list[_Window]:
        windows, self._windows = self._windows[:window_count], self._windows[window_count:]
        self.start_sample += sum(len(window.samples) for window in windows)
        return windows

    def _build_chunk(self, start_sample: int, windows: list[_Window]) -> SpeechChunk:
        """Omit leading digital silence, in which Whisper assumes a word such as "the"."""
        waveform = np.concatenate([window.samples for window in windows])
        first = int((abs(waveform) > abs(waveform).max() * DIGITAL_SILENCE_RATIO).argmax())
        first = max(min(first, len(waveform) - MIN_CHUNK_WINDOWS * VAD_WINDOW_SAMPLES), 0)
        waveform, windows = waveform[first:], windows[first // VAD_WINDOW_SAMPLES :]
        return SpeechChunk(
            start_sample + first,
            normalize_rms(waveform - waveform.mean()),
            self._channel,
            speech_probabilities=np.array([window.probability for window in windows]),
        )


def detect_speech_chunks(blocks: Iterable[FloatArray]) -> Iterator[SpeechChunk]:
    """Yield the chunks of 16 kHz mono `blocks`, in order and without overlap."""
    endpointer = Endpointer()
    for block in blocks:
        yield from endpointer.accept_waveform(block)
    yield from endpointer.flush_chunks()


def read_speech(audio: Audio) -> FloatArray:
    """Return the concatenated speech chunks of a clip."""
    waveforms = [chunk.waveform for chunk in detect_speech_chunks(Recording(audio))]
    return np.concatenate([np.zeros(0, np.float32), *waveforms])
