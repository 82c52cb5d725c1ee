"""The feature extractor and ONNX graphs, compared with transformers on the same weights."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration

import diglot
from diglot.audio.features import compute_log_mel
from diglot.errors import ModelError
from diglot.runtime.cache import get_cache_root
from diglot.utils.storage import build_directory_once
from diglot.utils.time_units import to_samples
from diglot.whisper import build
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.decoder import BeamDecoder
from diglot.whisper.download import download_checkpoint
from diglot.whisper.precision import Float16GraphBuilder


@pytest.fixture(scope="module")
def tiny():
    return Checkpoint("tiny")


@pytest.fixture(scope="module")
def reference_model():
    return WhisperForConditionalGeneration.from_pretrained(
        download_checkpoint("openai/whisper-tiny")
    ).eval()


@pytest.fixture(scope="module")
def padded_waveform(speech):
    return np.pad(speech["english"], (0, to_samples(30) - len(speech["english"])))


@pytest.fixture(scope="module")
def states(reference_model, padded_waveform):
    with torch.no_grad():
        return reference_model.model.encoder(
            torch.tensor(compute_log_mel(padded_waveform, 80))[None]
        ).last_hidden_state


@pytest.mark.parametrize("band_count", [80, 128])
def test_log_mel_matches_reference(padded_waveform, band_count):
    extractor = WhisperFeatureExtractor(feature_size=band_count)
    expected = extractor(padded_waveform, sampling_rate=16000).input_features[0]
    np.testing.assert_allclose(compute_log_mel(padded_waveform, band_count), expected, atol=2e-3)


def test_encoder_matches_within_int8_error(tiny, padded_waveform, states):
    actual = tiny.encoder.encode_padded(padded_waveform).states
    cosines = torch.cosine_similarity(torch.tensor(actual), states[0])
    assert cosines.mean() > 0.99


def test_cached_beams_match_the_reference_decoder(tiny, reference_model, states):
    prompt = tiny.tokenizer.build_prompt("en")
    correct_ids = tiny.tokenizer.encode(" The library on the corner")
    incorrect_ids = tiny.tokenizer.encode(" A dog in a big house")[: len(correct_ids)]
    output = replace(
        tiny.encoder.encode_padded(np.zeros(320, np.float32)), states=states[0].numpy()
    )
    beam_decoder = BeamDecoder(tiny.decoder, tiny.decoder.get_cross_attention(output), prompt)
    beam_decoder.score_prompt()
    beam_decoder.score_tokens([correct_ids[0], incorrect_ids[0]], [0, 0])
    sequences = [correct_ids, incorrect_ids]
    for step in range(1, len(correct_ids)):
        sequences.reverse()  # the beams swap indices at every step
        log_probs = beam_decoder.score_tokens([token_ids[step] for token_ids in sequences], [1, 0])
    with torch.no_grad():
        inputs = torch.tensor([prompt + token_ids for token_ids in sequences])
        logits = reference_model(
            encoder_outputs=(states.expand(2, -1, -1),), decoder_input_ids=inputs
        )
    expected = logits.logits[:, -1].softmax(1).numpy()
    assert np.abs(np.exp(log_probs) - expected).max() < 0.1
    assert log_probs[sequences.index(correct_ids)].argmax() == tiny.tokenizer.encode(" will")[0]


def test_cache_compaction_preserves_the_log_probabilities(tiny, speech, monkeypatch):
    cross_attention = tiny.decoder.get_cross_attention(tiny.encoder(speech["english"]))
    token_ids = tiny.tokenizer.encode(" The library on the corner will open again")

    def decode_with_pruned_beams(max_stale_entries):
        monkeypatch.setattr("diglot.whisper.decoder.MAX_STALE_CACHE_ENTRIES", max_stale_entries)
        beam_decoder = BeamDecoder(tiny.decoder, cross_attention, tiny.tokenizer.build_prompt("en"))
        beam_decoder.score_prompt()
        for step, token_id in enumerate(token_ids):  # only the middle beam survives each step
            log_probs = beam_decoder.score_tokens([100, token_id, 200], [min(step, 1)] * 3)
        return np.exp(log_probs), beam_decoder._cache[0].shape[2]

    expected, full_length = decode_with_pruned_beams(max_stale_entries=1000)
    actual, compacted_length = decode_with_pruned_beams(max_stale_entries=3)
    assert compacted_length <= full_length - 2 * (len(token_ids) - 2)
    np.testing.assert_allclose(actual[1], expected[1], atol=0.02)


def test_float16_graphs_match_reference(
    tiny, reference_model, padded_waveform, states, tmp_path, monkeypatch
):
    """The float16 graphs target CUDA, and run here on the CPU provider."""
    monkeypatch.setenv("DIGLOT_CACHE", str(tmp_path))
    monkeypatch.setitem(build.BUILDERS, "cpu", Float16GraphBuilder)
    checkpoint = Checkpoint("tiny")
    token_ids = checkpoint.tokenizer.build_prompt("en") + checkpoint.tokenizer.encode(
        " The library on the"
    )
    output = checkpoint.encoder.encode_padded(padded_waveform)
    with torch.no_grad():
        logits = reference_model(
            encoder_outputs=(states,), decoder_input_ids=torch.tensor([token_ids])
        ).logits
    probabilities = np.exp(
        BeamDecoder(
            checkpoint.decoder, checkpoint.decoder.get_cross_attention(output), token_ids
        ).score_prompt()[0]
    )
    np.testing.assert_allclose(probabilities, logits[0, -1].softmax(0), atol=0.01)


def test_cuda_is_rejected_without_a_provider():
    with pytest.raises(ModelError, match="NVIDIA GPU"):
        diglot.load(device="cuda")


def test_encoder_runs_without_padding(tiny, speech):
    assert len(tiny.encoder(speech["english"][:32000]).states) == 160  # 2 s, 0.2 s and the sinks


def test_listener_features_match_the_reference_without_padding(tiny, reference_model, speech):
    """Stored prototypes depend on these features: the speech and 1 s of silence, with no cache."""
    waveform, reference = speech["english"][:32000], reference_model.model.encoder
    mel = torch.tensor(compute_log_mel(np.pad(waveform, (0, 16000)), 80))[None]
    with torch.no_grad():
        frames = torch.nn.functional.gelu(reference.conv1(mel))
        frames = torch.nn.functional.gelu(reference.conv2(frames)).transpose(1, 2)
        hidden = frames + reference.embed_positions.weight[:150]
        for layer in reference.layers:
            hidden = layer(hidden, None)
    output = tiny.encoder.encode_features(waveform, [4])
    assert torch.cosine_similarity(torch.tensor(output.layers), hidden[0, :100]).mean() > 0.99
    assert np.exp(output.bias).sum() == pytest.approx(1500, abs=16)


def test_checkpoint_directory_matches_its_hub_name(tiny, speech, tmp_path, monkeypatch):
    expected = tiny.encoder(speech["english"]).states
    monkeypatch.setenv("DIGLOT_CACHE", str(tmp_path))
    actual = (
        Checkpoint(download_checkpoint("openai/whisper-tiny")).encoder(speech["english"]).states
    )
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("corruption", ["truncated", "overwritten", "deleted"])
def test_corrupt_cache_is_rebuilt(tiny, speech, tmp_path, monkeypatch, corruption):
    expected = tiny.encoder(speech["english"]).states
    copy = shutil.copytree(tiny.directory, tmp_path / tiny.directory.relative_to(get_cache_root()))
    weights = copy / "encoder.weights"
    size = weights.stat().st_size
    weights.write_bytes(bytes(size // 2 if corruption == "truncated" else size))
    if corruption == "deleted":
        weights.unlink()
    monkeypatch.setenv("DIGLOT_CACHE", str(tmp_path))
    np.testing.assert_array_equal(Checkpoint("tiny").encoder(speech["english"]).states, expected)


def test_directory_without_a_checkpoint_is_rejected(tmp_path):
    with pytest.raises(ModelError, match="not a Whisper checkpoint"):
        Checkpoint(tmp_path).load_components()


def test_directory_build_is_atomic_and_runs_once(tmp_path):
    def raise_during_build(directory):
        (directory / "partial").touch()
        raise OSError

    with pytest.raises(OSError):
        build_directory_once(tmp_path / "model", raise_during_build)
    assert not (tmp_path / "model").exists()
    builds = []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: build_directory_once(tmp_path / "model", builds.append), range(8)))
    assert len(builds) == 1


def test_tokenizer_matches_reference(tiny):
    text = " Well, it's 2019: 我们的 thirty-five個 people。  ありがとう 안녕 señor"
    reference_tokenizer = AutoTokenizer.from_pretrained(download_checkpoint("openai/whisper-tiny"))
    token_ids = tiny.tokenizer.encode(text)
    assert token_ids == reference_tokenizer.encode(text, add_special_tokens=False)
    assert b"".join(tiny.tokenizer.token_bytes[token_id] for token_id in token_ids).decode() == text
    assert tiny.tokenizer.languages["zh"] == reference_tokenizer.convert_tokens_to_ids("<|zh|>")
