"""The append-only record of the files that diglot wrote to an output directory."""

import json
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from diglot.utils.fingerprints import compute_digest, compute_file_digest

LEDGER_FILENAME = ".diglot-ledger"
DIGEST_LENGTH = 24
CONVERT_TASK = "convert"
LEGACY_CONVERT_SUFFIXES = (".json", ".jsonl", ".textgrid", ".eaf")


class LedgerEntry(NamedTuple):
    """One written file, stored as a JSON array. Version 0.1.0 wrote the first five fields."""

    name: str  # relative to the directory, without the suffix
    suffix: str
    source: str  # the input's absolute path, `#`, and its part index
    job_digest: str  # of the input's signature and the settings
    content_digest: str
    task: str | None = None
    channel: int | None = None
    relative_path: str | None = None  # of the input, from the directory
    source_digest: str | None = None
    settings_digest: str | None = None

    @property
    def source_path(self) -> Path:
        return Path(self.source.rpartition("#")[0])

    @property
    def is_conversion(self) -> bool:
        """Whether the input was a saved result, and not a recording."""
        if self.task is None:
            return self.source_path.suffix.lower() in LEGACY_CONVERT_SUFFIXES
        return self.task == CONVERT_TASK


class Ledger:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._entries: dict[str, list[LedgerEntry]] = defaultdict(list)
        with suppress(FileNotFoundError):
            for line in (directory / LEDGER_FILENAME).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # truncated by a kill or a full disk
                    self._index_entry(LedgerEntry(*json.loads(line)))

    def get_entries(self, name: str) -> list[LedgerEntry]:
        """Return the entries of `name`, oldest first. Case is ignored, as on some file systems."""
        return self._entries.get(name.casefold(), [])

    def find_unedited_entries(self, name: str, suffix: str) -> list[LedgerEntry]:
        """Return the entries whose digest equals that of the existing file `name` + `suffix`."""
        digest = compute_file_digest(self.directory / f"{name}{suffix}")[:DIGEST_LENGTH]
        return [
            entry
            for entry in self.get_entries(name)
            if (entry.suffix, entry.content_digest) == (suffix, digest)
        ]

    def append_entry(self, entry: LedgerEntry) -> None:
        with (self.directory / LEDGER_FILENAME).open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(entry)}")
        self._index_entry(entry)

    def _index_entry(self, entry: LedgerEntry) -> None:
        self._entries[entry.name.casefold()].append(entry)


def compute_ledger_digest(value: object) -> str:
    """Return the digest of bytes, or of any other value's `repr`."""
    content = value if isinstance(value, bytes) else ascii(value).encode()
    return compute_digest(content)[:DIGEST_LENGTH]


class LedgerRecord(NamedTuple):
    """What a ledger states about one existing output file."""

    directory: Path
    is_edited: bool | None  # None if diglot never wrote this format of the name
    origin: LedgerEntry | None  # the last entry of the same name whose input was a recording


class LedgerIndex:
    """Looks up files in the ledgers of their parent directories. Each ledger is read once."""

    def __init__(self) -> None:
        self._load_ledger = cache(Ledger)

    def find_record(self, path: Path) -> LedgerRecord | None:
        path = path.resolve()
        for directory in path.parents:
            name = path.relative_to(directory).with_suffix("").as_posix()
            with suppress(OSError):
                ledger = self._load_ledger(directory)
                if entries := ledger.get_entries(name):
                    origins = [entry for entry in entries if not entry.is_conversion]
                    is_edited = None
                    if any(entry.suffix == path.suffix for entry in entries):
                        is_edited = not ledger.find_unedited_entries(name, path.suffix)
                    return LedgerRecord(directory, is_edited, origins[-1] if origins else None)
        return None
