"""Turbo, whose own heads replace small's on Mandarin and English."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

import diglot
from diglot.acoustic.model import AcousticModel
from diglot.acoustic.shared_model import SharedEncoderModel
from diglot.audio.endpointing import SpeechChunk
from diglot.audio.waveform import normalize_rms
from diglot.evaluation.transcripts import compare_transcripts, summarize_comparisons
from diglot.lid.gated_segmenter import GatedSegmenter
from diglot.utils.time_units import to_samples
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.download import download_checkpoint
from diglot.whisper.identity import WEIGHT_NAMES
from diglot.whisper.weights import Weights


@pytest.fixture(scope="module")
def turbo():
    return diglot.load()


def assert_matches_clip(transcript, clip):
    comparison = compare_transcripts(clip.text, transcript, clip.words)
    assert summarize_comparisons([comparison])["mer"].value < 10
    assert comparison.matched_timed_switches == len(transcript.switches) == 5


def test_default_model_transcribes_mixed_speech(turbo, clips):
    assert_matches_clip(turbo.transcribe(clips["mixed"].audio), clips["mixed"])


def test_half_rate_encoder_transcribes_mixed_speech(clips):
    assert_matches_clip(diglot.load("turbo-fast").transcribe(clips["mixed"].audio), clips["mixed"])


def test_mandarin_needs_no_second_encoder(turbo, paths, monkeypatch):
    monkeypatch.delattr(AcousticModel, "encode_waveform")
    assert turbo.transcribe(paths["mandarin"], languages="zh,en").language == "zh"


def test_third_language_after_mandarin_reaches_the_classifier(turbo, speech):
    parts = [normalize_rms(speech["mandarin"]), np.zeros(48000), normalize_rms(speech["spanish"])]
    transcript = turbo.transcribe((np.concatenate(parts), 16000))
    assert list(dict.fromkeys(word.language for word in transcript.words)) == ["zh", "es"]


def test_speech_with_few_phones_is_encoded_between_its_pauses(turbo, speech):
    phrase = np.pad(speech["mandarin"][to_samples(2.4) : to_samples(3.04)], (0, to_samples(0.4)))
    chunk = SpeechChunk(0, normalize_rms(np.tile(phrase, 3)))
    model = SharedEncoderModel.from_turbo(Checkpoint("turbo"))
    segmenter = GatedSegmenter(turbo.identifier, None, model)
    emissions = model.encode_waveform(chunk.waveform).emissions
    assert not segmenter._separate_syllables(chunk, emissions)
    blank = replace(emissions, phone_log_probs=np.zeros_like(emissions.phone_log_probs))
    starts = [each.get_frame_time(0) for each in segmenter._separate_syllables(chunk, blank)]
    assert starts == pytest.approx([0, 0.84, 1.88], abs=0.1)


def test_slow_speech_is_not_split(turbo, speech):
    waveform = normalize_rms(np.tile(np.pad(speech["english"], 8000), 2))
    model = SharedEncoderModel.from_turbo(Checkpoint("turbo"))
    emissions = model.encode_waveform(waveform).emissions
    slow = emissions[np.arange(len(emissions)).repeat(8)]
    segmenter = GatedSegmenter(turbo.identifier, None, model)
    assert not segmenter._separate_syllables(SpeechChunk(0, np.tile(waveform, 8)), slow)


def test_noise_gives_no_words(turbo):
    noise = np.random.default_rng(0).normal(0, 0.1, 32000) * np.hanning(32000)
    assert not turbo.transcribe((noise, 16000)).words


def test_local_copy_of_turbo_gets_its_heads():
    assert Checkpoint(download_checkpoint("openai/whisper-large-v3-turbo")).is_published_turbo
    assert not Checkpoint(download_checkpoint("openai/whisper-tiny")).is_published_turbo


def test_turbo_with_a_fine_tuned_decoder_gets_no_adapter(tmp_path):
    weights = Weights([download_checkpoint("openai/whisper-large-v3-turbo") / "model.safetensors"])
    tensors = {f"model.{name}": weights[name] for name in WEIGHT_NAMES}
    save_file(tensors, tmp_path / "model.safetensors")
    assert Checkpoint(tmp_path).is_published_turbo
    tensors["model.decoder.layers.3.self_attn.q_proj.weight"] *= 1.01
    save_file(tensors, tmp_path / "model.safetensors")
    assert not Checkpoint(tmp_path).is_published_turbo


@pytest.mark.parametrize("name", ["turbo", "small"])
def test_padding_cache_approximates_the_padded_window(speech, name):
    encoder, waveform = Checkpoint(name).encoder, normalize_rms(speech["mandarin"][:32000])
    window = np.pad(waveform, (0, int(28.8 * 16000) - len(waveform)))  # it appends 1.2 s
    cached, padded = (encoder(each).states[:100] for each in (waveform, window))
    norms = np.linalg.norm(cached, axis=1) * np.linalg.norm(padded, axis=1)
    assert np.mean((cached * padded).sum(axis=1) / norms) > 0.9
