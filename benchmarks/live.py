"""Live transcription: latency, MER against the same audio offline, and memory over an hour."""

import argparse
import subprocess
import time
from itertools import batched, cycle

import numpy as np
import psutil
from harness import DIGLOT, create_parser, print_header, print_row

import diglot
from diglot.audio.recording import read_waveform
from diglot.evaluation.rates import compare_rates, pool_rate
from diglot.evaluation.transcripts import collect_ratios, compare_transcripts
from diglot.manifests.read import read_manifest
from diglot.utils.time_units import SAMPLE_RATE, to_samples

BLOCK_SECONDS = 0.1
CLIPS_PER_RECORDING = 5
PAUSE_SECONDS = 1.0


def build_recordings(clips, max_seconds):
    """Yield (waveform, reference): each conversation, or groups of clips joined with pauses."""
    for clip in clips:
        turns = [turn for turn in clip.turns if turn.text and turn.end <= max_seconds]
        if turns:
            end_sample = to_samples(max(turn.end for turn in turns))
            yield read_waveform(clip.audio)[:end_sample], " ".join(turn.text for turn in turns)
    short_clips = [clip for clip in clips if clip.text and not clip.turns]
    for group in batched(short_clips, CLIPS_PER_RECORDING, strict=False):
        waveforms = [read_waveform(clip.get_audio()) for clip in group]
        padded = [np.pad(waveform, (0, to_samples(PAUSE_SECONDS))) for waveform in waveforms]
        yield np.concatenate(padded), " ".join(clip.text for clip in group)


def simulate_session(session, waveform):
    """Return the transcript, final latencies and partial count, with audio arriving in real time.

    The clock advances by the time spent decoding, and skips the time spent waiting for audio.
    """
    clock, position, latencies, partial_count = 0.0, 0, [], 0
    while position < len(waveform):
        clock = max(clock, position / SAMPLE_RATE + BLOCK_SECONDS)
        start_time, end = time.perf_counter(), to_samples(clock)
        events, position = session.accept_waveform(waveform[position:end]), end
        events += session.flush() if position >= len(waveform) else []
        clock += time.perf_counter() - start_time
        final_ends = [event.end for event in events if event.type == "final"]
        latencies += [clock - end for end in final_ends[-1:]]
        partial_count += len(events) - len(final_ends)
    return session.finish(), latencies, partial_count


def measure_accuracy(clips, args):
    model = diglot.load(args.model, threads=args.threads)
    live, offline, latencies, partial_count, seconds = [], [], [], 0, 0.0
    for waveform, reference in build_recordings(clips, args.max_seconds):
        transcript = model.transcribe((waveform, SAMPLE_RATE), languages=args.languages)
        offline.append(compare_transcripts(reference, transcript))
        session = model.start_session(languages=args.languages)
        transcript, session_latencies, count = simulate_session(session, waveform)
        live.append(compare_transcripts(reference, transcript))
        latencies += session_latencies
        partial_count, seconds = partial_count + count, seconds + transcript.duration
    offline_ratios, live_ratios = (collect_ratios(each)["mer"] for each in (offline, live))
    median, high = np.percentile(latencies, [50, 90])
    print_row("Audio", f"{seconds:.0f} s, {pool_rate(live_ratios).count} tokens")
    print_row("Events", f"{len(latencies)} final, {partial_count} partial")
    print_row("Latency, median and 90th percentile", f"{median:.2f} s, {high:.2f} s")
    print_row("MER offline", pool_rate(offline_ratios))
    print_row("MER live", pool_rate(live_ratios))
    print_row("Live minus offline", compare_rates(offline_ratios, live_ratios))


def measure_memory(clips, args):
    """Pipe an hour to `diglot stream`, and report its RSS every ten minutes of audio."""
    options = ["--model", args.model, "--threads", args.threads, "--sample-rate", SAMPLE_RATE]
    command = [*DIGLOT, "stream", *map(str, options)]
    generator, waveforms = np.random.default_rng(0), cycle(read_waveform(c.audio) for c in clips)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for minutes in range(10, 61, 10):
            sample_count = 0
            while sample_count < to_samples(600):
                waveform = np.pad(next(waveforms), (0, to_samples(args.pause_seconds)))
                samples = waveform.clip(-0.99, 0.99) * 32767 + generator.normal(0, 8, len(waveform))
                process.stdin.write(samples.astype("<i2").tobytes())
                sample_count += len(samples)
            megabytes = psutil.Process(process.pid).memory_info().rss / 2**20
            print_row(f"RSS after {minutes} min", f"{megabytes:.0f} MB")


def parse_arguments(tests) -> argparse.Namespace:
    parser = create_parser(__doc__)
    parser.add_argument("--tests", nargs="+", choices=tests, default=list(tests))
    parser.add_argument("--model", default="small")
    parser.add_argument("--languages")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--max-seconds", type=float, default=300, help="of each conversation")
    parser.add_argument("--pause-seconds", type=float, default=1, help="in the memory test")
    return parser.parse_args()


def main() -> None:
    tests = {"accuracy": measure_accuracy, "memory": measure_memory}
    args = parse_arguments(tests)
    print_header("Measure", "Result")
    for name in args.tests:
        tests[name](read_manifest(args.manifest), args)


if __name__ == "__main__":
    main()
