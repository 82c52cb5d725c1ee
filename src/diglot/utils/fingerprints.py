"""Digests and signatures that detect a change in a file or in settings."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def compute_digest(content: bytes) -> str:
    """Return the SHA-256 of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a file in hexadecimal, in constant memory."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_file_signature(path: Path) -> tuple[int, int]:
    """Return a file's size in bytes and modification time in nanoseconds."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def compute_fingerprint(settings: object, paths: Iterable[Path] = ()) -> str:
    """Return a cache key for the `repr` of `settings` and the signatures of `paths`."""
    signatures = [(str(path.resolve()), get_file_signature(path)) for path in paths]
    return compute_digest(ascii((settings, signatures)).encode())[:16]
