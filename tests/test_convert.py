"""Saved results: corrections, their recordings, and output directories of version 0.1.0."""

import json
import os
import shutil
from pathlib import Path

import pytest

RELEASED_RESULTS = Path(__file__).parent / "data/release-0.1.0"
RELEASED_MODIFICATION_TIME = 1_700_000_000  # of the recordings, when those results were written


@pytest.fixture
def released_project(paths, tmp_path):
    """A relocated project in which version 0.1.0 ran transcribe, identify, segment and convert."""
    shutil.copytree(RELEASED_RESULTS, tmp_path / "results")
    (tmp_path / "audio").mkdir()
    for name in ("mixed", "english", "spanish"):
        path = shutil.copy(paths[name], tmp_path / "audio")
        os.utime(path, (RELEASED_MODIFICATION_TIME, RELEASED_MODIFICATION_TIME))


def replace_text(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).glob("[!.]*")}


def test_a_released_ledger_resumes(invoke, released_project):
    for command in [
        "transcribe audio/mixed.flac -m small -f json,textgrid,eaf",
        "identify audio/spanish.flac -f json",
        "segment audio/english.flac -f json",
    ]:
        assert "1 of 1 already done" in invoke(f"{command} -o results").stderr
    assert read_files("results") == read_files(RELEASED_RESULTS)


def test_another_command_keeps_a_released_result(invoke, released_project):
    invoke("identify audio/mixed.flac -f json -o results")
    files = read_files("results")
    assert json.loads(files.pop("mixed-2.json"))["language"] == "zh"
    assert files == read_files(RELEASED_RESULTS)


@pytest.mark.parametrize("name", ["mixed.json", "english.json"])
def test_released_json_is_read_without_loss(invoke, released_project, name):
    expected = json.loads((RELEASED_RESULTS / name).read_bytes())
    assert json.loads(invoke(f"convert results/{name} -f json").stdout) == expected


@pytest.mark.parametrize("suffix", ["TextGrid", "eaf"])
def test_released_tiers_have_the_words_of_the_json(invoke, released_project, suffix):
    expected = json.loads((RELEASED_RESULTS / "mixed.json").read_bytes())
    actual = json.loads(invoke(f"convert results/mixed.{suffix} -f json").stdout)
    assert (actual["text"], actual["switches"]) == (expected["text"], expected["switches"])


@pytest.mark.parametrize("output", ["results", "subtitles"])
def test_a_correction_updates_the_converted_file(invoke, released_project, output):
    invoke(f"convert results/mixed.json -f srt -o {output}")
    replace_text("results/mixed.TextGrid", "meeting", "seminar")
    invoke(f"convert results/mixed.TextGrid -f srt -o {output}")
    assert [path.name for path in Path(output).glob("*.srt")] == ["mixed.srt"]
    assert "seminar" in Path(output, "mixed.srt").read_text("utf-8")


def test_conversion_keeps_its_input(invoke, released_project):
    command = "convert results/mixed.json --script traditional -f json -o results"
    assert "is the input" in invoke(command, expected_status=1).stderr
    assert read_files("results") == read_files(RELEASED_RESULTS)


def test_a_directory_counts_each_recording_once_from_its_correction(invoke, released_project):
    for name in ("english", "spanish"):
        Path(f"results/{name}.json").unlink()
    assert json.loads(invoke("mixing results -f json").stdout)["switches"] == 5
    replace_text("results/mixed.eaf", "meeting", "seminar")
    os.utime("results/mixed.json")
    assert invoke("convert results -f txt").stdout.count("seminar") == 1


def test_an_edited_subtitle_is_realigned(invoke, released_project):
    def get_start(result, text):
        return next(word["start"] for word in result["words"] if word["text"].startswith(text))

    original = json.loads((RELEASED_RESULTS / "mixed.json").read_bytes())
    replace_text("results/mixed.srt", "meeting", "meetings")
    corrected = json.loads(invoke("convert results/mixed.srt -f json").stdout)
    assert get_start(corrected, "meetings") == pytest.approx(
        get_start(original, "meeting"), abs=0.1
    )


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_result_never_links_another_recording(
    invoke, released_project, paths, monkeypatch, has_ledger
):
    if not has_ledger:
        Path("results/.diglot-ledger").unlink()
    Path("other/audio").mkdir(parents=True)
    shutil.copy(paths["spanish"], "other/audio/mixed.flac")
    monkeypatch.chdir("other")
    command = "convert ../results/mixed.json -f eaf"
    assert Path("../audio/mixed.flac").resolve().as_uri() in invoke(command).stdout
    Path("../audio/mixed.flac").unlink()
    result = invoke(command)
    assert "mixed.flac" not in result.stdout and "--audio" in result.stderr


def test_style_and_script_need_no_decoding(invoke, released_project):
    options = "--script traditional-tw --han-latin-space --no-final-punctuation"
    invoke(f"convert results/mixed.json -o out.txt {options}")
    assert Path("out.txt").read_text("utf-8").startswith("我們明天下午有一個 meeting，")


def test_an_output_file_selects_its_format_and_is_protected(invoke, released_project):
    invoke("convert results/mixed.json -o minutes/out.docx")
    assert Path("minutes/out.docx").read_bytes().startswith(b"PK")
    result = invoke("convert results/mixed.json -o minutes/out.docx", expected_status=1)
    assert "already exists" in result.stderr


def test_a_timeline_is_named_if_the_format_requires_words(invoke, released_project):
    result = invoke("convert results/mixed.json results/english.json -f ctm", expected_status=2)
    assert "english.json is a result of `segment`" in result.stderr


def test_a_hyphen_as_output_is_standard_output(invoke, released_project):
    assert invoke("convert results/mixed.json -f vtt -o -").stdout.startswith("WEBVTT")


def test_a_recording_id_comes_from_the_audio_and_not_the_saved_file(invoke, released_project):
    shutil.copy("results/mixed.json", "renamed.json")
    assert invoke("convert renamed.json -f ctm").stdout.startswith("mixed 1 ")
