"""The client events of a Realtime transcription session."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field, TypeAdapter

from diglot.server.fields import TranscriptionOptions
from diglot.server.pcm import AudioFormat

# OpenAI disables turn detection for these models, so their clients commit each turn.
MANUAL_COMMIT_MODELS = ("gpt-live-transcribe", "gpt-realtime-whisper")


class AudioInput(BaseModel):
    format: AudioFormat = AudioFormat()
    transcription: TranscriptionOptions = TranscriptionOptions()
    turn_detection: dict[str, Any] | None = {"type": "server_vad"}

    def merge_update(self, update: AudioInput) -> AudioInput:
        """Return a copy with the fields that the client set in `update`."""
        changes = {name: getattr(update, name) for name in update.model_fields_set}
        if update.transcription.model in MANUAL_COMMIT_MODELS:
            changes.setdefault("turn_detection", None)
        return self.model_copy(update=changes)


class SessionAudio(BaseModel):
    input: AudioInput = AudioInput()


class SessionConfig(BaseModel):
    type: Literal["transcription"] = "transcription"
    audio: SessionAudio = SessionAudio()
    include: list[str] | None = None


class UpdateEvent(BaseModel):
    type: Literal["session.update"]
    event_id: str | None = None
    session: SessionConfig


class AppendEvent(BaseModel):
    type: Literal["input_audio_buffer.append"]
    event_id: str | None = None
    audio: Base64Bytes


class ControlEvent(BaseModel):
    type: Literal["input_audio_buffer.commit", "input_audio_buffer.clear", "session.close"]
    event_id: str | None = None


type ClientEvent = UpdateEvent | AppendEvent | ControlEvent

CLIENT_EVENT_ADAPTER: TypeAdapter[ClientEvent] = TypeAdapter(
    Annotated[UpdateEvent | AppendEvent | ControlEvent, Field(discriminator="type")]
)
