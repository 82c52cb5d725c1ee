"""The compression of turbo's encoder, compared with the original weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits
from transformers import WhisperModel

from diglot.audio.features import compute_log_mel
from diglot.utils.time_units import to_samples
from diglot.whisper.adapter import AdaptedWeights, load_adapter, save_adapter
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.compression import compress_feed_forward
from diglot.whisper.download import download_checkpoint
from diglot.whisper.weights import Weights, load_turbo_plans

LAYER_COUNT = 20  # the last layers are hardly compressed


@pytest.fixture(scope="module")
def turbo_directory():
    return download_checkpoint("openai/whisper-large-v3-turbo")


@pytest.mark.parametrize("name", ["encoder.layers.3.bypass", "decoder.layers.0.fc1"])
def test_built_weights_are_independent_of_the_thread_count(turbo_directory, name):
    tensors, paths = [], [turbo_directory / "model.safetensors"]
    for thread_count in (1, 2):
        with threadpool_limits(thread_count):
            weights = AdaptedWeights(paths, load_turbo_plans(), load_adapter())
            tensors.append(weights[f"{name}.weight"])
    assert np.mean(tensors[0] == tensors[1]) > 0.999


def test_bypass_is_the_sum_of_the_removed_neurons_lines(turbo_directory):
    tensors = Weights([turbo_directory / "model.safetensors"]).read_encoder_layer(3)
    plan = replace(load_turbo_plans()[3], ranks=np.array([1280, 1280]))
    mean, deviation = plan.feed_forward_moments
    standardized = np.random.default_rng(0).standard_normal(1280, np.float32)
    inputs = tensors["fc1.weight"] @ (mean + deviation * standardized)
    lines = plan.mean_activations + plan.slopes * (inputs - tensors["fc1.weight"] @ mean)
    compressed = compress_feed_forward(tensors, plan)
    np.testing.assert_allclose(
        compressed["bypass.weight"] @ standardized + compressed["bypass.bias"],
        tensors["fc2.weight"] @ (lines * ~plan.is_retained),
        atol=1e-3,
    )
    np.testing.assert_allclose(
        compressed["fc1.weight"] @ standardized + compressed["fc1.bias"],
        (inputs + tensors["fc1.bias"])[plan.is_retained],
        atol=1e-3,
    )


def test_compressed_encoder_matches_the_original(turbo_directory, speech):
    waveform = np.pad(speech["english"], (0, to_samples(30) - len(speech["english"])))
    reference = WhisperModel.from_pretrained(
        turbo_directory, encoder_layers=LAYER_COUNT + 1, decoder_layers=0, dtype=torch.float32
    )
    with torch.no_grad():
        mel = torch.tensor(compute_log_mel(waveform, 128))[None]
        expected = reference.encoder(mel, output_hidden_states=True).hidden_states[LAYER_COUNT][0]
    checkpoint = Checkpoint("turbo")
    actual = torch.tensor(checkpoint.encoder(speech["english"], [LAYER_COUNT]).layers)
    assert torch.cosine_similarity(actual, expected[: len(actual)]).mean() > 0.97
    assert (checkpoint.directory / "encoder.weights").stat().st_size < 480e6  # 662e6 uncompressed


def test_saved_adapter_adds_its_product_to_the_named_matrix(turbo_directory, tmp_path):
    up, down = np.random.default_rng(0).standard_normal((2, 4, 1280), np.float32)
    save_adapter({"decoder.layers.0.self_attn.v_proj": (up, down)}, tmp_path / "adapter.npz")
    paths = [turbo_directory / "model.safetensors"]
    adapted = AdaptedWeights(paths, load_turbo_plans(), load_adapter(tmp_path / "adapter.npz"))
    for suffix, expected in (("v_proj.weight", up.T @ down), ("q_proj.weight", 0)):
        name = f"decoder.layers.0.self_attn.{suffix}"
        np.testing.assert_allclose(adapted[name] - Weights(paths)[name], expected, atol=0.2)
