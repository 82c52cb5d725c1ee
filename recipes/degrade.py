"""Write augmented copies of a manifest's clips, as a validation set for tuning."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from diglot.audio.recording import read_waveform
from diglot.manifests.read import read_manifest
from diglot.training.data.augmentation import Augmenter
from diglot.utils.time_units import SAMPLE_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("speech", "noise", "output_directory"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    augmenter = Augmenter(read_manifest(args.noise))
    args.output_directory.mkdir(parents=True, exist_ok=True)
    with (args.output_directory / "clips.jsonl").open("w", encoding="utf-8") as manifest:
        for index, clip in enumerate(read_manifest(args.speech)):
            original = read_waveform(clip.audio)
            augmented = augmenter(original, np.random.default_rng(index))
            wavfile.write(args.output_directory / f"{index}.wav", SAMPLE_RATE, augmented)
            time_scale = len(augmented) / len(original)
            words = [
                asdict(word) | {"start": word.start * time_scale, "end": word.end * time_scale}
                for word in clip.words
            ]
            row = {"audio": f"{index}.wav", "language": "+".join(clip.languages), "words": words}
            print(json.dumps(row | {"text": clip.text}, ensure_ascii=False), file=manifest)


if __name__ == "__main__":
    main()
