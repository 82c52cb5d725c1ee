"""Incremental transcription of a recording."""

import threading
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

from diglot.acoustic.utterance import Utterance
from diglot.annotation.results import Segment, Transcript
from diglot.audio.recording import Recording
from diglot.runtime.parallel import map_with_prefetch

if TYPE_CHECKING:
    from diglot.pipeline.recognition import RecognitionResult
    from diglot.pipeline.transcriber import Transcriber


class Stream(Iterator[Segment]):
    """An iterator of segments in time order. Their labels are final only in `finish`."""

    def __init__(self, recording: Recording, transcriber: Transcriber, worker_count: int) -> None:
        self._recording, self._transcriber = recording, transcriber
        self._iterator = self._generate_segments(worker_count)
        self._error: BaseException | None = None
        self._is_exhausted = False
        self._lock = threading.Lock()

    @property
    def expected_duration(self) -> float | None:
        """The duration in the file's header, in seconds, once the file is open."""
        return self._recording.header_duration or None

    def __next__(self) -> Segment:
        with self._lock:
            if self._is_exhausted:
                raise self._error or StopIteration
            try:
                self._recording.raise_if_cancelled()
                return next(self._iterator)
            except BaseException as error:
                # After an error the transcript is partial, so `finish` must raise it too.
                self._error = None if isinstance(error, StopIteration) else error
                self._is_exhausted = True
                self._iterator.close()
                raise

    def finish(self) -> Transcript:
        """Transcribe the remaining audio and return the transcript, or raise any earlier error."""
        for _ in self:
            pass
        recording = self._recording
        return self._transcriber.build_transcript(
            recording.name, recording.duration, recording.warnings
        )

    def close(self) -> None:
        """Stop after the current utterance and release the file. Any thread may call it.

        Unless the stream was exhausted, iteration and `finish` then raise `CancelledError`.
        """
        self._recording.cancel()
        if self._lock.acquire(blocking=False):  # otherwise the iterating thread closes it
            try:
                self._iterator.close()
            finally:
                self._lock.release()

    def _generate_segments(self, worker_count: int) -> Generator[Segment]:
        session = self._transcriber.session
        chunks = session.read_utterances(self._recording)
        pending: list[Segment] = []
        for utterances, results in map_with_prefetch(self._recognize, chunks, worker_count):
            pending += self._transcriber.add_results(results)
            pending.sort(key=lambda segment: segment.start)
            # A later chunk of another channel can precede any segment after this chunk's start.
            is_separated = utterances[0].channel != self._recording.channel
            watermark = utterances[0].get_frame_time(0) if is_separated else float("inf")
            count = sum(segment.start <= watermark for segment in pending)
            yield from session.get_labels().label_segments(pending[:count])
            del pending[:count]
        yield from session.get_labels().label_segments(pending)

    def _recognize(
        self, utterances: list[Utterance]
    ) -> tuple[list[Utterance], list[RecognitionResult]]:
        results = []
        for utterance in utterances:
            self._recording.raise_if_cancelled()
            results += self._transcriber.recognize_utterance(utterance)
        return utterances, results
