"""faster-whisper in int8, as a command that prints one JSON line per file.

It runs in its own process, so that its start-up time is counted, as diglot's is.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np

CHECKPOINTS = {"small": "openai/whisper-small", "turbo": "openai/whisper-large-v3-turbo"}
MIXED_PROMPT = "嗯，我觉得这个project的deadline有点tight，so呃we need two weeks，大概十四天吧。"
FAST_OPTIONS = {"language": "zh", "beam_size": 1, "word_timestamps": True}
MODES = {
    "greedy": FAST_OPTIONS,
    "batched": FAST_OPTIONS | {"batch_size": 8},
    # The most accurate setting for each language of the reference, with five beams.
    "zh": {"language": "zh"},
    "en": {"language": "en"},
    "zh+en": {"language": "zh", "initial_prompt": MIXED_PROMPT},
}


def get_model_directory(name: str, work_directory: Path) -> Path:
    """Return checkpoint `name` in CTranslate2's format, converted from the same weights."""
    directory = work_directory / f"ct2-{name}"
    if not directory.exists():
        work_directory.mkdir(parents=True, exist_ok=True)
        # In a subprocess: on Linux, a child inherits the peak memory of this process.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_convert_checkpoint, CHECKPOINTS[name], str(directory)).result()
    return directory


def _convert_checkpoint(checkpoint: str, directory: str) -> None:
    from ctranslate2.converters import TransformersConverter

    files = ["tokenizer.json", "preprocessor_config.json"]
    converter = TransformersConverter(checkpoint, copy_files=files, load_as_float16=True)
    converter.convert(directory, quantization="int8")


def build_command(name: str, mode: str, work_directory: Path) -> list[str]:
    return [sys.executable, __file__, str(get_model_directory(name, work_directory)), mode]


def load_model(directory: Path):
    from faster_whisper import WhisperModel

    thread_count = os.process_cpu_count()
    return WhisperModel(str(directory), "cpu", compute_type="int8", cpu_threads=thread_count)


def read_waveform(path: str) -> np.ndarray:
    """Replace faster-whisper's reader, which fails with the current PyAV."""
    resampler = av.AudioResampler("flt", "mono", 16_000)
    with av.open(path) as container:
        frames = [*container.decode(audio=0), None]
    return np.concatenate(
        [each.to_ndarray()[0] for frame in frames for each in resampler.resample(frame)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("mode", choices=[*MODES, "detect"])
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()
    model = load_model(args.model)
    if args.mode == "batched":
        from faster_whisper import BatchedInferencePipeline

        model = BatchedInferencePipeline(model)
    for path in args.files:
        if args.mode == "detect":
            row = {"language": model.detect_language(read_waveform(path))[0]}
        else:
            segments, _ = model.transcribe(read_waveform(path), **MODES[args.mode])
            row = {"text": " ".join(segment.text for segment in segments)}
        print(json.dumps({"audio": path, **row}), flush=True)


if __name__ == "__main__":
    main()
