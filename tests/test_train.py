import json

import numpy as np
import onnx
import pytest
from scipy.io import wavfile

import diglot
from diglot.acoustic.bundle import HEADS_FILENAME, PACKAGED_DIRECTORY, ModelBundle
from diglot.acoustic.heads import FrameHeads
from diglot.cli.app import app
from diglot.runtime.sessions import RuntimeConfig
from diglot.training import train
from diglot.training.acoustic.serialization import export_heads, import_heads
from diglot.training.data.augmentation import change_speed, simulate_telephone
from diglot.training.lid import sampling
from diglot.training.speakers import train as speaker_training


def test_train_writes_a_loadable_bundle(clips, paths, speech, tmp_path, monkeypatch):
    """The data is too small for accuracy, but exercises every stage."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sampling, "COUNTS", {})
    monkeypatch.setattr(sampling, "DEFAULT_EXAMPLE_COUNT", 6)
    monkeypatch.setattr(speaker_training, "MIN_SPEAKERS", 3)
    monkeypatch.setattr(speaker_training, "SESSION_COUNT", 2)
    wavfile.write("reversed.wav", 16000, speech["mandarin"][::-1].copy())
    rows = [
        {"audio": paths["mandarin"], "language": "zh", "text": clips["mandarin"].text},
        {"audio": paths["english"], "language": "en", "text": clips["english"].text},
        {"audio": paths["spanish"], "language": "es"},
        {"audio": "reversed.wav", "language": "nan", "terms": "unstated", "corpus": "Reversed"},
    ]
    lines = [json.dumps(row | {"speaker": f"speaker{index}"}) for row in rows for index in range(3)]
    (tmp_path / "speech.jsonl").write_text("\n".join(lines))
    for row in rows[:2]:
        (tmp_path / f"{row['language']}.txt").write_text(f"{row['text']}\n{row['text']}!", "utf-8")

    command = "train speech.jsonl --text zh.txt --text en.txt --epochs 1 --cache cache -o listener"
    app(command.split(), standalone_mode=False)
    output_directory = tmp_path / "listener"
    assert {file.name for file in output_directory.iterdir()} == {
        file.name for file in PACKAGED_DIRECTORY.iterdir()
    }
    assert "| Reversed | nan | 3 |" in (output_directory / "README.md").read_text("utf-8")
    model = diglot.load(listener=output_directory)
    assert model.identifier.classifier.prototypes.languages == ("zh", "en", "es", "nan")
    assert set(model.identify(paths["english"]).scores) == {"zh", "en"}
    assert model.segment(paths["english"], speakers=1, speaker_model="builtin").turns
    with pytest.raises(diglot.DiglotError, match="already exists"):
        app(command.split(), standalone_mode=False)


def test_adaptation_changes_only_the_heads_and_mixed_ngrams(clips, paths, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"audio": paths[name], "text": clips[name].text} for name in clips] * 3
    (tmp_path / "speech.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "notes.txt").write_text("我们用Kubeflow部署模型", "utf-8")
    command = "train --adapt speech.jsonl --text notes.txt --epochs 1 -o listener"
    app(command.split(), standalone_mode=False)

    base, adapted = ModelBundle(), ModelBundle("listener")
    unchanged = {
        path.name
        for path in PACKAGED_DIRECTORY.iterdir()
        if path.read_bytes() == (adapted.path / path.name).read_bytes()
    }
    assert {path.name for path in PACKAGED_DIRECTORY.iterdir()} - unchanged == {
        "README.md",
        "heads.onnx",
        "ngrams-mixed.npz",
    }
    words = [*"我们用", "kubeflow"]
    assert (
        adapted.load_ngram_model("mixed").compute_cross_entropy(words)
        < base.load_ngram_model("mixed").compute_cross_entropy(words) - 2
    )
    assert len(diglot.load("small", listener="listener").transcribe(paths["mixed"]).switches) == 5


def test_packaged_heads_round_trip_with_format_1_initializer_names():
    def read_parameter_names(model):
        names = {weight.name for weight in model.graph.initializer}
        return {name for name in names if name.startswith("heads.") or name in ("centre", "spread")}

    path = PACKAGED_DIRECTORY / HEADS_FILENAME
    network, statistics = import_heads(path)
    graph = export_heads(network, statistics)
    names = read_parameter_names(onnx.load_from_string(graph))
    assert {"centre", "spread", "heads.body.0.mix.0.weight.half"} <= names
    assert names == read_parameter_names(onnx.load(path))

    layers = np.random.default_rng(0).normal(*statistics, (20, len(statistics.mean)))
    actual, expected = (
        FrameHeads(source, RuntimeConfig(threads=1))(layers.astype(np.float32)).phone_log_probs
        for source in (graph, path)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_feature_cache_key_depends_on_the_graph_version(monkeypatch):
    recipe = train.Recipe([], [], [], "", epochs=1, passes=1)
    fingerprint = train.compute_data_fingerprint(recipe)
    monkeypatch.setattr(train, "GRAPH_VERSION", train.GRAPH_VERSION + 1)
    assert train.compute_data_fingerprint(recipe) != fingerprint


def generate_tone(frequency_hz):
    return (0.1 * np.sin(2 * np.pi * frequency_hz * np.arange(16000) / 16000)).astype(np.float32)


def test_speed_perturbation_scales_duration_and_pitch():
    waveform = change_speed(generate_tone(1000), 1.1)
    assert len(waveform) == pytest.approx(16000 / 1.1, abs=2)
    assert np.abs(np.fft.rfft(waveform, 16000)).argmax() == 1100


def test_telephone_simulation_passes_only_its_band():
    waveform = simulate_telephone(generate_tone(100) + generate_tone(1000) + generate_tone(6000))
    spectrum = np.abs(np.fft.rfft(waveform))
    assert len(waveform) == 16000
    assert max(spectrum[100], spectrum[6000]) < spectrum[1000] / 50
