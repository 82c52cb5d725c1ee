"""The state of a Realtime transcription session: client events in, server events out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from uuid import uuid4

from diglot.annotation.results import Word
from diglot.errors import UsageError
from diglot.model import Model
from diglot.pipeline.live import Event as LiveEvent
from diglot.server import openai
from diglot.server.job_response import Event
from diglot.server.pcm import PcmDecoder
from diglot.server.realtime_events import AudioInput, SessionConfig
from diglot.text.spacing import get_word_separator

TRANSCRIPTION_PREFIX = "conversation.item.input_audio_transcription"
LOGPROBS = "item.input_audio_transcription.logprobs"
# OpenAI's deltas cannot be revised, so provisional text has an event type of its own.
PARTIAL = "diglot.partial"


def create_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex}"


@dataclass
class Item:
    """One turn: the audio between two commits, and the final text in it so far."""

    start_seconds: float
    previous_id: str | None = None
    id: str = field(default_factory=lambda: create_id("item"))
    text: str = ""
    words: list[Word] = field(default_factory=list)
    has_speech: bool = False


class RealtimeSession:
    def __init__(self, model: Model) -> None:
        self._model, self._id = model, create_id("sess")
        self._include: list[str] = []
        self._received_seconds = 0.0
        self._item = Item(0.0)
        self._start_live_session(AudioInput())

    def describe_session(self, event_type: str) -> Event:
        audio_input = self._input.model_dump(exclude_none=True)
        audio_input["turn_detection"] = self._input.turn_detection
        session = {"id": self._id, "type": "transcription", "include": self._include}
        return {"type": event_type, "session": session | {"audio": {"input": audio_input}}}

    def update_session(self, update: SessionConfig) -> Iterator[Event]:
        audio_input = self._input.merge_update(update.audio.input)
        if audio_input != self._input:
            previous_session, previous_offset = self._live_session, self._offset_seconds
            self._start_live_session(audio_input)  # raises before any change if it is invalid
            yield from self._convert_events(previous_session.flush(), previous_offset)
        if "include" in update.model_fields_set:
            self._include = update.include or []
        yield self.describe_session("session.updated")

    def append_audio(self, data: bytes, has_backlog: bool) -> Iterator[Event]:
        samples = self._decoder.decode_bytes(data)
        self._received_seconds += len(samples) / self._input.format.sample_rate
        partial = PARTIAL in self._include and not has_backlog
        events = self._live_session.accept_waveform(samples, partial=partial)
        yield from self._convert_events(events, self._offset_seconds)
        if (speech_start := self._live_session.speech_start) is not None:
            yield from self._start_speech(self._offset_seconds + speech_start)
        elif self._item.has_speech:  # the sound had no words
            yield from self._stop_speech(self._received_seconds, [])

    def commit_buffer(self) -> Iterator[Event]:
        if self._received_seconds <= self._item.start_seconds:
            raise UsageError("the input audio buffer is empty")
        finals = [event for event in self._live_session.flush() if event.type == "final"]
        deltas = list(map(self._append_text, finals))
        yield from self._complete_item(self._received_seconds, deltas)

    def clear_buffer(self) -> Iterator[Event]:
        self._start_live_session(self._input)
        self._item = Item(self._received_seconds, self._item.previous_id)
        yield {"type": "input_audio_buffer.cleared"}

    def close_session(self) -> Iterator[Event]:
        yield from self._convert_events(self._live_session.flush(), self._offset_seconds)
        if self._item.words:
            yield from self._complete_item(self._received_seconds, [])
        yield {"type": "session.closed", "result": self._live_session.finish().to_dict()}

    def _start_live_session(self, audio_input: AudioInput) -> None:
        arguments = audio_input.transcription.to_arguments()
        self._live_session = self._model.start_session(audio_input.format.sample_rate, **arguments)
        self._input, self._decoder = audio_input, PcmDecoder(audio_input.format)
        self._offset_seconds = self._received_seconds  # a live session counts time from zero

    def _convert_events(self, events: Iterable[LiveEvent], offset: float) -> Iterator[Event]:
        for event in events:
            yield from self._start_speech(offset + event.start)
            if event.type == "partial":
                yield self._create_event(PARTIAL, text=event.text)
            elif self._input.turn_detection:
                yield from self._stop_speech(offset + event.end, [self._append_text(event)])
            else:
                yield self._append_text(event)

    def _start_speech(self, start_seconds: float) -> Iterator[Event]:
        if self._input.turn_detection and not self._item.has_speech:
            self._item.has_speech = True
            start_type = "input_audio_buffer.speech_started"
            yield self._create_event(start_type, audio_start_ms=round(1000 * start_seconds))

    def _stop_speech(self, end_seconds: float, deltas: list[Event]) -> Iterator[Event]:
        stop_type = "input_audio_buffer.speech_stopped"
        yield self._create_event(stop_type, audio_end_ms=round(1000 * end_seconds))
        yield from self._complete_item(end_seconds, deltas)

    def _append_text(self, event: LiveEvent) -> Event:
        """Add the final `event` to the current item, and return its delta."""
        delta = get_word_separator(self._item.text, event.text) + event.text
        self._item.text += delta
        self._item.words += event.words
        return self._create_event(f"{TRANSCRIPTION_PREFIX}.delta", content_index=0, delta=delta)

    def _complete_item(self, end_seconds: float, deltas: list[Event]) -> Iterator[Event]:
        item = self._item
        content = [{"type": "input_audio"}]
        message = {"id": item.id, "type": "message", "role": "user", "content": content}
        yield self._create_event("input_audio_buffer.committed", previous_item_id=item.previous_id)
        for event_type in ("conversation.item.added", "conversation.item.done"):
            yield {"type": event_type, "item": message, "previous_item_id": item.previous_id}
        yield from deltas
        summary = openai.build_summary(item.text, item.words, LOGPROBS in self._include)
        yield self._create_event(
            f"{TRANSCRIPTION_PREFIX}.completed",
            content_index=0,
            transcript=summary.pop("text"),
            usage=openai.build_usage(round(end_seconds - item.start_seconds, 3)),
            **summary,
        )
        self._item = Item(end_seconds, item.id)

    def _create_event(self, event_type: str, **fields: object) -> Event:
        return {"type": event_type, "item_id": self._item.id, **fields}
