"""Run the command in the test process, which saves loading the models for every call."""

import sys
from subprocess import CompletedProcess

import pytest

from diglot.cli.app import main


@pytest.fixture
def invoke(model, tmp_path, monkeypatch, capsys):
    """Return a function that runs a command line in `tmp_path`, with the session's small model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("diglot.batch.job.load", lambda *args, **kwargs: model)

    def invoke_diglot(command_line, expected_status=0):
        monkeypatch.setattr(sys, "argv", ["diglot", *command_line.split()])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main()
        result = CompletedProcess(sys.argv, exit_info.value.code, *capsys.readouterr())
        assert result.returncode == expected_status, result.stderr
        return result

    return invoke_diglot


@pytest.fixture
def write_wav(tmp_path):
    """Return a function that writes 16 kHz waveforms as the channels of a WAV file."""
    import wave

    import numpy as np

    def write_channels(name, *waveforms):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(tmp_path / name), "wb") as file:
            file.setparams((len(waveforms), 2, 16_000, 0, "NONE", ""))
            file.writeframes((np.stack(waveforms, axis=1) * 32_767).astype("<i2").tobytes())

    return write_channels
