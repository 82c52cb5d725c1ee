"""With a warm cache, no process connects to another host or writes a device ID."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from diglot.runtime import TELEMETRY_OPT_OUTS
from diglot.runtime.cache import get_cache_root

# A network namespace with only a loopback interface, so that a regression cannot reach any host.
ISOLATE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
TRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect", "-o", "trace.log"]


@pytest.fixture
def start_traced(transcript, tmp_path):
    """Return a function that starts Python under strace, with an empty home directory."""
    is_installed = all(map(shutil.which, ["strace", "unshare", "ip"]))
    if not is_installed or subprocess.run([*ISOLATE, "true"]).returncode:
        pytest.skip("needs strace, ip and network namespaces")
    (tmp_path / "home").mkdir()
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in TELEMETRY_OPT_OUTS and name != "CI" and not name.startswith("XDG_")
    } | {"HOME": str(tmp_path / "home"), "DIGLOT_CACHE": str(get_cache_root())}

    def start_python(*arguments):
        command = [*ISOLATE, *TRACE, sys.executable, *arguments]
        return subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, encoding="utf-8"
        )

    return start_python


def read_connected_addresses(directory):
    pattern = r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"'
    return set(re.findall(pattern, (directory / "trace.log").read_text()))


def test_transcription_connects_to_nothing(start_traced, paths, tmp_path):
    script = (
        f"import diglot, sys; diglot.load('small').transcribe({paths['mixed']!r});"
        "print({'torch', 'scipy', 'huggingface_hub'} & set(sys.modules))"
    )
    assert start_traced("-c", script).communicate()[0] == "set()\n"
    assert read_connected_addresses(tmp_path) == set()
    assert list((tmp_path / "home").iterdir()) == []


def test_ray_uses_only_loopback_and_survives_a_killed_worker(start_traced, invoke, paths, tmp_path):
    files = ["missing.wav", *(paths[name] for name in ["mandarin", "english"] * 2)]
    arguments = ["transcribe", "-m", "small", "-f", "json", *files]
    expected = invoke(" ".join(arguments), expected_status=1).stdout
    with start_traced("-m", "diglot", *arguments, "--ray", "local") as process:
        first_line = process.stdout.readline()
        time.sleep(0.5)
        children = psutil.Process(process.pid).children(recursive=True)
        workers = [child for child in children if child.name().startswith("ray::MapWorker")]
        workers[0].send_signal(signal.SIGKILL)
        assert first_line + process.stdout.read() == expected
    assert read_connected_addresses(tmp_path) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not (tmp_path / "home/.cache").exists()
