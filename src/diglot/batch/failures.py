"""Confine an exception to the input that caused it, so that the batch continues."""

from collections.abc import Iterator
from contextlib import contextmanager

from diglot.annotation.results import Result
from diglot.errors import AudioError, DiglotError


class InternalError(DiglotError):
    """An unexpected exception while processing one input."""


INPUT_ERRORS = (AudioError, InternalError)  # these fail one input; other errors end the batch

type Outcome = Result | DiglotError


@contextmanager
def isolate_failure(path: str) -> Iterator[None]:
    """Raise an `InternalError` that names `path` in place of any unexpected exception."""
    try:
        yield
    except DiglotError, OSError:
        raise
    except Exception as error:
        raise InternalError(f"{path}: internal error: {type(error).__name__}: {error}") from error
