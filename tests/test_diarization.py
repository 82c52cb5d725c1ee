import os
import shutil
from itertools import pairwise

import numpy as np
import onnx
import pytest
from huggingface_hub import constants

from diglot.acoustic.bundle import PACKAGED_DIRECTORY
from diglot.acoustic.speaker_head import SPEAKER_HEAD_FILENAME, SPEAKER_LAYER_COUNT, SpeakerHead
from diglot.audio.endpointing import SpeechChunk, detect_speech_chunks
from diglot.audio.waveform import normalize_rms
from diglot.diarization import embedders
from diglot.diarization.clustering import Clusters, cluster_speakers, normalize_length
from diglot.diarization.diarizer import Diarizer
from diglot.diarization.embedders import load_embedder
from diglot.diarization.online_clustering import MAX_MICROCLUSTERS, OnlineClusterer
from diglot.diarization.onnx_embedder import OnnxEmbedder
from diglot.diarization.windows import MAX_WINDOW_FRAMES, SpeechActivity
from diglot.errors import ModelError
from diglot.runtime.sessions import RuntimeConfig
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.truncated_encoder import TruncatedEncoder

RUNTIME = RuntimeConfig(threads=1)


@pytest.fixture(scope="module")
def builtin():
    return SpeakerHead(PACKAGED_DIRECTORY, RUNTIME)


def diarize_chunks(diarizer, waveforms):
    """Pass consecutive chunks to `diarizer`, and return the parts of each."""
    starts = np.cumsum([0, *map(len, waveforms)]).tolist()
    return [
        diarizer.assign_speakers(SpeechChunk(start, normalize_rms(waveform)))
        for start, waveform in zip(starts, waveforms, strict=False)
    ]


def write_onnx_model(path, input_name="x", mel_bands=80):
    """Write a model whose embedding is the maximum of each mel band over time."""
    graph = f"""
        <ir_version: 8, opset_import: ["": 13]>
        embed (float[N, T, {mel_bands}] {input_name}) => (float[N, {mel_bands}] embedding) {{
            embedding = ReduceMax <axes = [1], keepdims = 0> ({input_name})
        }}"""
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.parser.parse_model(graph), path)
    return path


def test_chunk_is_split_at_a_speaker_change_and_speakers_recur(builtin, clips, speech):
    mandarin, english = (normalize_rms(speech[name]) for name in ("mandarin", "english"))
    diarizer = Diarizer(builtin)
    parts, (last_part,) = diarize_chunks(diarizer, [np.r_[mandarin, english], mandarin[8000:]])
    labels = diarizer.get_labels()
    first, second, third = (labels[part.speaker] for part in (*parts, last_part))
    assert first == third != second
    assert parts[1].start_sample == len(parts[0].waveform)
    pause_start = clips["mandarin"].words[-1].end
    pause_end = len(mandarin) / 16000 + clips["english"].words[0].start
    assert pause_start <= parts[1].start_sample / 16000 <= pause_end
    turns = diarizer.get_turns()
    assert {turn.speaker for turn in turns} == {first, second}
    assert all(left.start < left.end <= right.start for left, right in pairwise(turns))

    diarizer.speaker_count = 1
    assert len({turn.speaker for turn in diarizer.get_turns()}) == 1


@pytest.mark.parametrize("speaker_count", [None, 2])
def test_a_language_switch_does_not_split_a_chunk(builtin, speech, speaker_count):
    (parts,) = diarize_chunks(Diarizer(builtin, speaker_count), [speech["mixed"]])
    assert [len(part.waveform) for part in parts] == [len(speech["mixed"])]


@pytest.mark.parametrize("sample_count", [512, 2000, 48000])
def test_a_chunk_without_speech_is_one_part_with_no_turn(builtin, tmp_path, sample_count):
    for embedder in (builtin, OnnxEmbedder(write_onnx_model(tmp_path / "model.onnx"), RUNTIME)):
        diarizer = Diarizer(embedder)
        assert diarizer.get_turns() == []
        ((part,),) = diarize_chunks(diarizer, [np.zeros(sample_count, np.float32)])
        assert part.speaker in diarizer.get_labels()
        assert diarizer.get_turns() == []


def test_turns_exclude_the_noise_and_the_pauses_of_a_chunk(builtin, clips, speech):
    words = clips["english"].words
    sentence = normalize_rms(speech["english"])[: round(words[-1].end * 16000)]
    sentence = sentence[round(words[0].start * 16000) :]
    waveform = np.r_[sentence, np.zeros(28000), sentence].astype(np.float32)
    waveform += np.random.default_rng(0).normal(0, 0.002, len(waveform))
    (chunk,) = detect_speech_chunks([waveform])
    diarizer = Diarizer(builtin)
    diarizer.assign_speakers(chunk)
    expected = np.array([0, len(sentence), len(waveform) - len(sentence), len(waveform)]) / 16000
    actual = [time for turn in diarizer.get_turns() for time in (turn.start, turn.end)]
    np.testing.assert_allclose(actual, expected, atol=0.45)


def test_each_frame_is_embedded_at_most_once(speech):
    (chunk,) = detect_speech_chunks([np.r_[speech["mandarin"], speech["english"]]])
    starts, ends = SpeechActivity(chunk).find_windows().T
    assert len(starts) > 3
    assert (starts[1:] >= ends[:-1]).all()
    assert (ends - starts <= MAX_WINDOW_FRAMES).all()


def test_a_direction_that_varies_within_utterances_does_not_separate_speakers():
    first, second, language = np.eye(64)[:3]
    means = normalize_length(np.array([first + language / 2, first - language / 2, second]))

    def count_speakers(differences):
        clusterer = OnlineClusterer(embedders.BUILTIN_CLUSTERING)
        clusterer.variability.add_differences(differences)
        clusterer.add_segments(Clusters(60 * means, np.full(3, 60.0)))
        return len(set(clusterer.get_labels(None)))

    differences = np.random.default_rng(0).normal(0, 0.1, (100, 64))
    assert count_speakers(differences) == 3
    differences[::3] += means[0] - means[1]
    assert count_speakers(differences) == 2


@pytest.mark.parametrize(
    ("durations", "speaker_count", "expected"),
    [((60, 2.5), None, 1), ((60, 2.5), 2, 2), ((60, 4), None, 2), ((2.5, 2.5), None, 2)],
)
def test_a_brief_outlier_is_not_a_speaker(durations, speaker_count, expected):
    clusters = Clusters(np.diag(durations), np.array(durations, float))
    labels = cluster_speakers(clusters, 0.4, embedders.ONNX_CLUSTERING, speaker_count)
    assert len(set(labels)) == expected


def test_a_brief_background_voice_does_not_merge_the_counted_speakers():
    means = normalize_length(np.array([[1, 0.3, 0], [0.3, 1, 0], [-0.2, 0, 1]]))
    durations = np.array([30.0, 30.0, 6.0])
    clusters = Clusters(means * durations[:, None], durations)
    first, second, _ = cluster_speakers(clusters, 0.4, embedders.ONNX_CLUSTERING, 2)
    assert first != second


def test_clustering_keeps_speakers_over_hours_in_bounded_memory():
    random = np.random.default_rng(0)
    speaker_means = normalize_length(random.normal(size=(7, 64))) * np.sqrt(0.5)
    # Three hours in segments of 3 s. The last speaker has only the first and the last segment.
    expected = np.r_[6, random.integers(6, size=3598), 6]
    means = speaker_means[expected] + random.normal(0, np.sqrt(0.25 / 64), (len(expected), 64))
    clusterer = OnlineClusterer(embedders.ONNX_CLUSTERING)
    for batch in np.split(means, 360):
        clusterer.add_segments(Clusters(3 * batch, np.full(len(batch), 3.0)))
        assert len(clusterer._microclusters) <= MAX_MICROCLUSTERS
    labels = clusterer.get_labels(None)
    assert len(set(labels)) == len(set(zip(labels, expected, strict=True))) == 7
    assert len(set(clusterer.get_labels(3))) == 3


def test_truncated_encoder_omits_the_later_layers(speech):
    checkpoint = Checkpoint("small", RUNTIME)
    encoder = TruncatedEncoder(checkpoint, SPEAKER_LAYER_COUNT)
    assert encoder.encode_waveform(speech["mixed"][:16000]).shape == (50, SPEAKER_LAYER_COUNT, 768)
    truncated_size, full_size = (
        sum(path.stat().st_size for path in directory.glob("encoder.*"))
        for directory in (encoder.directory, checkpoint.directory)
    )
    assert truncated_size < full_size / 2


def test_a_bundle_without_a_speaker_head_uses_the_packaged_one(builtin, speech, tmp_path):
    directory = shutil.copytree(PACKAGED_DIRECTORY, tmp_path / "listener")
    (directory / SPEAKER_HEAD_FILENAME).write_bytes(b"truncated")
    with pytest.raises(ModelError, match=SPEAKER_HEAD_FILENAME):
        SpeakerHead(directory, RUNTIME)
    (directory / SPEAKER_HEAD_FILENAME).unlink()
    waveform = speech["english"][:16000]
    actual = SpeakerHead(directory, RUNTIME).embed_waveform(waveform)
    np.testing.assert_array_equal(actual, builtin.embed_waveform(waveform))


@pytest.mark.parametrize(
    ("input_name", "window_type", "scale"), [("x", "povey", 1), ("feats", "hamming", 2**15)]
)
def test_filter_banks_match_kaldi(speech, tmp_path, input_name, window_type, scale):
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    waveform = speech["english"][:32000]
    # With Kaldi's snip_edges=false, a frame extends 120 reflected samples beyond its shift.
    features = spectrogram(
        np.pad(waveform, 120, "symmetric") * scale,
        window_function(400, window_type, periodic=False),
        frame_length=400,
        hop_length=160,
        fft_length=512,
        power=2,
        center=False,
        preemphasis=0.97,
        mel_filters=mel_filter_bank(257, 80, 20, 8000, 16000, None, "kaldi", True),
        mel_floor=np.finfo(np.float32).eps,
        log_mel="log",
        remove_dc_offset=True,
    ).T
    embedder = OnnxEmbedder(write_onnx_model(tmp_path / "model.onnx", input_name), RUNTIME)
    embedding = embedder.embed_waveform(waveform)
    np.testing.assert_allclose(embedding, (features - features.mean(0)).max(0), atol=0.01)


def test_an_invalid_speaker_model_is_named_in_the_error(tmp_path):
    (tmp_path / "text.onnx").write_text("not a graph")
    write_onnx_model(tmp_path / "other.onnx", mel_bands=64)
    messages = {"absent": "campplus, builtin or", "text": "cannot load", "other": "expected one"}
    for stem, message in messages.items():
        with pytest.raises(ModelError, match=message) as raised:
            load_embedder(tmp_path / f"{stem}.onnx", PACKAGED_DIRECTORY, RUNTIME)
        assert f"{stem}.onnx" in str(raised.value)


def test_default_falls_back_offline_and_retries_after_an_interval(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(embedders, "get_cache_root", lambda: tmp_path)

    def load_uncached(name):
        return load_embedder.__wrapped__(name, PACKAGED_DIRECTORY, RUNTIME)

    for expected_cause in ("cannot download", "a recent download"):
        assert isinstance(load_uncached(None), SpeakerHead)
        assert f"builtin speaker model: {expected_cause}" in capsys.readouterr().err
    with pytest.raises(ModelError, match="cannot download"):
        load_uncached("campplus")
    os.utime(tmp_path / embedders.DOWNLOAD_FAILURE_FILENAME, (0, 0))
    load_uncached(None)
    assert "cannot download" in capsys.readouterr().err

    repository = tmp_path / "hub" / f"models--{embedders.CAMPPLUS_REPOSITORY.replace('/', '--')}"
    write_onnx_model(repository / "snapshots" / ("0" * 40) / embedders.CAMPPLUS_FILENAME)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("0" * 40)
    assert isinstance(load_uncached(None), OnnxEmbedder)
    assert capsys.readouterr().err == ""
