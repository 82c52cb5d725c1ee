"""The Realtime transcription WebSocket, through the `openai` client."""

import base64

import av
import numpy as np
import pytest
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import InvalidStatus

from diglot.utils.time_units import SAMPLE_RATE

SERVER_EVENT = TypeAdapter(RealtimeServerEvent)
COMPLETED = "conversation.item.input_audio_transcription.completed"


def encode_samples(waveform, codec, sample_rate):
    context = av.CodecContext.create(codec, "w")
    context.sample_rate, context.layout, context.format = sample_rate, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(waveform[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    return b"".join(map(bytes, [*context.encode(frame), *context.encode(None)]))


def append_audio(connection, data):
    block_size = 4801  # odd, so that blocks split samples
    for start in range(0, len(data), block_size):
        audio = base64.b64encode(data[start : start + block_size]).decode()
        connection.input_audio_buffer.append(audio=audio)


def update_input(connection, **fields):
    connection.session.update(session={"type": "transcription", "audio": {"input": fields}})


def receive_until(connection, event_type):
    """Return the events up to one of `event_type`, validated against the client's schema."""
    events = []
    while not events or events[-1].type != event_type:
        events.append(SERVER_EVENT.validate_json(connection.recv_bytes()))
        assert events[-1].type != "error" or event_type == "error", events[-1]
    return events


@pytest.fixture
def connection(server):
    with server.create_client().realtime.connect(extra_query={"intent": "transcription"}) as opened:
        assert receive_until(opened, "session.created")[0].session.type == "transcription"
        yield opened


def test_server_vad_completes_an_item_at_a_pause(connection, speech):
    update_input(connection, transcription={"languages": ["zh-TW", "en"], "keywords": ["MeeTing"]})
    receive_until(connection, "session.updated")
    waveform = np.concatenate([speech["mixed"], np.zeros(2 * SAMPLE_RATE)])
    append_audio(connection, encode_samples(waveform, "pcm_s16le", 24_000))
    events = receive_until(connection, COMPLETED)
    suffixes = [event.type.rpartition(".")[2] for event in events]
    assert (
        " ".join(suffixes) == "speech_started speech_stopped committed added done delta completed"
    )
    assert len({getattr(event, "item_id", None) or event.item.id for event in events}) == 1
    assert 0 <= events[0].audio_start_ms < events[1].audio_end_ms <= len(waveform) / 16
    assert events[-2].delta == events[-1].transcript and "MeeTing" in events[-1].transcript


def test_manual_commit_transcribes_mu_law_and_clear_discards_audio(connection, speech):
    update_input(connection, format={"type": "audio/pcmu"}, turn_detection=None)
    append_audio(connection, encode_samples(speech["mandarin"][:SAMPLE_RATE], "pcm_mulaw", 8000))
    connection.input_audio_buffer.clear()
    append_audio(connection, encode_samples(speech["english"], "pcm_mulaw", 8000))
    connection.input_audio_buffer.commit()
    *events, completed = receive_until(connection, COMPLETED)
    assert "".join(getattr(event, "delta", "") for event in events) == completed.transcript
    assert [language.code for language in completed.languages] == ["en"]
    assert completed.usage.seconds == pytest.approx(len(speech["english"]) / SAMPLE_RATE, abs=0.01)


def test_invalid_events_get_errors_and_the_session_continues(connection):
    connection.input_audio_buffer.commit(event_id="first")
    assert receive_until(connection, "error")[-1].error.event_id == "first"
    connection.response.create()
    assert "response.create" in receive_until(connection, "error")[-1].error.message
    update_input(connection, transcription={"omega": 2})
    assert "omega" in receive_until(connection, "error")[-1].error.message
    connection.input_audio_buffer.clear()
    assert len(receive_until(connection, "input_audio_buffer.cleared")) == 1


def test_origin_and_api_key_are_checked(server, protected_server):
    headers = {"Origin": "http://site.example"}
    with pytest.raises(InvalidStatus, match="403"):
        server.create_client().realtime.connect(extra_headers=headers).enter()
    with pytest.raises(InvalidStatus, match="401"):
        protected_server.create_client("wrong").realtime.connect().enter()
    with protected_server.create_client("s3cret/(key)=").realtime.connect() as connection:
        assert connection.recv().type == "session.created"
