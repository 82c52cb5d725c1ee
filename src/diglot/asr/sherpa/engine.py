"""A loaded sherpa-onnx model, which converts a waveform to text."""

import re
import threading
from pathlib import Path

from diglot.asr.sherpa.catalog import PUBLISHED_MODELS, WAVEFORM_CTC
from diglot.asr.sherpa.files import download_model, find_loader_paths, identify_family
from diglot.errors import ModelError
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.units import UNIT_PATTERN, get_unit_language
from diglot.utils.arrays import FloatArray
from diglot.utils.text_files import read_text
from diglot.utils.time_units import SAMPLE_RATE

# Qwen3-ASR's language prefix, and special tokens such as <|NEUTRAL|>, <sil> and <unk>.
_TAG = re.compile(r"^.*<asr_text>|<[^<>\s]*>|\ufffd")


class SherpaEngine:
    def __init__(self, source: str | Path, thread_count: int) -> None:
        """`source` is a key of `PUBLISHED_MODELS`, or a directory."""
        import sherpa_onnx

        if isinstance(source, str):
            directory, self.family = download_model(source), PUBLISHED_MODELS[source].family
        else:
            directory, self.family = source, identify_family(source)
        if not (paths := find_loader_paths(self.family, directory)):
            raise ModelError(f"the download of {source} in {directory} lacks a file")
        self.languages = {*CODE_SWITCH_LANGUAGES, *self.family.other_languages.split()}
        if self.family is WAVEFORM_CTC:  # many of these models know one script
            units = UNIT_PATTERN.findall(strip_tags(read_text(paths["tokens"])))
            self.languages = set(map(get_unit_language, units))
        load = getattr(sherpa_onnx.OfflineRecognizer, self.family.loader)
        arguments = {name: str(path) for name, path in paths.items()}
        try:
            self._recognizer = load(**arguments, **self.family.settings, num_threads=thread_count)
        except (RuntimeError, ValueError, IndexError) as error:  # pybind11's types for C++ errors
            cause = " ".join(str(error).split())
            raise ModelError(f"sherpa-onnx cannot load {directory}: {cause}") from error
        self._lock = threading.Lock()  # one call uses all of the threads

    def transcribe_waveform(self, waveform: FloatArray) -> str:
        with self._lock:
            stream = self._recognizer.create_stream()
            stream.accept_waveform(SAMPLE_RATE, waveform)
            self._recognizer.decode_stream(stream)
        return strip_tags(stream.result.text)


def strip_tags(text: str) -> str:
    return _TAG.sub(" ", text).strip()
