"""Select one saved file per recording: the corrected one, or else the most complete."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from diglot.batch.inputs import Input, find_inputs
from diglot.batch.ledger import LedgerIndex, LedgerRecord
from diglot.errors import UsageError
from diglot.formats.readers import READERS
from diglot.utils.console import report_warning

LOSSLESS_SUFFIXES = (".json", ".jsonl", ".textgrid", ".eaf")  # in order of preference


def find_saved_inputs(paths: Iterable[str], ledgers: LedgerIndex) -> list[Input]:
    """Return each file in `paths`, and one result file per recording from each directory."""
    inputs = []
    for path in paths:
        found = find_inputs([path], READERS)
        if Path(path).is_dir():
            found = [source for source in found if _is_result(Path(source.path), ledgers)]
            found = select_corrected_inputs(found, ledgers)
            if not found:
                raise UsageError(f"{path}: the directory contains no transcripts or timelines")
        inputs += found
    return inputs


def select_corrected_inputs(inputs: Sequence[Input], ledgers: LedgerIndex) -> list[Input]:
    """Return one input per recording and channel."""
    groups: dict[Path, list[tuple[Input, LedgerRecord | None]]] = defaultdict(list)
    for source in inputs:
        record, key = ledgers.find_record(Path(source.path)), Path(source.path).resolve()
        if record and record.origin:
            key = record.directory / record.origin.name.removesuffix(f".{record.origin.task}")
        else:
            key = key.parent / key.stem
        groups[key].append((source, record))
    return [_select_candidate(candidates) for candidates in groups.values()]


def _is_result(path: Path, ledgers: LedgerIndex) -> bool:
    """Exclude identifications, and CSV files that diglot did not write as a list of words."""
    record = ledgers.find_record(path)
    if path.suffix.lower() == ".csv" and (not record or record.is_edited is None):
        return False
    return _get_task(record) != "identify"


def _select_candidate(candidates: Sequence[tuple[Input, LedgerRecord | None]]) -> Input:
    def compute_rank(candidate: tuple[Input, LedgerRecord | None]) -> tuple[int, ...]:
        path, record = Path(candidate[0].path), candidate[1]
        suffix = path.suffix.lower()
        is_lossless = suffix in LOSSLESS_SUFFIXES
        # Without an entry, any lossless file may have been corrected, so the newest is used.
        is_edited = is_lossless if not record or record.is_edited is None else record.is_edited
        modified_time = path.stat().st_mtime_ns if is_edited and path.exists() else 0
        preference = -LOSSLESS_SUFFIXES.index(suffix) if is_lossless else 0
        return is_edited, modified_time, _get_task(record) != "segment", is_lossless, preference

    selected, _ = max(candidates, key=compute_rank)
    for source, record in candidates:
        if record and record.is_edited and Path(source.path) != Path(selected.path):
            report_warning(f"{source.path} is ignored: {selected.path} was edited more recently")
    return selected


def _get_task(record: LedgerRecord | None) -> str | None:
    return record.origin.task if record and record.origin else None
