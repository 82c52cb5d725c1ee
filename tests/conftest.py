import subprocess
import sys
from pathlib import Path

import pytest

import diglot
from diglot.audio.recording import read_waveform
from diglot.manifests.read import read_manifest

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def model():
    """Small is the acoustic model's backbone, so it also serves as the recognizer."""
    return diglot.load("small")


@pytest.fixture(scope="session")
def clips():
    """Synthesized speech with reference word times, by file stem."""
    return {clip.audio.stem: clip for clip in read_manifest(DATA / "clips.jsonl")}


@pytest.fixture(scope="session")
def paths(clips):
    clip_paths = {name: str(clip.audio.resolve()) for name, clip in clips.items()}
    return clip_paths | {"spanish": str(DATA / "spanish.flac")}


@pytest.fixture(scope="session")
def speech(paths):
    return {name: read_waveform(path) for name, path in paths.items()}


@pytest.fixture(scope="session")
def transcript(model, paths):
    return model.transcribe(paths["mixed"])


@pytest.fixture
def run(tmp_path):
    """Return a function that runs the command in a subprocess, in an empty directory."""

    def run_diglot(*arguments, **kwargs):
        command = [sys.executable, "-m", "diglot", *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", **kwargs
        )

    return run_diglot
