"""Read saved results as the inputs of a batch, with their recordings where those are needed."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from diglot.annotation.results import Result, Segmentation, Word
from diglot.batch.failures import isolate_failure
from diglot.batch.inputs import STDIN_PATH, Input
from diglot.batch.ledger import LedgerIndex
from diglot.batch.recording_locator import locate_recording
from diglot.errors import DiglotError
from diglot.formats.document import Sentence
from diglot.formats.saved import read_saved
from diglot.utils.text_files import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from diglot.formats.realignment import SentenceAligner
    from diglot.model import Model


@dataclass(frozen=True)
class SavedResultReader:
    tier: str | None = None
    audio: str | None = None  # overrides the recording that a result names
    get_model: Callable[[], Model] | None = None  # without it, edited sentences are not realigned
    ledgers: LedgerIndex = field(default_factory=LedgerIndex)

    def read_results(
        self, inputs: Iterable[Input]
    ) -> Iterator[tuple[Input, Segmentation | DiglotError]]:
        """If a file contains several results, each is named after its recording."""
        for source in inputs:
            try:
                with isolate_failure(source.path):
                    results = self._read_file(Path(source.path))
            except DiglotError as error:
                yield source, error
                continue
            for index, result in enumerate(results):
                name, audio = source.name, self.audio or result.audio
                if len(results) > 1:
                    name = name.with_name(PurePath(audio or "").stem or "audio")
                yield Input(source.path, name, index, audio), replace(result, audio=audio)

    def attach_recording(self, source: Input, result: Segmentation) -> Segmentation:
        """Return `result` with an `audio` that is valid here, and never another recording."""
        result = replace(result, channel=self._find_channel(result, Path(source.path)))
        path = self._locate_recording(result, Path(source.path))
        if path:
            is_unchanged = result.audio and Path(result.audio).resolve() == path.resolve()
            return result if is_unchanged else replace(result, audio=str(path))
        warning = f"cannot find its recording, {result.audio or 'which it does not name'}"
        is_misleading = result.audio == STDIN_PATH or Path(result.audio or "").exists()
        return replace(
            result,
            audio=None if is_misleading else result.audio,
            warnings=(*result.warnings, f"{warning}: give it with --audio FILE"),
        )

    def _find_channel(self, result: Result, saved_path: Path) -> int | None:
        """Return the result's `--channel`. TextGrid and subtitle files cannot store it."""
        record = self.ledgers.find_record(saved_path)
        channel = result.channel if isinstance(result, Segmentation) else None
        return channel or (record.origin.channel if record and record.origin else None)

    def _locate_recording(self, result: Result, saved_path: Path) -> Path | None:
        if self.audio:
            return Path(self.audio)
        return locate_recording(result, saved_path, self.ledgers.find_record(saved_path))

    def _read_file(self, path: Path) -> list[Segmentation]:
        aligners: dict[str | None, SentenceAligner | None] = {}  # of the current recording

        def realign(result: Result, sentence: Sentence) -> Sequence[Word] | None:
            if result.audio not in aligners:
                aligners.clear()
                aligners[result.audio] = self._create_aligner(result, path)
            aligner = aligners[result.audio]
            return aligner.align_sentence(sentence) if aligner else None

        with _spool_stdin() if str(path) == STDIN_PATH else nullcontext(path) as file_path:
            return read_saved(
                file_path, tier=self.tier, realign=realign if self.get_model else None
            )

    def _create_aligner(self, result: Result, saved_path: Path) -> SentenceAligner | None:
        # These import the models, which only edited sentences need.
        from diglot.audio.recording import Recording
        from diglot.formats.realignment import SentenceAligner

        path = self._locate_recording(result, saved_path)
        if not (path and self.get_model):
            return None
        default_channel = self._find_channel(result, saved_path)
        return SentenceAligner(
            lambda channel: Recording(path, channel or default_channel), self.get_model
        )


@contextmanager
def _spool_stdin() -> Iterator[Path]:
    """Yield a JSON file with the content of standard input. Oversized input is refused on read."""
    with TemporaryDirectory(prefix="diglot-") as directory:
        path = Path(directory, "stdin.json")
        path.write_bytes(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1))
        yield path
