"""Transcription of live audio, which the caller pushes in blocks."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from diglot.annotation.results import Transcript, Word, build_json_object
from diglot.audio.endpointing import EndpointConfig, Endpointer, SpeechChunk
from diglot.audio.resampling import Resampler, to_frame, validate_sample_rate, validate_samples
from diglot.errors import AudioError, UsageError
from diglot.text.spacing import join_words
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_seconds

if TYPE_CHECKING:
    from diglot.pipeline.transcriber import Transcriber

LIVE_ENDPOINT_CONFIG = EndpointConfig(
    min_pause_seconds=1.0, max_chunk_seconds=15.0, lookahead_seconds=0.0, max_margin_seconds=0.0
)
MIN_PARTIAL_INTERVAL_SECONDS = 0.8
MAX_PARTIAL_DUTY_CYCLE = 0.4  # the rest of the time is for final results


@dataclass(frozen=True)
class Event:
    """A `final` segment, or the `partial` text of an utterance, which the next event replaces."""

    type: Literal["partial", "final"]
    start: float
    end: float
    text: str
    words: tuple[Word, ...] = ()  # of a final event

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `diglot stream --format json` prints."""
        fields = asdict(self, dict_factory=build_json_object)
        if self.type == "partial":
            del fields["words"]
        return fields


class LiveSession:
    """One live stream. Its methods decode in the calling thread, and must not run concurrently."""

    def __init__(self, transcriber: Transcriber, sample_rate: int) -> None:
        validate_sample_rate(sample_rate)
        self._transcriber, self._sample_rate = transcriber, sample_rate
        self._resampler, self._endpointer = Resampler(), Endpointer(LIVE_ENDPOINT_CONFIG)
        self._sample_count = 0  # at 16 kHz
        self._next_partial_time = 0.0
        self._partial: Event | None = None  # until a final event replaces it
        self._is_finished = False

    @property
    def duration(self) -> float:
        """The seconds of audio accepted so far."""
        return to_seconds(samples=self._sample_count)

    @property
    def speech_start(self) -> float | None:
        """The start time of the utterance in progress, or None during a pause."""
        endpointer = self._endpointer
        return to_seconds(samples=endpointer.start_sample) if endpointer.has_speech else None

    def accept_waveform(self, samples: ArrayLike, partial: bool = True) -> list[Event]:
        """Append mono `samples`, float or 16-bit, and return the new events.

        Final events do not depend on the block size. A call decodes at most one partial, and none
        without `partial`. A caller that is behind should pass all of its queued audio at once.
        """
        if self._is_finished:
            raise UsageError("the session is finished: start another with start_session()")
        array = validate_samples(samples)
        if array.size != len(array):
            raise AudioError(f"live samples must be mono, got shape {array.shape}")
        if not array.size:
            return []
        blocks = self._resampler.accept_frame(to_frame(array, self._sample_rate))
        events = self._decode_chunks(self._accept_blocks(blocks))
        return self._decode_partial() if partial and not events else events

    def flush(self) -> list[Event]:
        """End the current utterance and return its events. More samples may follow."""
        chunks = self._accept_blocks(self._resampler.flush_blocks())
        return self._decode_chunks(chunks + self._endpointer.flush_chunks())

    def finish(self) -> Transcript:
        """End the session, and return the transcript of all its audio."""
        self.flush()
        self._is_finished = True
        return self._transcriber.build_transcript(None, self.duration, ())

    def _accept_blocks(self, blocks: Sequence[FloatArray]) -> list[SpeechChunk]:
        self._sample_count += sum(map(len, blocks))
        return [
            chunk for block in blocks for chunk in self._endpointer.accept_waveform(block[:, 0])
        ]

    def _decode_chunks(self, chunks: Sequence[SpeechChunk]) -> list[Event]:
        if not chunks:
            return []
        transcriber, session = self._transcriber, self._transcriber.session
        segments = transcriber.add_results(
            result
            for chunk in chunks
            for utterance in session.segment_chunk(chunk)
            for result in transcriber.recognize_utterance(utterance)
        )
        events = [
            Event("final", segment.start, segment.end, segment.text, segment.words)
            for segment in session.get_labels().label_segments(segments)
        ]
        if self._partial and not events:  # retract it
            events.append(Event("partial", self._partial.start, self._partial.end, ""))
        self._partial = None
        return events

    def _decode_partial(self) -> list[Event]:
        start = self.speech_start
        if start is None:
            return []
        is_due = self.duration >= max(self._next_partial_time, start + MIN_PARTIAL_INTERVAL_SECONDS)
        if not is_due or self._endpointer.is_in_pause:  # a partial would delay the final result
            return []
        start_time = time.perf_counter()
        words = self._transcriber.recognize_partial(self._endpointer.peek_chunk())
        interval = (time.perf_counter() - start_time) / MAX_PARTIAL_DUTY_CYCLE
        self._next_partial_time = self.duration + max(interval, MIN_PARTIAL_INTERVAL_SECONDS)
        if not words:
            return []
        text = join_words(word.text for word in words)
        self._partial = Event("partial", words[0].start, words[-1].end, text)
        return [self._partial]
