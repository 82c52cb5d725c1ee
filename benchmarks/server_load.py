"""Measure the server's CPU time when half of its clients disconnect.

    python benchmarks/server_load.py MANIFEST --model small

Each round sends the same short clips. `baseline` sends only those of the clients that stay. The
other rounds add as many clients that disconnect, while queued or while their job runs.
"""

import argparse
import asyncio
import socket
import sys
import time
from pathlib import Path

import httpx
import psutil

from diglot.manifests.read import read_manifest

ARRIVAL_INTERVAL_SECONDS = 0.005
POLL_INTERVAL_SECONDS = 0.05
# Clients disconnect once the server has worked this long, whatever else loads the machine.
DISCONNECT_CPU_SECONDS = 0.5


def get_cpu_seconds(process):
    return sum(process.cpu_times()[:2])


async def measure_round(url, process, requests):
    """Send the (clip, disconnects) pairs. Return the received texts and the server's CPU time."""
    start_seconds, idle_thread_count = get_cpu_seconds(process), process.num_threads()
    staying, leaving = [], []
    async with httpx.AsyncClient(base_url=url, timeout=None) as client:
        for clip, disconnects in requests:
            request = client.post("/v1/audio/transcriptions", files={"file": clip})
            (leaving if disconnects else staying).append(asyncio.create_task(request))
            await asyncio.sleep(ARRIVAL_INTERVAL_SECONDS)
        while get_cpu_seconds(process) < start_seconds + DISCONNECT_CPU_SECONDS:
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
        for task in leaving:
            task.cancel()
        responses = await asyncio.gather(*staying)
    # Count any work that outlives its client.
    while process.cpu_percent(interval=1) > 2 or (
        leaving and process.num_threads() > idle_thread_count
    ):
        pass
    texts = [response.raise_for_status().json()["text"] for response in responses]
    return texts, get_cpu_seconds(process) - start_seconds


async def run_rounds(url, process, clips, repeat_count):
    staying, leaving = ([(clip, disconnects) for clip in clips] for disconnects in (False, True))
    rounds = {
        "baseline": staying,
        "while queued": [*staying[:3], *leaving, *staying[3:]],
        "one while running": [*leaving, *staying],
    }
    expected_texts, _ = await measure_round(url, process, staying)  # loads the remaining models
    for name, requests in [*rounds.items()] * repeat_count:
        texts, cpu_seconds = await measure_round(url, process, requests)
        status = "the same texts" if texts == expected_texts else "DIFFERENT TEXTS"
        print(f"{name}: {len(requests)} clients, {cpu_seconds:.2f} CPU s, {status}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    paths = [clip.audio for clip in read_manifest(arguments.manifest)][: arguments.clients // 2]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    options = ["--model", arguments.model, "--threads", arguments.threads, "--port", str(port)]
    with psutil.Popen([sys.executable, "-m", "diglot", "serve", *options]) as process:
        try:
            while not any(each.laddr.port == port for each in process.net_connections()):
                time.sleep(0.2)
            clips = [path.read_bytes() for path in paths]
            asyncio.run(run_rounds(f"http://127.0.0.1:{port}", process, clips, arguments.repeats))
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
