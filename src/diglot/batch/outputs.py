"""An output directory that resumes batches, and never replaces another result or an edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from diglot.annotation.results import Result
from diglot.batch.inputs import Input, append_number
from diglot.batch.ledger import CONVERT_TASK, LEDGER_FILENAME, Ledger
from diglot.batch.provenance import JobIdentity, Provenance
from diglot.errors import OutputError
from diglot.formats.registry import Format
from diglot.formats.style import Style
from diglot.utils.storage import translate_write_errors, write_file_atomically


@dataclass(frozen=True)
class _Assignment:
    provenance: Provenance
    name: str  # of the files, without their suffixes
    number: int  # among the recordings with the same stem, from 1


class OutputDirectory:
    def __init__(
        self,
        path: Path,
        formats: Sequence[Format],
        style: Style,
        job: JobIdentity,
        overwrite: bool = False,
    ) -> None:
        self._path, self._formats, self._style = path, formats, style
        self._job, self._overwrite = job, overwrite
        self._assignments: dict[tuple[Path, int, PurePath], _Assignment] = {}
        self._claimed_stems: set[str] = set()  # by this run's inputs; numbered and case-folded
        self._first_free_numbers: dict[str, int] = {}  # keeps many equal stems linear
        with translate_write_errors(path):
            path.mkdir(parents=True, exist_ok=True)
            (path / LEDGER_FILENAME).touch()
            self._ledger = Ledger(path)

    def find_missing_formats(self, source: Input) -> list[Format]:
        """Return the formats that must be written. Raise `OutputError` for a protected file."""
        with translate_write_errors(self._path / source.name):
            self._get_assignment(source)
            return [
                format_
                for format_ in self._formats
                if self._overwrite or self._is_missing(source, format_.suffix)
            ]

    def write_result(self, source: Input, result: Result, recording_id: str) -> list[Path]:
        """Write the missing formats of `source`, and return their paths."""
        paths, formats = [], self.find_missing_formats(source)
        assignment = self._get_assignment(source)
        if recording_id == source.name.name:  # distinct within this run, but not across runs
            recording_id = append_number(recording_id, assignment.number)
        for format_ in formats:
            path = self._path / f"{assignment.name}{format_.suffix}"
            with translate_write_errors(path):
                content = format_.encode(result, path.parent, self._style, recording_id)
                # The entry is written first, so that no output can exist without one.
                entry = assignment.provenance.create_entry(assignment.name, format_.suffix, content)
                self._ledger.append_entry(entry)
                write_file_atomically(path, content)
            paths.append(path)
        return paths

    def _is_missing(self, source: Input, suffix: str) -> bool:
        assignment = self._get_assignment(source)
        path, provenance = self._path / f"{assignment.name}{suffix}", assignment.provenance
        if not path.exists():
            return True
        entries = self._ledger.find_unedited_entries(assignment.name, suffix)
        if self._job.is_resumable and any(map(provenance.is_up_to_date, entries)):
            return False
        if path.resolve() == Path(source.path).resolve():
            cause = "is the input"
        elif not entries:
            cause = "has been edited, or diglot did not write it"
        elif self._job.task != CONVERT_TASK and all(entry.is_conversion for entry in entries):
            cause = "was converted from a result that may have been corrected"
        else:
            return True
        raise OutputError(f"{source.path}: {path} {cause}. Move it, or give --overwrite")

    def _get_assignment(self, source: Input) -> _Assignment:
        key = (Path(source.path).resolve(), source.part_index, source.name)
        if key not in self._assignments:
            self._assignments[key] = self._assign_name(source)
        return self._assignments[key]

    def _assign_name(self, source: Input) -> _Assignment:
        """Number the name until no other recording has it, then qualify it by task and channel."""
        provenance, stem = Provenance(source, self._job, self._path), source.name.as_posix()
        if name := self._find_in_place_name(source):
            return _Assignment(provenance, name, number=1)
        number = self._first_free_numbers.get(stem, 1)
        while append_number(stem, number).casefold() in self._claimed_stems:
            number += 1
        self._first_free_numbers[stem] = number
        while (candidate := append_number(stem, number)).casefold() in self._claimed_stems or not (
            name := self._find_available_name(candidate, provenance)
        ):
            number += 1
        self._claimed_stems.add(candidate.casefold())
        return _Assignment(provenance, name, number)

    def _find_in_place_name(self, source: Input) -> str | None:
        """Return the name of a saved result that is converted inside this directory."""
        path, directory = Path(source.path).resolve(), self._path.resolve()
        if self._job.task != CONVERT_TASK or path.stem != source.name.name:
            return None
        name = source.name.as_posix()
        return name if path.parent == (directory / name).parent and not source.part_index else None

    def _find_available_name(self, stem: str, provenance: Provenance) -> str | None:
        """Return the name for this task and channel, or None if another recording has `stem`."""
        task, channel = self._job.task, self._job.channel
        qualifiers = (
            [f".channel{channel}", f".channel{channel}.{task}"] if channel else [f".{task}"]
        )
        for name in [stem, *(stem + qualifier for qualifier in qualifiers)]:
            entries = self._ledger.get_entries(name)
            if not entries:
                return name
            entries = [entry for entry in entries if provenance.has_same_source(entry)]
            if not entries:
                return None
            is_unknown_task = any(entry.task is None for entry in entries)
            if any(map(provenance.has_same_task, entries)) or (self._overwrite and is_unknown_task):
                return name
        return None
