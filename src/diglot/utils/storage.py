"""Atomic creation of files and directories."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from diglot.errors import OutputError


def describe_os_error(error: OSError) -> str:
    """Return the cause without the error number or path, such as `no space left on device`."""
    return error.strerror.lower() if error.strerror else str(error)


@contextmanager
def translate_write_errors(target: Path | str) -> Iterator[None]:
    """Raise an `OutputError` that names `target` in place of any `OSError`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {target}: {describe_os_error(error)}") from error


def lock_directory(directory: Path) -> AbstractContextManager[object]:
    """Return an inter-process lock for building or removing `directory`."""
    from filelock import FileLock  # slow to import, and not needed with a warm cache

    return FileLock(directory.with_name(f".{directory.name}.lock"))


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block raises no exception."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".diglot-{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_file_atomically(path: Path, content: bytes) -> None:
    """Write `content` so that neither a reader nor a crash can observe a partial file."""
    with replace_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def build_directory_once(directory: Path, build: Callable[[Path], None]) -> Path:
    """Return `directory`, after calling `build` to populate it if it does not exist.

    One process builds while the others wait. The directory is renamed into position,
    so readers never observe a partial build, and an interrupted build starts again.
    """
    if directory.is_dir():
        return directory
    directory.parent.mkdir(parents=True, exist_ok=True)
    with lock_directory(directory):
        if not directory.is_dir():
            temporary_directory = directory.with_name(f".{directory.name}.tmp")
            shutil.rmtree(temporary_directory, ignore_errors=True)
            temporary_directory.mkdir()
            try:
                build(temporary_directory)
                temporary_directory.rename(directory)
            finally:
                shutil.rmtree(temporary_directory, ignore_errors=True)
    return directory


def build_new_directory(directory: Path, build: Callable[[Path], None]) -> None:
    """Create a user's output `directory` atomically. Raise `OutputError` if it has content."""
    with translate_write_errors(directory):
        if directory.exists() and (directory.is_file() or any(directory.iterdir())):
            raise OutputError(f"{directory} already exists: give a new or empty directory")
        directory.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".diglot-", dir=directory.parent) as parent:
            built_directory = build_directory_once(Path(parent, "output"), build)
            if directory.exists():
                directory.rmdir()
            built_directory.rename(directory)
