"""Input discovery, output directories and failure isolation."""

import json
import os
import shutil
from pathlib import Path

import pytest

from diglot.batch.inputs import find_inputs
from diglot.batch.ledger import LEDGER_FILENAME


@pytest.fixture
def inputs(speech, write_wav):
    """Two-second recordings whose stems collide, a hidden file and a text file."""
    for name, clip in {"a.wav": "mandarin", "A.wave": "english", "sub/a.wav": "spanish"}.items():
        write_wav(f"in/{name}", speech[clip][:32_000])
    write_wav("in/._a.wav", speech["mixed"])


def read_languages(directory):
    return {
        path.relative_to(directory).as_posix(): json.loads(path.read_bytes())["language"]
        for path in Path(directory).rglob("*.json")
    }


def list_outputs(directory):
    return sorted(path.name for path in Path(directory).iterdir() if path.name != LEDGER_FILENAME)


def test_equal_stems_get_distinct_names_within_and_across_runs(invoke, inputs):
    invoke("identify in -f json -o out")
    invoke("identify in/sub/a.wav -f json -o out")
    expected = {"A.json": "en", "a-2.json": "zh", "sub/a.json": "es", "a-3.json": "es"}
    assert read_languages("out") == expected


def test_a_batch_resumes_and_keeps_edited_files(invoke, inputs):
    command = "identify in -f json -o out"
    invoke(command)
    Path("out/A.json").write_text("edited")
    Path("out/a-2.json").unlink()
    with Path("out", LEDGER_FILENAME).open("a") as ledger:
        ledger.write('\n["trunca')
    stderr = invoke(command, expected_status=1).stderr
    assert "has been edited" in stderr and "1 of 3 already done" in stderr
    assert Path("out/A.json").read_text() == "edited" and Path("out/a-2.json").exists()
    invoke("identify in/A.wave -f json -o out --overwrite")
    assert read_languages("out")["A.json"] == "en"


def test_a_changed_recording_or_setting_is_redone(invoke, inputs):
    command = "identify in/a.wav -f json -o out"
    invoke(command)
    shutil.copy("in/A.wave", "in/a.wav")
    invoke(command)
    assert read_languages("out") == {"a.json": "en"}
    invoke(f"{command} --languages zh")
    assert read_languages("out") == {"a.json": "zh"}


def test_results_of_different_commands_coexist(invoke, inputs):
    for command in ["transcribe", "identify --overwrite", "segment"]:
        invoke(f"{command} in/a.wav -f json -o out")
    assert list_outputs("out") == ["a.identify.json", "a.json", "a.segment.json"]
    assert json.loads(Path("out/a.json").read_bytes())["words"]
    assert "already done" in invoke("identify in/a.wav -f json -o out").stderr
    assert len(invoke("mixing out -f json").stdout.splitlines()) == 1


def test_results_of_different_channels_coexist(invoke, speech, write_wav):
    write_wav("call.wav", speech["mandarin"][:32_000], speech["english"][:32_000])
    for channel in (1, 2):
        invoke(f"transcribe call.wav --channel {channel} -f json,ctm -o out")
    assert read_languages("out") == {"call.json": "zh", "call.channel2.json": "en"}
    assert Path("out/call.ctm").read_text("utf-8").startswith("call 1 ")
    assert Path("out/call.channel2.ctm").read_text("utf-8").startswith("call 2 ")


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_relocated_project_is_not_redone(invoke, speech, write_wav, relocate):
    write_wav("old/in/a.wav", speech["english"][:32_000])
    invoke("identify old/in -f json -o old/out")
    relocate("old", "new", copy_function=shutil.copy)
    assert "1 of 1 already done" in invoke("identify new/in -f json -o new/out").stderr
    Path("new/in").rename("new/audio")
    shutil.rmtree("old", ignore_errors=True)
    assert "1 of 1 already done" in invoke("identify new/audio -f json -o new/out").stderr
    assert list_outputs("new/out") == ["a.json"]


def test_equal_size_and_time_do_not_identify_a_recording(invoke, inputs):
    invoke("identify in/a.wav -f json -o out")
    shutil.copystat("in/a.wav", "in/sub/a.wav")
    Path("in/a.wav").unlink()
    invoke("identify in/sub/a.wav -f json -o out")
    assert read_languages("out") == {"a.json": "zh", "a-2.json": "es"}


def test_equal_stems_get_distinct_recording_ids(invoke, inputs):
    rttm = invoke("segment in/a.wav in/sub/a.wav -f rttm").stdout
    assert len({line.split()[1] for line in rttm.splitlines()}) == 2
    for path in ["in/a.wav", "in/sub/a.wav"]:
        invoke(f"segment {path} -f rttm -o out")
    assert {path.read_text().split()[1] for path in Path("out").glob("*.rttm")} == {"a", "a-2"}


@pytest.mark.parametrize(
    ("command", "method"), [("transcribe", "stream"), ("identify", "identify")]
)
def test_an_exception_fails_only_its_file(invoke, inputs, model, monkeypatch, command, method):
    original = getattr(model, method)

    def raise_on_first_file(path, **options):
        return {}["key"] if path == "in/a.wav" else original(path, **options)

    monkeypatch.setattr(model, method, raise_on_first_file)
    result = invoke(f"{command} in/a.wav in/A.wave -f json -o out", expected_status=1)
    assert "in/a.wav: internal error: KeyError" in result.stderr
    assert list(read_languages("out").values()) == ["en"]


def test_a_directory_scan_skips_nothing_silently(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ["in/a.ts", "in/notes.xyz", "in/locked/b.wav", "elsewhere/c.WAV"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("in/link").symlink_to("../elsewhere")
    Path("elsewhere/cycle").symlink_to("../in")
    Path("in/alias").symlink_to("locked")
    list_directory = Path.iterdir

    def deny_locked_directory(path):  # file modes do not restrict root
        if path.name == "locked":
            raise PermissionError
        return list_directory(path)

    monkeypatch.setattr(Path, "iterdir", deny_locked_directory)
    paths = [Path(source.path).as_posix() for source in find_inputs(["in"])]
    assert paths == ["in/a.ts", "in/link/c.WAV", "in/locked"]
    assert "1 .xyz" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["", "--link"])
def test_sorting_creates_one_directory_per_language(invoke, inputs, option):
    Path("in/sorted/zh").mkdir(parents=True)
    Path("in/sorted/zh/a.wav").write_text("another file")
    for _ in range(2):
        invoke(f"identify in --sort-into in/sorted {option}")
    paths = {path.as_posix() for path in Path("in/sorted").rglob("*.*")}
    names = ["en/A.wave", "es/sub/a.wav", "zh/a.wav", "zh/a-2.wav"]
    assert paths == {f"in/sorted/{name}" for name in names}
    assert Path("in/sorted/zh/a-2.wav").read_bytes() == Path("in/a.wav").read_bytes()
    assert Path("in/sorted/zh/a-2.wav").is_symlink() == bool(option)


@pytest.mark.skipif(os.name != "posix", reason="uses a file size limit")
@pytest.mark.parametrize("format_name", ["html", "textgrid"])
def test_a_full_disk_leaves_no_partial_file(run, tmp_path, format_name):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    saved_path = Path(__file__).parent / "data/release-0.1.0/mixed.json"
    result = run("convert", saved_path, "-f", format_name, "-o", "out", preexec_fn=limit_file_size)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("diglot: cannot write out/mixed.")
    assert list_outputs(tmp_path / "out") == []
