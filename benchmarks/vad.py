"""Endpointing: the fraction of labeled turns that it keeps, and the noise clips that give words."""

import numpy as np
from harness import create_parser, print_header, print_row

import diglot
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.recording import Recording
from diglot.manifests.read import read_manifest
from diglot.utils.time_units import to_frames, to_seconds


def measure_turn_coverage(clips):
    kept_count = speech_count = 0
    for clip in clips:
        recording = Recording(clip.audio)
        chunks = list(detect_speech_chunks(recording))
        is_kept, is_speech = np.zeros((2, to_frames(recording.duration)), bool)
        for chunk in chunks:
            start = to_seconds(samples=chunk.start_sample)
            is_kept[to_frames(start) : to_frames(start + chunk.duration)] = True
        for turn in clip.turns:
            is_speech[to_frames(turn.start) : to_frames(turn.end)] = True
        kept_count += (is_kept & is_speech).sum()
        speech_count += is_speech.sum()
    print_row(f"Speech kept, of {len(clips)} recordings", f"{kept_count / speech_count:.1%}")


def measure_false_alarms(clips):
    model = diglot.load("small")
    for clip in clips:
        if text := model.transcribe(clip.audio).text:
            print_row(clip.audio.stem, text[:60])
    print_row("Clips of noise or music", len(clips))


def main() -> None:
    clips = read_manifest(create_parser(__doc__).parse_args().manifest)
    print_header("Measure", "Result")
    if conversations := [clip for clip in clips if clip.turns]:
        measure_turn_coverage(conversations)
    if noises := [clip for clip in clips if clip.kind in ("noise", "music")]:
        measure_false_alarms(noises)


if __name__ == "__main__":
    main()
