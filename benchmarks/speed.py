"""Wall time of whole processes beside faster-whisper's fastest mode. It needs an idle machine."""

from itertools import islice

import numpy as np
import peer
from harness import DIGLOT, create_parser, print_header, print_row, run_process
from scipy.io import wavfile

from diglot.audio.endpointing import read_speech
from diglot.audio.recording import read_waveform
from diglot.evaluation.transcripts import compare_transcripts, summarize_comparisons
from diglot.manifests.read import read_manifest
from diglot.utils.arrays import shuffle_items
from diglot.utils.time_units import SAMPLE_RATE

JOBS = ("identify", "clips-small", "clips-turbo", "long-small", "long-turbo", "segment")
FAST_MODELS = {"turbo": ["turbo-fast"]}  # timed against the same run of the peer
CLIP_COUNTS = {"identify": 30, "small": 20, "turbo": 10}
PEER_MODES = {"identify": ["detect"], "clips": ["greedy"], "long": ["greedy", "batched"]}
MIN_CLIP_SECONDS, MAX_CLIP_SECONDS = 3, 10
LONG_SECONDS = 300


def write_dense_speech(clips, path):
    """Write `LONG_SECONDS` of `clips` without their pauses to `path`, and return the reference."""
    waveforms, texts = [], []
    for clip in clips:
        if sum(map(len, waveforms)) < LONG_SECONDS * SAMPLE_RATE:
            waveforms.append(read_speech(clip.audio))
            texts.append(clip.text)
    wavfile.write(path, SAMPLE_RATE, np.concatenate(waveforms))
    return " ".join(texts)


def is_short(clip):
    return MIN_CLIP_SECONDS <= len(read_waveform(clip.audio)) / SAMPLE_RATE <= MAX_CLIP_SECONDS


def compute_mer(references, run):
    hypotheses = [row["text"] for row in run.rows]
    comparisons = list(map(compare_transcripts, references, hypotheses, strict=True))
    return summarize_comparisons(comparisons)["mer"].value


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--rounds", type=int, default=2, help="each system's minimum is reported")
    parser.add_argument("--long-modes", nargs="+", default=PEER_MODES["long"], help="of the peer")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    clips = shuffle_items(read_manifest(args.manifest), np.random.default_rng(0))
    mandarin_clips = [clip for clip in clips if clip.languages == ("zh",) and clip.text]
    long_path = args.work / "dense.wav"
    long_reference = write_dense_speech(mandarin_clips, long_path)

    print_header("Job", "diglot (s)", "Peer (s)", "Ratio", "MER", "Peer's MER", "Peak MB")
    for job in args.jobs:
        kind, _, model = job.partition("-")
        paths, references = [long_path], [long_reference]
        if kind in ("identify", "clips"):
            short_clips = filter(is_short, mandarin_clips if model else clips)
            selected = list(islice(short_clips, CLIP_COUNTS[model or kind]))
            paths, references = [clip.audio for clip in selected], [clip.text for clip in selected]
        modes = args.long_modes if kind == "long" else PEER_MODES.get(kind, [])
        models = [model, *FAST_MODELS.get(model, [])]
        commands = [
            [*DIGLOT, *(["transcribe", "-m", each] if each else [kind]), "-f", "json"]
            for each in models
        ]
        commands += [peer.build_command(model or "small", mode, args.work) for mode in modes]
        for command in commands[:1] + commands[len(models) :][:1]:
            run_process(command, [mandarin_clips[0].audio])  # warms the model and page caches
        rounds = [[run_process(each, paths) for each in commands] for _ in range(args.rounds)]
        runs = [min(each, key=lambda run: run.seconds) for each in zip(*rounds, strict=True)]
        peer_run = min(runs[len(models) :], key=lambda run: run.seconds, default=None)
        for name, run in zip(models, runs, strict=False):
            cells = [""] * 4
            if peer_run:
                cells[:2] = f"{peer_run.seconds:.1f}", f"{peer_run.seconds / run.seconds:.1f}"
            if model:
                cells[2:] = (compute_mer(references, each) for each in (run, peer_run))
            label = f"{kind} {name}, {len(paths)}"
            print_row(label, f"{run.seconds:.1f}", *cells, f"{run.megabytes:.0f}")


if __name__ == "__main__":
    main()
