"""Behavior under load: queue limits, disconnects, fairness and stalled uploads."""

import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from diglot.errors import CancelledError
from diglot.server.scheduler import Job, Scheduler

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def send_upload(server, route, path, byte_count=None, **fields):
    """Return a socket that has sent the request, or only `byte_count` bytes of its body."""
    url = httpx.URL(f"{server.url}/v1/audio/{route}")
    request = httpx.Request("POST", url, files={"file": path.read_bytes()}, data=fields)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    connection = socket.create_connection((url.host, url.port), timeout=180)
    connection.sendall(f"POST {url.path} HTTP/1.1\r\n{headers}\r\n".encode())
    connection.sendall(request.read()[:byte_count])
    return connection


@pytest.mark.parametrize(
    ("route", "fields"),
    [("transcriptions", {}), ("transcriptions", {"stream": True}), ("segment", {})],
)
def test_disconnect_stops_the_work_and_deletes_the_upload(
    server, long_recording, wait_until, route, fields
):
    start_seconds = server.get_cpu_seconds()
    with send_upload(server, route, long_recording, **fields):
        wait_until(lambda: server.get_cpu_seconds() > start_seconds + 0.7)
        assert server.list_uploads()  # the check sees the unnamed file
    wait_until(lambda: not server.list_uploads())
    assert server.get_cpu_seconds() < start_seconds + 10  # the whole file takes over 40


def test_short_job_finishes_during_a_long_one(server, long_recording, paths, wait_until):
    with send_upload(server, "segment", long_recording):
        wait_until(server.list_uploads)
        assert server.post_file("identify", paths["spanish"]).json()["language"] == "es"
        assert server.list_uploads()
    wait_until(lambda: not server.list_uploads())


def test_stalled_uploads_time_out_and_free_the_queue(
    server, long_recording, write_audio, wait_until
):
    silence = write_audio("silence.wav", [0] * 16_000)
    with ExitStack() as stack:
        connections = [
            stack.enter_context(send_upload(server, "identify", long_recording, 2**21))
            for _ in range(server.queue_size)
        ]
        wait_until(lambda: len(server.list_uploads()) == server.queue_size)
        response = server.post_file("identify", silence)
        assert (response.status_code, response.headers["retry-after"]) == (429, "5")
        assert all(each.recv(12) == b"HTTP/1.1 408" for each in connections)
        assert not server.list_uploads()
        assert server.post_file("identify", silence).json()["language"] == "zxx"


def test_concurrent_clients_get_their_own_results(server, paths):
    expected = {"spanish": "es", "english": "en", "mandarin": "zh"}
    with ThreadPoolExecutor(len(expected)) as pool:
        responses = pool.map(lambda name: server.post_file("identify", paths[name]), expected)
    assert [response.json()["language"] for response in responses] == [*expected.values()]


def test_scheduler_alternates_jobs_and_skips_canceled_ones():
    scheduler, steps = Scheduler(time_slice_seconds=0), []
    jobs = {name: Job(scheduler) for name in "abc"}
    barrier = threading.Barrier(len(jobs))
    jobs["c"].cancel()

    def run_job(name):
        with jobs[name] as job:
            barrier.wait()
            for _ in range(3):
                job.wait_until_scheduled()
                steps.append(name)
                time.sleep(0.01)

    with ThreadPoolExecutor(len(jobs)) as pool:
        futures = [pool.submit(run_job, name) for name in jobs]
    assert "".join(steps) in ("ababab", "bababa")
    assert isinstance(futures[2].exception(), CancelledError)
