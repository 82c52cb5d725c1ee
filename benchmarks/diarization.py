"""Measure diarization error on a manifest with `turns`, with the speaker count unknown.

Each system is `campplus`, `builtin`, an ONNX file, or `senko` if that package is installed.
Channels are downmixed. diglot's CPU time excludes endpointing, which recognition needs anyway.
With --join, each speaker's clips are concatenated into one recording, which has one speaker.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from harness import create_parser, print_header, print_row

from diglot.acoustic.bundle import PACKAGED_DIRECTORY
from diglot.annotation.results import Turn
from diglot.audio.endpointing import SpeechChunk, detect_speech_chunks
from diglot.audio.recording import read_waveform
from diglot.diarization.diarizer import Diarizer
from diglot.diarization.embedders import load_embedder
from diglot.evaluation.diarization import compare_turns, summarize_diarization
from diglot.evaluation.rates import pool_rate
from diglot.manifests.clip import Clip
from diglot.manifests.read import read_manifest
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.time_units import SAMPLE_RATE, to_samples

JOIN_PAUSE_SAMPLES = to_samples(0.3)


class EndpointedAudio(NamedTuple):
    waveform: np.ndarray
    chunks: list[SpeechChunk]


def detect_endpoints(waveform: np.ndarray) -> EndpointedAudio:
    return EndpointedAudio(waveform, list(detect_speech_chunks([waveform])))


def load_system(name: str) -> Callable[[EndpointedAudio], list[Turn]]:
    if name == "senko":
        import senko

        peer = senko.Diarizer(device="cpu", warmup=False)

        def run_senko(audio: EndpointedAudio) -> list[Turn]:
            result = peer.diarize_samples(audio.waveform.clip(-1, 1)) or {"merged_segments": []}
            return [
                Turn(float(segment["start"]), float(segment["end"]), segment["speaker"])
                for segment in result["merged_segments"]
            ]

        return run_senko
    embedder = load_embedder(name, PACKAGED_DIRECTORY, RuntimeConfig(threads=1))

    def run_diglot(audio: EndpointedAudio) -> list[Turn]:
        diarizer = Diarizer(embedder)
        for chunk in audio.chunks:
            diarizer.assign_speakers(chunk)
        return diarizer.get_turns()

    return run_diglot


def count_speakers(turns: Sequence[Turn]) -> int:
    return len({turn.speaker for turn in turns})


def measure_conversations(system_names: Sequence[str], clips: Sequence[Clip]) -> None:
    recordings = [detect_endpoints(read_waveform(clip.get_audio())) for clip in clips]
    minutes = sum(len(audio.waveform) for audio in recordings) / SAMPLE_RATE / 60
    columns = "Missed + confusion", "Missed", "Confusion", "False alarm", "DER"
    print_header("System", *columns, "Correct speaker count", "CPU seconds per minute")
    for name in system_names:
        diarize, start = load_system(name), time.process_time()
        pairs = [
            (clip.turns, diarize(audio)) for clip, audio in zip(clips, recordings, strict=True)
        ]
        cpu_seconds = time.process_time() - start
        errors = [compare_turns(*pair) for pair in pairs]
        rates = summarize_diarization(errors)
        correct_count = sum(count_speakers(left) == count_speakers(right) for left, right in pairs)
        print_row(
            name,
            pool_rate([(error.missed + error.confusion, error.speech) for error in errors]),
            *(f"{rates[key].value:.1f}" for key in ("missed", "confusion", "false_alarm")),
            rates["der"],
            f"{correct_count} of {len(clips)}",
            f"{cpu_seconds / minutes:.2f}",
        )


def measure_joined_clips(system_names: Sequence[str], clips: Sequence[Clip]) -> None:
    waveforms = defaultdict(list)
    for clip in clips:
        waveform = read_waveform(clip.get_audio())
        waveforms[clip.speaker].append(np.pad(waveform, (0, JOIN_PAUSE_SAMPLES)))
    recordings = [
        detect_endpoints(np.concatenate(each)) for each in waveforms.values() if len(each) > 1
    ]
    print_header("System", "Recordings with one speaker found")
    for name in system_names:
        counts = [*map(count_speakers, map(load_system(name), recordings))]
        print_row(name, f"{counts.count(1)} of {len(counts)}")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("systems", nargs="+")
    parser.add_argument("--join", metavar="CORPUS", help="join the clips of this corpus")
    args = parser.parse_args()
    clips = read_manifest(args.manifest)
    if args.join:
        measure_joined_clips(args.systems, [clip for clip in clips if clip.corpus == args.join])
    else:
        measure_conversations(args.systems, clips)


if __name__ == "__main__":
    main()
