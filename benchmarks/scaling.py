"""Start-up time, and time and memory against the length of a recording."""

import subprocess
import time
import wave
from itertools import cycle

import numpy as np
from harness import DIGLOT, create_parser, print_header, print_row, run_process

from diglot.audio.endpointing import read_speech
from diglot.manifests.read import read_manifest
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.utils.arrays import shuffle_items
from diglot.utils.time_units import SAMPLE_RATE, to_samples

TRANSCRIBE_COMMAND = [*DIGLOT, "transcribe", "--model", "small"]
LENGTHS = [(6, 0), (60, 0), (30, 50), (300, 50)]  # minutes, and seconds of silence after each clip


def measure_first_line_latency(*command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - start
        process.stdout.read()
    return seconds


def measure_startup(clips, work_directory):
    for name, command in {
        "--help": [*DIGLOT, "--help"],
        "First word": [*TRANSCRIBE_COMMAND, clips[0].audio],
    }.items():
        print_row(
            name, f"{np.median([measure_first_line_latency(*command) for _ in range(7)]):.2f} s"
        )


def measure_length_scaling(clips, work_directory):
    for minutes, pause_seconds in LENGTHS:
        with wave.open(str(path := work_directory / "long.wav"), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            for clip in cycle(clips):
                if file.tell() >= to_samples(60 * minutes):
                    break
                samples = np.pad(read_speech(clip.audio), (0, to_samples(pause_seconds)))
                file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        _, seconds, megabytes = run_process([*TRANSCRIBE_COMMAND, "-f", "json"], [path])
        path.unlink()
        print_row(
            f"{minutes} min, pauses of {pause_seconds} s", f"{seconds:.0f} s, {megabytes:.0f} MB"
        )


def main() -> None:
    # `peak` is last, because on Linux child processes inherit the parent's peak RSS.
    tests = {"start": measure_startup, "length": measure_length_scaling}
    parser = create_parser(__doc__)
    parser.add_argument("--tests", nargs="+", choices=tests, default=list(tests))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    clips = [
        clip
        for clip in read_manifest(args.manifest)
        if set(clip.languages) <= set(CODE_SWITCH_LANGUAGES)
    ]
    clips = shuffle_items(clips, np.random.default_rng(0))
    print_header("Measure", "Result")
    for name in args.tests:
        tests[name](clips, args.work)


if __name__ == "__main__":
    main()
