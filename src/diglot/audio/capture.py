"""Live audio sources, which are read in the background so that decoding loses no samples."""

import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from diglot.audio.recording import Recording
from diglot.audio.resampling import validate_sample_rate
from diglot.errors import AudioError
from diglot.utils.time_units import SAMPLE_RATE

BLOCKS_PER_SECOND = 10
MAX_QUEUED_BLOCKS = 300 * BLOCKS_PER_SECOND  # beyond it, a pipe's writer blocks
MAX_BLOCKS_PER_READ = 10 * BLOCKS_PER_SECOND


class AudioQueue:
    """Blocks of mono samples, from one producer thread to one consumer."""

    def __init__(self, sample_rate: int, max_blocks: int = 0) -> None:
        validate_sample_rate(sample_rate)
        self.sample_rate = sample_rate
        self.warnings: list[str] = []
        self.error: Exception | None = None  # that ended the producer
        self._blocks: queue.Queue[np.ndarray] = queue.Queue(max_blocks)

    @property
    def is_empty(self) -> bool:
        return self._blocks.empty()

    def put_block(self, block: np.ndarray) -> None:
        with suppress(queue.ShutDown):
            self._blocks.put(block)

    def put_blocks(self, blocks: Iterable[np.ndarray]) -> None:
        try:
            for block in blocks:
                self._blocks.put(block)
        except queue.ShutDown:
            pass
        except Exception as error:  # reported by the consumer, after it has saved its results
            self.error = error
        self.close()

    def read_samples(self, timeout: float) -> np.ndarray | None:
        """Return the queued samples: an empty array after `timeout` seconds, or None at the end."""
        try:
            blocks = [self._blocks.get(timeout=timeout)]
        except queue.Empty:
            return np.zeros(0, np.float32)
        except queue.ShutDown:
            return None
        count = min(self._blocks.qsize(), MAX_BLOCKS_PER_READ - 1)
        return np.concatenate([*blocks, *(self._blocks.get() for _ in range(count))])

    def close(self) -> None:
        """Accept no more blocks. The queued ones can still be read."""
        self._blocks.shutdown()


@contextmanager
def open_stdin(sample_rate: int | None, channel: int | None) -> Iterator[AudioQueue]:
    """Read mono s16le at `sample_rate`, or a container if it is None."""
    audio = AudioQueue(SAMPLE_RATE if sample_rate is None else sample_rate, MAX_QUEUED_BLOCKS)
    blocks = _read_pcm(sample_rate) if sample_rate else _read_container(channel, audio.warnings)
    threading.Thread(target=audio.put_blocks, args=[blocks], daemon=True).start()
    try:
        yield audio
    finally:
        audio.close()


@contextmanager
def open_microphone(sample_rate: int | None, channel: int | None) -> Iterator[AudioQueue]:
    """Record from the default input device, by default its first channel at its own rate."""
    try:
        import sounddevice
    except OSError as error:
        raise AudioError(f"{error}: install it, as libportaudio2 on Debian or Ubuntu") from error

    def accept_block(block: np.ndarray, _count: int, _time: object, status: Any) -> None:
        if status.input_overflow and not audio.warnings:
            audio.warnings.append("the input device's buffer overflowed, and samples were lost")
        audio.put_block(block[:, -1].copy())

    try:
        sample_rate = sample_rate or int(
            sounddevice.query_devices(kind="input")["default_samplerate"]
        )
        audio = AudioQueue(sample_rate)
        with sounddevice.InputStream(
            sample_rate,
            blocksize=sample_rate // BLOCKS_PER_SECOND,
            channels=channel or 1,
            callback=accept_block,
            finished_callback=audio.close,
        ):
            yield audio
    except sounddevice.PortAudioError as error:
        raise AudioError(f"cannot open the default input device: {error}") from error


def _read_pcm(sample_rate: int) -> Iterator[np.ndarray]:
    with open(sys.stdin.fileno(), "rb", closefd=False) as file:
        while data := file.read(2 * (sample_rate // BLOCKS_PER_SECOND)):
            yield np.frombuffer(data, "<i2", len(data) // 2)


def _read_container(channel: int | None, warnings: list[str]) -> Iterator[np.ndarray]:
    # Unbuffered, so that a read returns as soon as any bytes arrive.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as file:
        recording = Recording(file, channel, is_live=True)
        try:
            yield from recording
        except AudioError as error:
            raise AudioError(f"standard input: {error}. Raw PCM requires a sample rate") from error
        warnings += recording.warnings
