import json
import shutil
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.io import wavfile

import diglot
from diglot.acoustic.bundle import PACKAGED_DIRECTORY
from diglot.audio.endpointing import SpeechChunk
from diglot.audio.waveform import normalize_rms
from diglot.cli.app import app
from diglot.lid.prototypes import BEST_COSINE_COLUMN
from diglot.lid.sampling import MAX_WINDOW_COUNT, sample_windows
from diglot.text.languages import is_writable, to_code, to_name
from diglot.training import enroll
from diglot.training.data.augmentation import simulate_telephone

SAMPLE_RATE = 16000
LANGUAGES = {"mandarin": "zh", "english": "en", "spanish": "es"}


@pytest.mark.parametrize(("name", "code"), LANGUAGES.items())
def test_identify_handles_clean_and_telephone_speech(model, speech, name, code):
    for samples in (speech[name], simulate_telephone(speech[name])):
        result = model.identify((samples, SAMPLE_RATE))
        assert result.language == code and result.probability > 0.7
        assert sum(result.languages.values()) == pytest.approx(1, abs=0.01)


def test_lvcsr_method_returns_three_classes(model, speech):
    results = [
        model.identify((np.tile(speech[n], 2), SAMPLE_RATE), method="lvcsr") for n in LANGUAGES
    ]
    assert [result.language for result in results] == ["zh", "en", "other"]
    mandarin, english, _ = (result.scores for result in results)
    for code, own, other in [("zh", mandarin, english), ("en", english, mandarin)]:
        assert own[code].confidence > max(other[code].confidence, 0)
        assert own[code].cross_entropy < other[code].cross_entropy


def test_identify_returns_majority_language_of_mixed_speech(model, speech):
    for main, other in [("mandarin", "english"), ("english", "mandarin")]:
        samples = np.concatenate([speech[other], speech[main], speech[main]])
        assert model.identify((samples, SAMPLE_RATE)).language == LANGUAGES[main]


def test_languages_option_restricts_candidates(model, paths):
    result = model.identify(paths["spanish"], languages="Mandarin,pt")
    assert (result.language, set(result.languages)) == ("pt", {"zh", "pt"})
    with pytest.raises(diglot.UsageError, match="does not know the language 'teochew'"):
        model.identify(paths["spanish"], languages="zh,teochew")


def test_identify_samples_whole_recording(model, speech):
    samples = np.concatenate([np.tile(speech["english"], 7), np.tile(speech["spanish"], 30)])
    assert model.identify((samples, SAMPLE_RATE)).language == "es"


def test_first_windows_span_recording():
    chunks = (SpeechChunk(0, np.broadcast_to(np.float32(n), 15 * SAMPLE_RATE)) for n in range(400))
    indices = [window[0] for window in sample_windows(chunks)]
    assert len(set(indices)) == len(indices) <= MAX_WINDOW_COUNT
    assert {index // 100 for index in indices[:6]} == {0, 1, 2, 3}


def test_teach_enrolls_label_and_preserves_other_languages(
    speech, paths, tmp_path, monkeypatch, capsys
):
    """Reversed English simulates an out-of-set language. Whisper labels reversed Mandarin `mn`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(enroll, "EXAMPLE_COUNT", 12)
    (tmp_path / "四川话").mkdir()
    reversed_speech = speech["english"][::-1]
    wavfile.write(
        tmp_path / "四川话/long.wav", SAMPLE_RATE, np.resize(reversed_speech, 70 * SAMPLE_RATE)
    )
    command = ["teach", "四川话", "-o", "listener"]
    app(command, standalone_mode=False)
    assert "四川话: accuracy 100%" in capsys.readouterr().out

    enrolled = diglot.load("small", listener="listener")
    assert enrolled.identify((reversed_speech, SAMPLE_RATE)).language == "四川话"
    assert {name: enrolled.identify(paths[name]).language for name in LANGUAGES} == LANGUAGES
    app(["languages", "--json", "--listener", "listener"], standalone_mode=False)
    rows = {row["code"]: row for row in json.loads(capsys.readouterr().out)}
    assert rows["hak"]["identified_by"] == rows["四川话"]["identified_by"] == "prototype"
    assert rows["yue"]["transcribed"] and not rows["四川话"]["transcribed"]
    with pytest.raises(diglot.DiglotError, match="already exists"):
        app(command, standalone_mode=False)


def test_newer_bundle_format_is_rejected(tmp_path):
    for file in PACKAGED_DIRECTORY.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    (tmp_path / "listener.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(diglot.ModelError, match="upgrade diglot"):
        diglot.load(listener=tmp_path)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Teochew", "teochew"),
        ("四川话", "四川话"),
        ("zh-x-sichuan", "zh-x-sichuan"),
        ("sichuanese", "sichuanese"),
        ("Penang Hokkien", "penang-hokkien"),
        ("../hak/..", "hak"),
        ("zh_CN", "zh"),
        ("客家话", "hak"),
    ],
)
def test_only_tags_and_exact_names_map_to_codes(name, code):
    assert to_code(name) == code == to_code(code)


def test_user_labels_are_not_writable():
    assert to_name("zh-x-sichuan") == "zh-x-sichuan"
    assert all(map(is_writable, ["zh+en", "yue", "fr"]))
    assert not any(map(is_writable, ["nan", "wuu", "hak", "und", "teochew"]))
    with pytest.raises(diglot.UsageError, match="invalid language"):
        to_code("???")


@pytest.mark.parametrize("seconds", [1.5, 3])
def test_segment_agrees_with_identify_on_short_files(model, speech, seconds):
    audio = speech["spanish"][: int(seconds * SAMPLE_RATE)], SAMPLE_RATE
    languages = {span.language for span in model.segment(audio).spans}
    assert languages == {model.identify(audio).language} == {"es"}


def test_segment_changes_language_at_pause(model, speech):
    pause = np.zeros(SAMPLE_RATE, np.float32)
    waveform = np.concatenate([speech["spanish"], pause, speech["mandarin"]])
    spans = model.segment((waveform, SAMPLE_RATE)).spans
    assert [code for code, _ in groupby(span.language for span in spans)] == ["es", "zh"]


def test_early_exit_applies_to_mandarin_and_not_to_spanish(model, speech):
    identifier = model.identifier
    for name, expected in {"mandarin": True, "spanish": False}.items():
        output = identifier.acoustic_model.encode_waveform(normalize_rms(speech[name]))
        identifier.classify_windows(output, [slice(None)])
        assert (output.encoder_output.cross_attention is None) == expected


def test_last_layers_rank_candidates(model, speech):
    identifier = model.identifier
    output = identifier.acoustic_model.encode_waveform(normalize_rms(speech["spanish"]))
    (features,) = identifier.extract_features(output)
    prototypes = identifier.classifier.prototypes
    noise = np.random.default_rng(0).normal(prototypes.mean, prototypes.std)
    is_scored = np.isin(range(len(noise)), range(*prototypes.scored_range))
    kept, replaced = (
        prototypes.compute_comparisons(
            replace(features, embedding=np.where(mask, features.embedding, noise))
        )[0, BEST_COSINE_COLUMN]
        for mask in (is_scored, ~is_scored)
    )
    assert kept > identifier.classifier.unknown_bonuses[-1, 0] > replaced


def test_gmm_svm_separates_mandarin_from_english(model, speech):
    for name in ("mandarin", "english"):
        spans = model.segment((speech[name], SAMPLE_RATE), scorer="gmm-svm").spans
        assert max(spans, key=lambda span: span.end - span.start).language == LANGUAGES[name]


def test_released_classifier_layout_loads(model, speech, tmp_path):
    """The files have the keys and the 19 scorer inputs of release 0.1.0."""
    shutil.copytree(PACKAGED_DIRECTORY, tmp_path, dirs_exist_ok=True)
    identifier, whisper_languages = (
        model.identifier,
        model.identifier.acoustic_model.whisper_languages,
    )
    outputs = [
        identifier.acoustic_model.encode_waveform(normalize_rms(speech[n])) for n in LANGUAGES
    ]
    features = [identifier.extract_features(output)[0] for output in outputs]
    embeddings = np.array([each.embedding for each in features])
    mean, cosine_column = embeddings.mean(axis=0), np.eye(19)[:, [2]]
    tensors = {
        "centre": mean,
        "spread": np.ones_like(mean),
        "nuisances": np.zeros((1, len(mean))),
        "means": embeddings - mean,
        "profiles": [each.whisper_probabilities for each in features],
        "hidden_weights": cosine_column,
        "hidden_bias": [0],
        "output_weights": [[20]],
        "output_bias": [-5],
    }
    metadata = {
        "languages": "zh en cnh",
        "minor": "",
        "whisper_languages": " ".join(whisper_languages),
    }
    save_tensors(tmp_path / "identifier.safetensors", tensors, metadata)
    svm = {"vectors": np.zeros((1, 56)), "weights": [1], "gamma": [0], "calibration": [4, -1]}
    save_tensors(tmp_path / "gmm-svm.safetensors", svm)

    released = diglot.load("small", listener=tmp_path)
    codes = [released.identify((speech[name], SAMPLE_RATE)).language for name in LANGUAGES]
    assert codes == ["zh", "en", "cnh"]
    spans = released.segment((speech["mandarin"], SAMPLE_RATE), scorer="gmm-svm").spans
    assert {span.language for span in spans} == {"en"}  # the logit is 3 at every frame


def save_tensors(path, tensors, metadata=None):
    arrays = {key: np.ascontiguousarray(value, np.float32) for key, value in tensors.items()}
    save_file(arrays, path, metadata)
