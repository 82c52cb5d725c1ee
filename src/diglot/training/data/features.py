"""The input features of the frame heads: encoder layers, standardized and quantized to int8."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from diglot.acoustic.emissions import ENCODER_LAYERS
from diglot.manifests.clip import Clip
from diglot.training.data.augmentation import Random
from diglot.training.data.feature_cache import Arrays, cache_examples
from diglot.training.data.utterances import LabeledUtterance
from diglot.utils.arrays import FloatArray
from diglot.whisper.encoder import Encoder

QUANTIZATION_STEPS = 25  # int8 steps per standard deviation
MAX_STATISTICS_CLIPS = 40


class FeatureStatistics(NamedTuple):
    """Robust estimates for each feature of the encoder layers."""

    mean: FloatArray
    std: FloatArray


def estimate_statistics(layers: FloatArray) -> FeatureStatistics:
    """Use percentiles, because a few frames have outlier activations."""
    low, median, high = np.percentile(layers, [7, 50, 93], axis=0).astype(np.float32)
    return FeatureStatistics(median, (high - low) / 3)


def quantize_features(layers: FloatArray, statistics: FeatureStatistics) -> NDArray[np.int8]:
    scaled = (layers - statistics.mean) * (QUANTIZATION_STEPS / statistics.std)
    return np.rint(scaled).clip(-127, 127).astype(np.int8)


def compute_feature_statistics(
    encoder: Encoder, cache_directory: Path, clips: Sequence[Clip]
) -> FeatureStatistics:
    def build_statistics(subset: Sequence[Clip], _: Random) -> Arrays:
        waveforms = (LabeledUtterance.read(clip).samples for clip in subset)
        layers = np.concatenate(
            [encoder.encode_features(waveform, ENCODER_LAYERS).layers for waveform in waveforms]
        )
        return estimate_statistics(layers)._asdict()

    subset = clips[:: len(clips) // MAX_STATISTICS_CLIPS + 1]
    (path,) = cache_examples(cache_directory / "statistics", [subset], build_statistics, seed=0)
    return FeatureStatistics(**load_file(path))


def encode_example(
    utterance: LabeledUtterance, encoder: Encoder, statistics: FeatureStatistics
) -> Arrays:
    """Return the int8 `features` of `utterance`, with its frame `labels` and `phones`."""
    layers = encoder.encode_features(utterance.samples, ENCODER_LAYERS).layers
    return {
        "features": quantize_features(layers, statistics),
        "labels": utterance.labels.astype(np.int8),
        "phones": np.array(utterance.phones, np.int8),
    }
