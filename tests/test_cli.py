"""Arguments, standard streams and exit statuses."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

COMMON_KEYS = {"audio", "duration", "language", "warnings"}
SAVED_RESULT = Path(__file__).parent / "data/release-0.1.0/mixed.json"


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("transcribe", {"text", "words", "segments", "spans", "switches"}),
        ("segment", {"spans", "switches"}),
        ("identify", {"probability", "languages", "scores"}),
    ],
)
def test_json_lines_include_failed_files(invoke, paths, command, keys):
    shutil.copy(paths["mixed"], "./-a.flac")
    Path("empty.wav").touch()
    Path("text.wav").write_text("This link has expired.")
    causes = {"missing.wav": "no such file", "empty.wav": "empty", "text.wav": "not audio"}
    result = invoke(f"{command} --format json -- {' '.join(causes)} -a.flac", expected_status=1)
    *failures, success = map(json.loads, result.stdout.splitlines())
    assert success["audio"] == "-a.flac" and success["warnings"] == []
    assert set(success) >= COMMON_KEYS | keys
    error_lines = result.stderr.splitlines()
    for (name, cause), row, line in zip(causes.items(), failures, error_lines, strict=True):
        assert set(row) == {"audio", "error"} and row["audio"] == name
        assert name in line and cause in line


def test_standard_input_is_transcribed_in_color(run, paths):
    environment = os.environ | {"FORCE_COLOR": "1", "NO_COLOR": "", "TERM": "xterm"}
    with Path(paths["mixed"]).open("rb") as stdin:
        result = run("transcribe", "-m", "small", "-", stdin=stdin, env=environment)
    assert result.returncode == 0
    assert "\x1b[33mmeeting" in result.stdout and "\x1b[36m明天" in result.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--languages elvish-x", "elvish-x"),
        ("--format pdf", "cannot write 'pdf'"),
        ("--format srt,vtt", "-o DIR"),
        ("--format srt,vtt -o out.srt", "-o DIR"),
        ("-o minutes.pdf", "cannot write minutes.pdf"),
        ("--omega 2", "omega must be"),
        ("--speakers two", "--speakers must be a number or auto"),
        ("--line-width 3", "line_width must be"),
        ("--vocabulary missing.txt", "no such file"),
    ],
)
def test_a_usage_error_is_one_line_with_status_2(invoke, paths, options, cause):
    shutil.copy(paths["mixed"], "a.flac")
    result = invoke(f"transcribe a.flac {options}", expected_status=2)
    (line,) = result.stderr.splitlines()
    assert cause in line and not result.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--model huge", "unknown model 'huge'"), ("--listener .", "not a Listener directory")],
)
def test_a_model_error_is_one_line_with_status_1(run, paths, options, cause):
    result = run("transcribe", paths["mixed"], *options.split())
    (line,) = result.stderr.splitlines()
    assert cause in line and result.returncode == 1 and not result.stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["convert -f srt", "mixing -f json"])
def test_a_full_standard_output_is_one_line(command):
    with Path("/dev/full").open("wb") as stdout:
        arguments = [sys.executable, "-m", "diglot", *command.split(), SAVED_RESULT]
        result = subprocess.run(arguments, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert result.stderr == "diglot: cannot write the output: no space left on device\n"
    assert result.returncode == 1


def test_help_lists_only_the_formats_of_the_command(invoke):
    assert "ctm" in invoke("transcribe --help").stdout
    assert "ctm" not in invoke("segment --help").stdout
    assert "rttm" not in invoke("identify --help").stdout


def test_help_truncates_no_command_summary(invoke):
    assert "..." not in invoke("--help").stdout.partition("Commands:")[2]


@pytest.mark.skipif(not shutil.which("tmux"), reason="requires tmux")
def test_partial_captions_wrap_and_erase_only_themselves(tmp_path):
    script = """
import subprocess
from diglot.cli.terminal import Terminal
terminal = Terminal(1)
terminal.show_partial(0, 1, "x" * 70)
terminal.hide_partial()
terminal.write_bytes(b"one\\ntwo\\n")
terminal.show_partial(1, 2, "y" * 40)
subprocess.run("sleep 0.2; tmux capture-pane -p >screen; tmux wait-for -S done", shell=True)
"""
    session = ["new-session", "-d", "-x", "40", sys.executable, "-c", script]
    command = ["tmux", "-S", "socket", "-f", os.devnull, *session, ";", "wait-for", "done"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"COLUMNS": "40"}, timeout=60)
    screen = (tmp_path / "screen").read_text().split()
    assert screen == ["one", "two", "00:01.0", "00:02.0", "y" * 23, "y" * 17]


def test_help_imports_no_heavy_dependency():
    script = "import sys, diglot.cli.app; print({'numpy', 'onnxruntime', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_aligned_text_survives_conversion(invoke, clips):
    shutil.copy(clips["mixed"].audio, "mixed.flac")
    Path("a.txt").write_bytes(f"\ufeff{clips['mixed'].text}\r\n".encode())
    invoke("align mixed.flac a.txt -f textgrid -o .")
    assert invoke("convert mixed.TextGrid -f txt").stdout.replace("\n", "") == clips["mixed"].text
    metrics = json.loads(invoke("mixing mixed.TextGrid -f json").stdout)
    assert (metrics["switches"], metrics["languages"]["en"]["words"]) == (5, 6)


def test_json_is_converted_from_standard_input(invoke, monkeypatch):
    with SAVED_RESULT.open(encoding="utf-8") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert invoke("convert - -f vtt").stdout.startswith("WEBVTT")
