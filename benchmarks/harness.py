"""Shared benchmark code: argument parsing, timed subprocesses and Markdown tables."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from diglot.runtime.cache import get_cache_root

DIGLOT = [sys.executable, "-m", "diglot"]


class Run(NamedTuple):
    rows: list[dict]
    seconds: float
    megabytes: float  # peak resident memory


def create_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("manifest", type=Path)
    parser.add_argument(
        "--work",
        type=Path,
        default=get_cache_root() / "benchmarks",
        help="for generated files",
    )
    return parser


def run_process(command: Sequence[object], files: Iterable[object]) -> Run:
    """Time a whole process that prints JSON Lines."""
    start = time.perf_counter()
    with subprocess.Popen(
        [*map(str, command), *map(str, files)], stdout=subprocess.PIPE
    ) as process:
        rows = [json.loads(line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Run(rows, time.perf_counter() - start, usage.ru_maxrss / 1024)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
