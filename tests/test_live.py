import json
import os
import signal
import subprocess
import sys
from ctypes.util import find_library

import numpy as np
import pytest

import diglot
from diglot.utils.time_units import SAMPLE_RATE, to_samples

STREAM_COMMAND = [sys.executable, "-m", "diglot", "stream", "--model", "small", "--threads", "1"]


def to_pcm(waveform):
    return (waveform * 32767).astype("<i2")


@pytest.fixture
def phrase(speech):
    """The first two seconds of the Mandarin clip."""
    return speech["mandarin"][: to_samples(2)]


def test_final_events_follow_each_pause_at_any_block_size(model, phrase):
    samples = to_pcm(np.tile(np.pad(phrase, (0, to_samples(1.5))), 2).repeat(3))
    session, events = model.start_session(48000), []
    for block in np.array_split(samples, 71):
        events += [(session.duration, event) for event in session.accept_waveform(block)]
    finals = [event for _, event in events if event.type == "final"]
    assert events[0][1].type == "partial" and events[0][1].text.startswith("今")
    assert [event.text[:4] for event in finals] == ["今天天气"] * 2
    assert all(time - event.end < 1.6 for time, event in events)
    assert session.flush() == [] and session.speech_start is None
    assert session.finish().words == tuple(word for event in finals for word in event.words)
    assert model.start_session(48000).accept_waveform(samples) == finals


def test_flush_ends_the_utterance_and_keeps_the_clock(model, phrase):
    session = model.start_session()
    assert session.accept_waveform(np.zeros(12345)) + session.flush() == []
    assert session.accept_waveform(phrase, partial=False) == []
    (event,) = session.flush()
    assert event.start == pytest.approx(12345 / SAMPLE_RATE + 0.37, abs=0.1)
    assert session.finish().text == event.text
    with pytest.raises(diglot.UsageError, match="finished"):
        session.accept_waveform(phrase)


def test_invalid_samples_are_rejected(model):
    with pytest.raises(diglot.AudioError, match="sample rate"):
        model.start_session(16)
    with pytest.raises(diglot.AudioError, match="mono"):
        model.start_session().accept_waveform(np.zeros((100, 2)))
    with pytest.raises(diglot.AudioError, match="numeric"):
        model.start_session().accept_waveform(b"bytes")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_command_prints_events_while_the_pipe_is_open_and_saves_on_interrupt(phrase, tmp_path):
    command = [*STREAM_COMMAND, "--sample-rate", "16000", "-f", "json", "-o", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(to_pcm(np.r_[phrase, np.zeros(SAMPLE_RATE), phrase]).tobytes())
        process.stdin.flush()
        events = map(json.loads, process.stdout)
        first = next(event for event in events if event["type"] == "final")
        process.send_signal(signal.SIGINT)
        *_, last = events
        assert process.wait() == 0
    assert list(first) == ["type", "start", "end", "text", "words"]
    assert last["type"] == "final" and last["start"] > 3
    (path,) = tmp_path.glob("stream-*.json")
    assert json.loads(path.read_bytes())["words"] == first["words"] + last["words"]


def test_command_reports_raw_input_without_a_sample_rate():
    result = subprocess.run(STREAM_COMMAND, input=bytes(50000), capture_output=True)
    assert result.returncode == 1 and b"requires a sample rate" in result.stderr


@pytest.mark.skipif(not (find_library("portaudio") and find_library("asound")), reason="needs ALSA")
def test_command_records_from_the_default_input_device(phrase, tmp_path):
    """ALSA's file plugin is the device. It is not paced, so its file is followed by silence."""
    (tmp_path / "input.raw").write_bytes(to_pcm(np.pad(phrase, SAMPLE_RATE)).tobytes())
    (tmp_path / "alsa.conf").write_text(
        'pcm.source { type file; slave.pcm { type null }; file "/dev/null"; infile "input.raw" }\n'
        "pcm.default { type plug; slave { pcm source; format S16_LE; rate 16000; channels 1 } }\n"
    )
    command = [*STREAM_COMMAND, "--microphone", "--sample-rate", "16000", "-f", "txt"]
    environment = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE
    ) as process:
        line = process.stdout.readline().decode()
        process.kill()
    assert line.startswith("今天天气")
