"""Find the recording of a saved result, whose `audio` may be relative to any directory."""

from contextlib import suppress
from pathlib import Path

from diglot.annotation.results import Result
from diglot.batch.inputs import MEDIA_SUFFIXES
from diglot.batch.ledger import LedgerRecord
from diglot.errors import AudioError
from diglot.utils.console import report_warning
from diglot.utils.fingerprints import compute_file_digest

MAX_DURATION_ERROR_SECONDS = 0.02


def locate_recording(result: Result, saved_path: Path, record: LedgerRecord | None) -> Path | None:
    """Return the first candidate with the ledger's digest or, without one, the same duration."""
    candidates: list[Path] = []
    digest = None
    if record and record.origin:
        origin, digest = record.origin, record.origin.source_digest
        candidates += [record.directory / (origin.relative_path or ""), origin.source_path]
    if result.audio:
        candidates += [parent / result.audio for parent in saved_path.resolve().parents]
    else:
        candidates += [saved_path.with_suffix(suffix) for suffix in sorted(MEDIA_SUFFIXES)]

    def is_match(path: Path) -> bool:
        with suppress(AudioError, OSError):
            if digest:
                return path.is_file() and compute_file_digest(path).startswith(digest)
            return path.is_file() and _has_duration(path, result)
        return False

    if path := next(filter(is_match, dict.fromkeys(map(Path.resolve, candidates))), None):
        return path
    if result.audio and is_match(path := Path(result.audio).resolve()):
        if not digest:
            report_warning(f"{saved_path}: assuming that its recording is {path}. See --audio")
        return path
    return None


def _has_duration(path: Path, result: Result) -> bool:
    """Without `audio`, a result's duration is only a lower bound, such as an SRT file's end."""
    from diglot.audio.recording import Recording  # slow to import

    recording = Recording(path)
    for _ in recording:
        pass
    excess = recording.duration - result.duration
    return (abs(excess) if result.audio else -excess) <= MAX_DURATION_ERROR_SECONDS
