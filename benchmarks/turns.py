"""Cuts the transcribed turns of conversations into clips, and prints the path of their manifest.

A turn is omitted if it is too short or too long, if other speech overlaps it, or if it
reaches the end of the recording, past which its text may continue.
"""

import json

from harness import create_parser
from scipy.io import wavfile

from diglot.audio.recording import read_waveform
from diglot.manifests.read import read_manifest
from diglot.utils.time_units import SAMPLE_RATE, to_samples

MIN_SECONDS, MAX_SECONDS = 1.0, 20.0
MAX_OVERLAP_FRACTION = 0.1
END_SECONDS = 0.2


def is_usable(turn, turns):
    duration = turn.end - turn.start
    others = (other for other in turns if other is not turn)
    overlap = sum(max(min(turn.end, each.end) - max(turn.start, each.start), 0) for each in others)
    is_isolated = overlap <= MAX_OVERLAP_FRACTION * duration
    return turn.text and MIN_SECONDS <= duration <= MAX_SECONDS and is_isolated


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--exclude", action="append", default=[], metavar="CORPUS")
    args = parser.parse_args()
    directory = args.work / "turns"
    directory.mkdir(parents=True, exist_ok=True)
    rows = []
    for clip in read_manifest(args.manifest):
        if clip.corpus in args.exclude:
            continue
        waveform = (read_waveform(clip.audio).clip(-1, 1) * 32767).astype("int16")
        turns = [
            turn
            for turn in clip.turns
            if is_usable(turn, clip.turns) and to_samples(turn.end + END_SECONDS) < len(waveform)
        ]
        for index, turn in enumerate(turns):
            name = f"{clip.audio.stem}-{index:03}.wav"
            samples = waveform[to_samples(turn.start) : to_samples(turn.end)]
            wavfile.write(directory / name, SAMPLE_RATE, samples)
            language = "+".join(clip.languages)
            rows.append(
                {"audio": name, "language": language, "text": turn.text, "corpus": clip.corpus}
            )
    manifest_path = directory / "turns.jsonl"
    manifest_path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    print(manifest_path)


if __name__ == "__main__":
    main()
