"""Decide whether a ledger entry was produced from a given input, task and settings."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from diglot.batch.inputs import STDIN_PATH, Input
from diglot.batch.ledger import CONVERT_TASK, DIGEST_LENGTH, LedgerEntry, compute_ledger_digest
from diglot.utils.fingerprints import compute_file_digest, get_file_signature


@dataclass(frozen=True)
class JobIdentity:
    """Results of different tasks or channels coexist. New settings replace a result."""

    task: str
    channel: int | None = None
    settings: str = ""
    legacy_settings: str | None = None  # as version 0.1.0 serialized the same job, if it could
    is_resumable: bool = True  # False if outputs depend on more than the input and `settings`


class Provenance:
    """The origin of one input's results in one output directory."""

    def __init__(self, source: Input, job: JobIdentity, directory: Path) -> None:
        self.job, self._part_index = job, source.part_index
        self._path = Path(source.path).resolve()
        self._relative_path = None
        with suppress(ValueError):  # another drive on Windows
            self._relative_path = Path(os.path.relpath(self._path, directory.resolve())).as_posix()
        is_file = source.path != STDIN_PATH and self._path.is_file()
        self._signature = get_file_signature(self._path) if is_file else None

    def create_entry(self, name: str, suffix: str, content: bytes) -> LedgerEntry:
        return LedgerEntry(
            name=name,
            suffix=suffix,
            source=f"{self._path}#{self._part_index}",
            job_digest=self._compute_job_digest(self.job.settings),
            content_digest=compute_ledger_digest(content),
            task=self.job.task,
            channel=self.job.channel,
            relative_path=self._relative_path,
            source_digest=self._source_digest,
            settings_digest=compute_ledger_digest(self.job.settings),
        )

    def has_same_source(self, entry: LedgerEntry) -> bool:
        """Whether `entry` has this input, at the same path or after a move. A pipe never does."""
        if not self._signature or not entry.source.endswith(f"#{self._part_index}"):
            return False
        path = entry.source_path
        if self.job.task == CONVERT_TASK and entry.is_conversion:
            path = path.with_suffix(self._path.suffix)  # a.json and a.TextGrid are one result
        if path == self._path:
            return True
        has_same_relative_path = entry.relative_path == self._relative_path
        may_have_moved = has_same_relative_path or not path.exists()
        if entry.task is None:  # version 0.1.0 stored no digest of the input
            return may_have_moved and self._has_same_job_digest(entry)
        is_unchanged = has_same_relative_path and self._has_same_job_digest(entry)
        return is_unchanged or (may_have_moved and entry.source_digest == self._source_digest)

    def has_same_task(self, entry: LedgerEntry) -> bool:
        if entry.is_conversion:
            return self.job.task == CONVERT_TASK
        if entry.task is None:  # version 0.1.0 stored the task only inside the job digest
            return self._has_same_job_digest(entry)
        return (entry.task, entry.channel) == (self.job.task, self.job.channel)

    def is_up_to_date(self, entry: LedgerEntry) -> bool:
        """Whether the content and settings are unchanged. The signature saves hashing the input."""
        return self._has_same_job_digest(entry) or (
            entry.settings_digest == compute_ledger_digest(self.job.settings)
            and entry.source_digest == self._source_digest
        )

    @cached_property
    def _source_digest(self) -> str:
        with suppress(OSError):  # reading the input reports the cause
            return _compute_source_digest(self._path, self._signature) if self._signature else ""
        return ""

    def _has_same_job_digest(self, entry: LedgerEntry) -> bool:
        settings = self.job.settings if entry.task else self.job.legacy_settings
        return bool(self._signature) and entry.job_digest == self._compute_job_digest(settings)

    def _compute_job_digest(self, settings: str | None) -> str:
        return compute_ledger_digest((*self._signature, settings)) if self._signature else ""


@lru_cache(maxsize=1)
def _compute_source_digest(path: Path, signature: tuple[int, int]) -> str:
    """`signature` is part of the cache key. A file of many results is hashed only once."""
    return compute_file_digest(path)[:DIGEST_LENGTH]
