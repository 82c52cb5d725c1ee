"""Cached build outputs, which are verified by checksum and rebuilt if they are damaged."""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from diglot.errors import ModelError
from diglot.utils.console import stderr
from diglot.utils.fingerprints import compute_file_digest, get_file_signature
from diglot.utils.storage import build_directory_once, describe_os_error, lock_directory

CHECKSUMS_FILENAME = "seal.json"


def get_cache_root() -> Path:
    return Path(os.environ.get("DIGLOT_CACHE") or user_cache_path("diglot", appauthor=False))


def get_cached_directory(name: str, build: Callable[[Path], None]) -> Path:
    """Return the cache directory `name`, after calling `build` if it is missing or damaged."""

    def build_with_checksums(target: Path) -> None:
        build(target)
        checksums = {
            path.name: [get_file_signature(path), compute_file_digest(path)]
            for path in target.iterdir()
        }
        (target / CHECKSUMS_FILENAME).write_text(json.dumps(checksums))

    directory = get_cache_root() / name
    try:
        if _is_damaged(directory):
            with lock_directory(directory):
                if _is_damaged(directory):
                    stderr.print(f"{directory} is damaged, and will be rebuilt.")
                    shutil.rmtree(directory)
        return build_directory_once(directory, build_with_checksums)
    except OSError as error:
        raise ModelError(
            f"cannot build {directory}: {describe_os_error(error)}."
            " Set DIGLOT_CACHE to use another directory"
        ) from error


def _is_damaged(directory: Path) -> bool:
    """Verify the checksums. Only files whose signature has changed are hashed."""
    if not directory.exists():
        return False
    with suppress(FileNotFoundError, ValueError, AttributeError):
        checksums = json.loads((directory / CHECKSUMS_FILENAME).read_bytes())
        return any(
            list(get_file_signature(directory / name)) != signature
            and compute_file_digest(directory / name) != digest
            for name, (signature, digest) in checksums.items()
        )
    return True
