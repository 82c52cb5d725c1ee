"""Force-align the edited sentences of a saved result with its recording."""

from collections.abc import Callable, Iterator

import numpy as np

from diglot.annotation.results import Word
from diglot.audio.recording import Recording
from diglot.formats.document import Sentence
from diglot.model import Model
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_samples


class SentenceAligner:
    """Aligns sentences with one recording. In time order, they need one pass over each channel."""

    def __init__(
        self, open_channel: Callable[[int | None], Recording], get_model: Callable[[], Model]
    ) -> None:
        self._open_channel, self._get_model = open_channel, get_model
        self._readers: dict[int | None, _ForwardReader] = {}

    def align_sentence(self, sentence: Sentence) -> list[Word] | None:
        """Return None if the recording has no samples in the sentence's interval."""
        start, end = to_samples(sentence.start), to_samples(sentence.end)
        reader = self._readers.get(sentence.channel)
        if reader is None or start < reader.start_sample:
            reader = _ForwardReader(iter(self._open_channel(sentence.channel)))
            self._readers[sentence.channel] = reader
        waveform = reader.read_interval(start, end)
        if not len(waveform):
            return None
        has_phones = any(word.phones for word in sentence.words)
        return self._get_model().align_sentence(sentence.text, waveform, sentence.start, has_phones)


class _ForwardReader:
    def __init__(self, blocks: Iterator[FloatArray]) -> None:
        self._blocks, self._buffer = blocks, np.zeros(0, np.float32)
        self.start_sample = 0  # of the buffer

    def read_interval(self, start: int, end: int) -> FloatArray:
        """Return the samples from `start` to `end`, and discard all earlier ones."""
        while True:
            discard_count = min(start - self.start_sample, len(self._buffer))
            self._buffer = self._buffer[discard_count:]
            self.start_sample += discard_count
            is_complete = self.start_sample + len(self._buffer) >= end
            if is_complete or (block := next(self._blocks, None)) is None:
                return self._buffer[: end - start]
            self._buffer = np.concatenate([self._buffer, block])
