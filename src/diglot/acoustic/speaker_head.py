"""The built-in speaker embedding: a linear projection of the first layers of the encoder."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from diglot.acoustic.bundle import PACKAGED_DIRECTORY, ModelBundle
from diglot.acoustic.emissions import BACKBONE
from diglot.audio.waveform import normalize_rms
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.arrays import FloatArray
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.truncated_encoder import TruncatedEncoder

SPEAKER_HEAD_FILENAME = "speaker-head.safetensors"
SPEAKER_LAYER_COUNT = 2


class SpeakerFeatureExtractor:
    def __init__(self, runtime: RuntimeConfig) -> None:
        self._encoder = TruncatedEncoder(Checkpoint(BACKBONE, runtime), SPEAKER_LAYER_COUNT)

    def extract_features(self, waveform: FloatArray) -> FloatArray:
        """Return [frame_count, feature_count]: the layers concatenated, each at unit RMS."""
        layers = self._encoder.encode_waveform(normalize_rms(waveform))
        layers /= np.sqrt(np.square(layers).mean(axis=-1, keepdims=True))
        return layers.reshape(len(layers), -1)


class SpeakerHead:
    """Uses the packaged weights if `bundle_directory` has none, as with earlier releases."""

    def __init__(self, bundle_directory: Path, runtime: RuntimeConfig) -> None:
        has_head = (bundle_directory / SPEAKER_HEAD_FILENAME).exists()
        bundle = ModelBundle(bundle_directory if has_head else PACKAGED_DIRECTORY)
        self._mean, self._projection = bundle.read_file(SPEAKER_HEAD_FILENAME, _load_weights)
        self._extractor = SpeakerFeatureExtractor(runtime)

    def embed_waveform(self, waveform: FloatArray) -> FloatArray:
        features = self._extractor.extract_features(waveform).mean(axis=0)
        embedding: FloatArray = (features - self._mean) @ self._projection
        return embedding


def _load_weights(path: Path) -> tuple[FloatArray, FloatArray]:
    tensors = load_file(path)
    return tensors["mean"], tensors["projection"].astype(np.float32)
