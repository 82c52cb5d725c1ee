"""sherpa-onnx recognizers: a real wav2vec 2.0 model, and a generated model of each family."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sherpa_models
import textgrid
from fastapi.testclient import TestClient
from test_offline import read_connected_addresses, start_traced  # noqa: F401
from test_search import build_emissions

import diglot
from diglot.acoustic.utterance import Utterance
from diglot.asr.registry import resolve_model
from diglot.asr.sherpa.catalog import PUBLISHED_MODELS
from diglot.asr.sherpa.files import download_model, identify_family
from diglot.asr.sherpa.restoration import restore_case, restore_punctuation
from diglot.decoding.config import DecodingConfig
from diglot.errors import ModelError, UsageError
from diglot.runtime.hub import HubRepository
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.time_units import SAMPLES_PER_FRAME

ENGLISH_WORDS = "the library on the corner will open again in twenty five days"
SPOKEN_WORDS = ["我们", "有", "三十五", "个", "meeting"]
# What each family's generated model outputs for `SPOKEN_WORDS`, in that family's own style.
TOKENS = {
    "sensevoice": ["我们有", "35", "个", "▁meeting", "<|Laughter|>", "。"],
    "paraformer": [*"我们有三十五个", "mee@@", "ting", "<unk>"],
    "firered": [*"我们有三十五个", "▁ME", "ETING", "<sil>"],
    "qwen3": ["language", " Chinese", "<asr_text>", "我們有", "35", "個", " meeting", "。"],
}


@pytest.fixture(scope="module")
def wav2vec2_directory():
    return sherpa_models.get_wav2vec2_directory()


@pytest.fixture(scope="module")
def create_model(model):
    """Return a function like `diglot.load`, whose models share the session's Whisper graphs."""
    acoustic_model = model.identifier.acoustic_model

    def load_sherpa_model(directory):
        spec = resolve_model(directory, acoustic_model.whisper.runtime)
        return diglot.Model(replace(spec, whisper=acoustic_model.whisper), acoustic_model)

    return load_sherpa_model


@pytest.fixture(scope="module")
def wav2vec2(create_model, wav2vec2_directory):
    return create_model(wav2vec2_directory)


def generate_model(directory, name, tokens=None):
    getattr(sherpa_models, f"generate_{name}")(directory, tokens or TOKENS[name])
    return directory


def build_utterance(emissions):
    return Utterance(np.zeros(len(emissions) * SAMPLES_PER_FRAME, np.float32), 0, emissions)


def test_real_model_gives_words_with_times(wav2vec2, paths, clips):
    transcript = wav2vec2.transcribe(paths["english"])
    assert transcript.text.startswith(ENGLISH_WORDS.capitalize())
    assert transcript.text.endswith("holiday.")
    for actual, expected in zip(transcript.words, clips["english"].words, strict=True):
        assert actual.start == pytest.approx(expected.start, abs=0.15)
        assert actual.language == "en"
    assert np.mean([word.confidence for word in transcript.words]) > 0.7


def test_missing_language_goes_to_whisper(wav2vec2, paths, transcript):
    assert wav2vec2.transcribe(paths["mixed"]).text == transcript.text


def test_command_writes_a_textgrid_offline(start_traced, wav2vec2_directory, paths, tmp_path):  # noqa: F811
    options = ["--model", wav2vec2_directory, "-f", "textgrid", "-o", "out"]
    assert start_traced("-m", "diglot", "transcribe", paths["english"], *options).wait() == 0
    assert read_connected_addresses(tmp_path) == set()
    assert list((tmp_path / "home").iterdir()) == []
    tier = textgrid.TextGrid.fromFile(tmp_path / "out/english.TextGrid").getFirst("words")
    assert ENGLISH_WORDS in " ".join(filter(None, (each.mark for each in tier))).lower()


def test_server_returns_word_times(wav2vec2, paths):
    from diglot.server.app import create_app

    with TestClient(
        create_app(wav2vec2, "wav2vec2", None, 1, 60), base_url="http://localhost"
    ) as client:
        response = client.post(
            "/v1/audio/transcriptions",
            files={"file": Path(paths["english"]).read_bytes()},
            data={"response_format": "verbose_json", "timestamp_granularities[]": "word"},
        )
    word = response.json()["words"][1]
    assert word["word"] == "library" and 0.2 < word["start"] < word["end"] < 1.5


@pytest.mark.parametrize("name", PUBLISHED_MODELS)
def test_each_family_loads_and_its_output_is_normalized(create_model, tmp_path, name):
    assert identify_family(generate_model(tmp_path, name)) is PUBLISHED_MODELS[name].family
    utterance = build_utterance(build_emissions(*SPOKEN_WORDS, pause_frames=2))
    recognizer = create_model(tmp_path).recognizer
    (hypothesis,) = recognizer.decode_utterance(utterance, DecodingConfig())
    text = "".join(word.text + word.punctuation for word in hypothesis.words)
    assert text == "我们有三十五个meeting。"


def test_input_over_the_length_limit_is_split(create_model, tmp_path):
    recognizer = create_model(generate_model(tmp_path, "paraformer", ["好"])).recognizer
    utterance = build_utterance(build_emissions("好", "好", pause_frames=400))  # 24 seconds
    (hypothesis,) = recognizer.decode_utterance(utterance, DecodingConfig())
    assert "".join(word.text for word in hypothesis.words) == "好好"


def test_other_language_gets_times_from_attention(create_model, tmp_path, paths, model):
    expected = model.transcribe(paths["spanish"], languages="es")
    sherpa_model = create_model(
        generate_model(tmp_path, "qwen3", [expected.text.upper()[:2] + expected.text[2:]])
    )
    actual = sherpa_model.transcribe(paths["spanish"], languages="es")
    assert actual.text != expected.text and actual.text.lower() == expected.text.lower()
    starts = [[word.start for word in each.words] for each in (actual, expected)]
    assert np.abs(np.subtract(*starts)).mean() < 0.1


def test_dialect_is_writable_only_if_the_model_has_it(create_model, tmp_path, wav2vec2):
    assert create_model(generate_model(tmp_path, "firered")).recognizer.is_writable("wuu")
    assert not wav2vec2.recognizer.is_writable("wuu")


@pytest.mark.parametrize("option", [{"alternatives": 3}, {"omega": 0.3}, {"scorer": "gmm-svm"}])
def test_unsupported_option_is_rejected_by_name(wav2vec2, option):
    with pytest.raises(UsageError, match=f"does not support {next(iter(option))}="):
        wav2vec2.transcribe("unread.flac", **option)


def test_cuda_is_rejected_by_name():
    with pytest.raises(UsageError, match="does not support device=cuda"):
        resolve_model("sensevoice", RuntimeConfig(device="cuda"))


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("decoder.int8.onnx", None, "not a complete"),
        ("encoder.int8.onnx", b"not a graph", "cannot read"),
        ("decoder.int8.onnx", b"not a graph", "cannot load"),
    ],
)
def test_corrupt_directory_is_rejected(create_model, tmp_path, filename, content, message):
    path = generate_model(tmp_path, "firered") / filename
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(ModelError, match=message):
        create_model(tmp_path).prepare()


@pytest.mark.parametrize("name", PUBLISHED_MODELS)
def test_license_is_printed_before_a_download(tmp_path, monkeypatch, capsys, name):
    def download_snapshot(repository, filenames):
        assert PUBLISHED_MODELS[name].license in capsys.readouterr().err
        paths = (path for path in generate_model(tmp_path, name).rglob("*") if path.is_file())
        assert set(filenames) == {path.relative_to(tmp_path).as_posix() for path in paths}
        return tmp_path

    monkeypatch.setattr(HubRepository, "find_cached_snapshot", lambda *_: tmp_path)
    monkeypatch.setattr(HubRepository, "download_snapshot", download_snapshot)
    assert download_model(name) == download_model(name) == tmp_path  # the second finds the files
    assert not capsys.readouterr().err


def test_case_is_restored(model):
    text = restore_case(
        "I'M IN LONDON ON MONDAY WITH THE G P U 和 PPT", model.recognizer.count_tokens
    )
    assert text == "I'm in London on Monday with the GPU 和 PPT"


def test_punctuation_is_restored_from_pauses():
    words = ["好", "你", "来", "吗", "can", "you", "come", "yes"]
    starts = [0, 25, 35, 45, 100, 110, 120, 170]
    text = restore_punctuation(words, [(start, start + 10) for start in starts])
    assert text == "好,你来吗? Can you come? Yes."
