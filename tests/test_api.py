import dataclasses
import inspect
import io
import pydoc
import threading
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import diglot
from diglot.options import OptionArguments, Options

OPTION_NAMES = [field.name for field in dataclasses.fields(Options)]


class InterruptedFile(io.BytesIO):
    """Calls `on_interrupt` on each read past the first `byte_count` bytes."""

    def __init__(self, content, byte_count, on_interrupt):
        super().__init__(content)
        self._byte_count, self._on_interrupt = byte_count, on_interrupt

    def seekable(self):
        return False

    def read(self, size=-1):
        if self.tell() > self._byte_count:
            self._on_interrupt()
        return super().read(size)


def test_public_names_are_listed_and_importable():
    assert {"load", "render", "Model", "Stream", "Event", "Turn", "Phone"} <= set(dir(diglot))
    assert all(getattr(diglot, name) for name in dir(diglot))
    assert diglot.__version__ == version("diglot")


@pytest.mark.parametrize("method", ["transcribe", "stream", "start_session"])
def test_signature_and_help_list_every_option(model, method):
    function = getattr(model, method)
    parameters = inspect.signature(function).parameters
    assert list(parameters)[-len(OPTION_NAMES) :] == list(OptionArguments.__annotations__)
    assert parameters["script"].default == "simplified"
    assert all(f"{name}: " in function.__doc__ for name in OPTION_NAMES)
    assert "speaker_names" in pydoc.render_doc(function)


def test_every_public_method_has_a_signature():
    for cls in (diglot.Model, diglot.Stream, diglot.LiveSession):
        for name, function in inspect.getmembers(cls, inspect.isfunction):
            assert name.startswith("_") or "self" in inspect.signature(function).parameters


def test_unknown_keyword_is_named(model):
    with pytest.raises(TypeError, match=r"Model\.transcribe\(\).*'scirpt'"):
        model.transcribe("unread.wav", scirpt="traditional")


@pytest.mark.parametrize(
    "options",
    [
        {"speakers": 0},
        {"speakers": True},
        {"speakers": "2"},
        {"speaker_names": ["Ann"]},
        {"speakers": 2, "speaker_names": "Ann"},
        {"speakers": 2, "speaker_names": ["Ann", "Ann"]},
        {"speakers": 2, "speaker_names": ["Ann\n"]},
        {"vocabulary": "term"},
        {"vocabulary": [360]},
    ],
)
def test_invalid_option_is_rejected_before_reading(model, options):
    with pytest.raises(diglot.UsageError, match=list(options)[-1]):
        model.stream("unread.wav", **options)


def test_finish_raises_an_earlier_error_again(model, paths):
    def raise_io_error():
        raise OSError(5, "Input/output error")

    stream = model.stream(InterruptedFile(Path(paths["mixed"]).read_bytes(), 1, raise_io_error))
    for consume in (list, diglot.Stream.finish):
        with pytest.raises(diglot.AudioError, match="input/output error"):
            consume(stream)


def test_close_from_another_thread_stops_the_stream(model, paths):
    def close_in_thread():
        thread = threading.Thread(target=stream.close)
        thread.start()
        thread.join()

    stream = model.stream(InterruptedFile(Path(paths["mixed"]).read_bytes(), 1, close_in_thread))
    with pytest.raises(diglot.CancelledError):
        stream.finish()


def test_close_cancels_only_an_unfinished_stream(model):
    finished, unfinished = (model.stream((np.zeros(16000), 16000)) for _ in range(2))
    assert list(finished) == []
    finished.close()
    unfinished.close()
    assert finished.finish().duration == 1
    with pytest.raises(diglot.CancelledError):
        unfinished.finish()
