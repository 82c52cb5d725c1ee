"""The exception hierarchy. Each message is one line that names the cause."""


class DiglotError(Exception):
    """The base class of diglot's exceptions."""


class AudioError(DiglotError):
    """A recording cannot be read."""


class ModelError(DiglotError):
    """A model cannot be found, downloaded or read."""


class UsageError(DiglotError, ValueError):
    """An argument, option or manifest is invalid."""


class OutputError(DiglotError):
    """A result cannot be written to its output path."""


class CancelledError(DiglotError):
    """A stream was closed before its transcript was complete."""
