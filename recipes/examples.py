"""Synthesize the README's example and the test clips, with the dependencies of synthesize.py.

python recipes/examples.py package/voices
"""

import json
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from synthesize import Kokoro

ROOT = Path(__file__).parent.parent
# These voices are not in the training data.
CLIPS = {
    "examples/mixed.flac": (
        "zf_xiaoyi",
        "我们明天下午有一个meeting，你可以先把presentation发给我吗？Thank you very much.",
    ),
    "tests/data/mandarin.flac": ("zm_yunxia", "今天天气很好，我们班有三十五个人一起去公园散步。"),
    "tests/data/english.flac": (
        "af_heart",
        "The library on the corner will open again in twenty five days, after the summer holiday.",
    ),
}
# "Buenos días, mañana vamos a visitar a mi abuela, que vive en un pueblo pequeño cerca del mar."
SPANISH_PHONEMES = "bwˈenos ðˈias, maɲˈana βˈamos a βisitˈaɾ a mi aβwˈela, ke βˈiβe en un pwˈeβlo pekˈeɲo θˈeɾka ðel mˈaɾ."  # noqa: E501


def main() -> None:
    kokoro = Kokoro()

    def read_voice(name: str) -> np.ndarray:
        return np.fromfile(Path(sys.argv[1], f"{name}.bin"), np.float32).reshape(-1, 256)

    with (ROOT / "tests/data/clips.jsonl").open("w", encoding="utf-8") as manifest:
        for path, (speaker, text) in CLIPS.items():
            samples, words = kokoro.synthesize_text(
                text, read_voice(speaker), speed=1.05, accented=False
            )
            soundfile.write(ROOT / path, samples, 16000)
            language = "+".join(dict.fromkeys(word["language"] for word in words))
            row = {"audio": f"../../{path}", "language": language, "text": text, "words": words}
            print(json.dumps(row, ensure_ascii=False), file=manifest)
    token_ids = [0, *(kokoro.symbol_ids[phoneme] for phoneme in SPANISH_PHONEMES), 0]
    samples, _ = kokoro.synthesize_tokens(token_ids, read_voice("ef_dora"), speed=1.0)
    soundfile.write(ROOT / "tests/data/spanish.flac", soxr.resample(samples, 24000, 16000), 16000)


if __name__ == "__main__":
    main()
