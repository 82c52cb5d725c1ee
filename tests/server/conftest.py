"""Fixtures: a server process on loopback, the `openai` client and Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import av
import httpx
import numpy as np
import openai
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from diglot.utils.time_units import SAMPLE_RATE

TIMEOUT_SECONDS = 180  # generous, for a loaded machine


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    temporary_directory: Path
    queue_size = 4
    upload_timeout_seconds = 5

    def create_client(self, api_key="any"):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key=api_key, max_retries=0)

    def post_file(self, route, file, **fields):
        files = {"file": (Path(file).name, Path(file).read_bytes())}
        url = f"{self.url}/v1/audio/{route}"
        return httpx.post(url, files=files, data=fields, timeout=TIMEOUT_SECONDS)

    def get_cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    def list_uploads(self):
        """Return the named files in the temporary directory, and those open but unlinked."""
        paths = [str(path) for path in self.temporary_directory.rglob("*") if path.is_file()]
        for descriptor in Path(f"/proc/{self.process.pid}/fd").glob("*"):
            with suppress(FileNotFoundError):
                paths.append(str(descriptor.readlink()))
        return {path for path in paths if path.startswith(str(self.temporary_directory))}


def poll_condition(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


@contextmanager
def start_server(temporary_directory, *options, **environment):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "diglot", "serve", "--threads", "1", "--port", str(port)]
    environment |= {"TMPDIR": str(temporary_directory)}

    def is_healthy():
        assert process.poll() is None, "the server exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*command, *map(str, options)], env=os.environ | environment) as process:
        try:
            poll_condition(is_healthy)
            yield Server(url, psutil.Process(process.pid), temporary_directory)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def wait_until():
    return poll_condition


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    options = ["--queue", Server.queue_size, "--upload-timeout", Server.upload_timeout_seconds]
    with start_server(tmp_path_factory.mktemp("server"), "--model", "small", *options) as server:
        yield server


@pytest.fixture(scope="session")
def telemetry_collector():
    """A listening socket that the protected server's environment names as its OTLP endpoint."""
    with socket.create_server(("127.0.0.1", 0)) as collector:
        yield collector


@pytest.fixture(scope="session")
def protected_server(tmp_path_factory, telemetry_collector):
    """A server whose API key has characters that a WebSocket subprotocol does not allow."""
    with start_server(
        tmp_path_factory.mktemp("server"),
        *["--model", "small", "--api-key", "s3cret/(key)="],
        FASTAPI_OTEL_AUTO_CONFIGURE="true",
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{telemetry_collector.getsockname()[1]}",
    ) as server:
        yield server


@pytest.fixture(scope="session")
def write_audio(tmp_path_factory):
    """Return a function that encodes one or two 16 kHz channels to a file with a given name."""

    def encode_file(name, *channels, codec="pcm_s16le"):
        path = tmp_path_factory.mktemp("audio") / name
        layout = ["mono", "stereo"][len(channels) - 1]
        frame = av.AudioFrame.from_ndarray(np.array(channels, np.float32), "fltp", layout)
        frame.sample_rate = SAMPLE_RATE
        with av.open(path, "w") as container:
            stream = container.add_stream(codec, SAMPLE_RATE, layout=layout)
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return path

    return encode_file


@pytest.fixture(scope="session")
def long_recording(write_audio, speech):
    """Ten minutes of speech, which no test transcribes to its end."""
    waveform = np.concatenate([speech["mixed"], np.zeros(2 * SAMPLE_RATE)])
    return write_audio("long.wav", np.resize(waveform, 600 * SAMPLE_RATE))


@pytest.fixture(scope="session")
def browser(write_audio, speech):
    """Chromium, with a fake microphone that plays the English clip once."""
    if not (executable := shutil.which("chromium")):
        pytest.skip("requires chromium")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={write_audio('input.wav', speech['english'])}%noloop",
    ]
    expect.set_options(timeout=1000 * TIMEOUT_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture
def page(browser):
    """A page with empty storage. An uncaught exception or a CSP violation fails the test."""
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda log: "Security Policy" in log.text and errors.append(log.text))
        yield page
    assert not errors
