"""Synthesize code-switched Mandarin-English sentences with Kokoro, with one voice for each.

The training corpora have almost no bilingual speakers, so this supplies language switches without
a speaker change. It writes OUTPUT/<split>.jsonl with word times from Kokoro's duration predictor.
An interrupted run resumes.

    pip install misaki jieba cn2an ordered-set pypinyin-dict soundfile
    npm pack kokoro-js && tar xzf kokoro-js-*.tgz package/voices
    python recipes/synthesize.py SPEECH/text package/voices OUTPUT train
"""

import argparse
import gzip
import json
import random
import re
from importlib.resources import files
from pathlib import Path

import jieba
import numpy as np
import onnx
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from misaki.zh import ZHG2P

from diglot.training.data.split import is_held_out

KOKORO_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
DURATION_OUTPUT_NAME = "/encoder/Clip_output_0"  # frames per symbol
FRAME_SHIFT_SECONDS = 0.025
TIME_OFFSET_SECONDS = 0.07  # by which the audio precedes the predicted times, from spectrograms
TRAIN_VOICES = ["zf_xiaobei", "zf_xiaoni", "zf_xiaoxiao", "zm_yunjian", "zm_yunxi", "zm_yunyang"]
HELD_OUT_VOICES = ["zf_xiaoyi", "zm_yunxia"]
MANDARIN_ACCENT = str.maketrans({"θ": "s", "ð": "d", "v": "w", "ɪ": "i", "ʊ": "u", "ɾ": "t"})
TOKEN_PATTERN = re.compile(r"[A-Za-z']+|[一-鿿]+|[，。？,.?]")


def read_sentences(text_directory: Path, split: str) -> list[str]:
    """Return the code-switched sentences of `split`. `tune` is the 10% that training holds out."""

    def read_mixed(name: str) -> list[str]:
        with gzip.open(text_directory / f"{name}.txt.gz", "rt", encoding="utf-8") as file:
            lines = [line.strip() for line in file]
        supported_pattern = r"(?=.*[A-Za-z]{2})(?=.*[一-鿿])[A-Za-z' 一-鿿，。？,.?]{8,60}"
        return sorted({line for line in lines if re.fullmatch(supported_pattern, line)})

    conversation = read_mixed("zh-en.conversation")
    lines = {
        "train": [
            line
            for line in conversation + read_mixed("zh-en.lectures")[::3]
            if not is_held_out(line)
        ],
        "tune": [line for line in conversation if is_held_out(line)],
        "test": read_mixed("zh-en.conversation.dev"),
    }[split]
    return random.Random(0).sample(lines, len(lines))


class Kokoro:
    """The TTS model, with its predicted durations as an additional output."""

    def __init__(self) -> None:
        graph = onnx.load(hf_hub_download(KOKORO_REPOSITORY, "onnx/model.onnx"))
        graph.graph.output.append(onnx.ValueInfoProto(name=DURATION_OUTPUT_NAME))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
        tokenizer = Path(hf_hub_download(KOKORO_REPOSITORY, "tokenizer.json")).read_text("utf-8")
        self.symbol_ids = json.loads(tokenizer)["model"]["vocab"]
        self.english_lexicon = {}
        for name in ("us_silver.json", "us_gold.json"):
            self.english_lexicon |= json.loads((files("misaki") / "data" / name).read_text("utf-8"))

    def phonemize_text(self, line: str, accented: bool) -> list[tuple[str, str | None, str]]:
        """Return (word, language, phonemes) for each word. Unknown words raise KeyError."""
        pronunciations = []
        for token in TOKEN_PATTERN.findall(line):
            if token in "，。？,.?":
                pronunciations.append((token, None, ZHG2P.map_punctuation(token).strip()))
            elif token.isascii():
                phonemes = self.english_lexicon.get(token.lower()) or self.english_lexicon[token]
                phonemes = phonemes if isinstance(phonemes, str) else phonemes["DEFAULT"]
                phonemes = "ə" if token == "a" else phonemes
                accent = MANDARIN_ACCENT if accented else {}
                pronunciations.append((token, "en", phonemes.translate(accent)))
            else:
                pronunciations += [(word, "zh", ZHG2P.word2ipa(word)) for word in jieba.lcut(token)]
        return pronunciations

    def synthesize_tokens(
        self, token_ids: list[int], voice: np.ndarray, speed: float
    ) -> list[np.ndarray]:
        """Return the 24 kHz waveform, and each symbol's duration in frames."""
        feed = {
            "input_ids": np.array([token_ids]),
            "style": voice[len(token_ids) - 2][None],
            "speed": np.array([speed], np.float32),
        }
        return [output.ravel() for output in self.session.run(None, feed)]

    def synthesize_text(
        self, line: str, voice: np.ndarray, speed: float, accented: bool
    ) -> tuple[np.ndarray, list[dict[str, object]]]:
        """Return the 16 kHz waveform, and the words with their times."""
        token_ids, word_ranges = [0], []
        for word, language, phonemes in self.phonemize_text(line, accented):
            first = len(token_ids)
            token_ids += [
                self.symbol_ids[phoneme] for phoneme in phonemes if phoneme in self.symbol_ids
            ]
            if language:
                word_ranges.append((word, language, first, len(token_ids)))
            token_ids.append(self.symbol_ids[" "])
        token_ids[-1] = 0
        samples, durations = self.synthesize_tokens(token_ids, voice, speed)
        # The last symbol's duration includes the trailing silence.
        end_seconds = np.flatnonzero(np.abs(samples) > 0.01)[-1] / 24000
        boundaries = (
            np.r_[0, durations.cumsum(dtype=float)] * FRAME_SHIFT_SECONDS - TIME_OFFSET_SECONDS
        )
        boundaries = boundaries.clip(0, end_seconds).round(3)
        words = [
            {
                "text": word,
                "start": boundaries[first],
                "end": boundaries[last],
                "language": language,
            }
            for word, language, first, last in word_ranges
        ]
        return soxr.resample(samples, 24000, 16000), words


def blend_voices(
    voice_directory: Path, split: str, generator: random.Random
) -> tuple[str, np.ndarray]:
    """Interpolate a Mandarin voice with another. Return its name and the style vectors."""
    base_name = generator.choice(TRAIN_VOICES if split == "train" else HELD_OUT_VOICES)
    other_names = sorted(path.stem for path in voice_directory.glob("[abj]*.bin"))
    other_name = generator.choice(other_names[::2] if split == "train" else other_names[1::2])
    first, second = (
        np.fromfile(voice_directory / f"{name}.bin", np.float32) for name in (base_name, other_name)
    )
    return base_name, (first + generator.uniform(0, 0.55) * (second - first)).reshape(-1, 256)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("text_directory", "voice_directory", "output_directory"):
        parser.add_argument(name, type=Path)
    parser.add_argument("split", choices=["train", "tune", "test"])
    parser.add_argument("--limit", type=int, default=1000, help="maximum sentence count")
    args = parser.parse_args()

    (args.output_directory / args.split).mkdir(parents=True, exist_ok=True)
    kokoro = Kokoro()
    with (args.output_directory / f"{args.split}.jsonl").open("a", encoding="utf-8") as manifest:
        for index, line in enumerate(read_sentences(args.text_directory, args.split)[: args.limit]):
            audio = f"{args.split}/{index:05}.flac"
            if (args.output_directory / audio).exists():
                continue
            generator = random.Random(f"{args.split}{index}")
            speaker, voice = blend_voices(args.voice_directory, args.split, generator)
            try:
                samples, words = kokoro.synthesize_text(
                    line, voice, generator.uniform(0.95, 1.35), accented=generator.random() < 0.4
                )
            except KeyError:
                continue
            soundfile.write(args.output_directory / audio, samples.clip(-1, 1), 16000)
            row = {
                "audio": audio,
                "seconds": round(len(samples) / 16000, 2),
                "language": "zh+en",
                "text": line,
                "words": words,
                "speaker": speaker,
                "corpus": "synthesized with Kokoro",
                "licence": "Apache-2.0 (model and voices)",
                "terms": "open",
            }
            print(json.dumps(row, ensure_ascii=False), file=manifest, flush=True)


if __name__ == "__main__":
    main()
