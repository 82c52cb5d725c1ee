"""Recognize ledger entries of version 0.1.0, which identify a job only by a digest."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# Each task's options, with their defaults, in the order in which that version serialized them.
LEGACY_OPTIONS: dict[str, dict[str, Any]] = {
    "transcribe": {
        "languages": None,
        "channel": None,
        "script": "simplified",
        "numbers": "words",
        "vocabulary": (),
        "alternatives": 0,
        "scorer": "neural",
        "omega": 0.1,
    },
    "identify": {"languages": None, "channel": None, "method": "default"},
    "segment": {"languages": None, "channel": None, "scorer": "neural"},
    "align": {"text": "", "channel": None},
}


def serialize_legacy_settings(
    task: str,
    options: Mapping[str, Any],
    model_name: str,
    listener_paths: Sequence[Path],
    device: str,
) -> str:
    """Return the settings string that version 0.1.0 hashed. Newer options never match it."""
    times = [(str(path.resolve()), path.stat().st_mtime_ns) for path in listener_paths]
    return ascii(("0.1.0", task, {**LEGACY_OPTIONS[task], **options}, model_name, times, device))
