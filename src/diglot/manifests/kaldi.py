"""Kaldi's data directories: wav.scp, with any of segments, text, utt2lang and utt2spk."""

from pathlib import Path

from diglot.errors import UsageError
from diglot.manifests.clip import Clip
from diglot.utils.text_files import read_text

COLUMN_BY_FILE_NAME = {"text": "text", "utt2lang": "language", "utt2spk": "speaker"}


def read_kaldi(directory: Path) -> list[Clip]:
    recordings = _read_table(directory / "wav.scp")
    segments = _read_table(directory / "segments") if (directory / "segments").exists() else {}
    tables = {
        column: _read_table(directory / file_name)
        for file_name, column in COLUMN_BY_FILE_NAME.items()
        if (directory / file_name).exists()
    }
    utterances = segments or recordings
    if unknown_ids := tables.get("text", {}).keys() - utterances.keys():
        raise UsageError(
            f"{directory}: {min(unknown_ids)} is in text,"
            f" but not in {'segments' if segments else 'wav.scp'}"
        )
    clips = []
    for utterance_id in utterances:
        recording_id, *times = segments.get(utterance_id, "").split() or [utterance_id]
        row = {column: table.get(utterance_id) for column, table in tables.items()}
        try:
            row["audio"] = audio = recordings[recording_id]
            if audio.endswith("|"):
                raise ValueError("wav.scp has a command, which diglot does not run: give a file")
            if segments and len(times) != 2:
                raise ValueError("segments must have four fields: utterance, recording, start, end")
            row |= zip(("start", "end"), times, strict=False)
            # Kaldi resolves paths against the working directory, but a copied corpus has moved.
            clips.append(Clip.from_row(row, directory if (directory / audio).exists() else Path()))
        except KeyError as error:
            raise UsageError(
                f"{directory}, {utterance_id}: {error} is missing from wav.scp"
            ) from error
        except ValueError as error:
            raise UsageError(f"{directory}, {utterance_id}: {error}") from error
    return clips


def _read_table(path: Path) -> dict[str, str]:
    table = {}
    for line_number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            key, *value = line.strip().split(maxsplit=1)
            if key in table:
                raise UsageError(f"{path}, line {line_number}: {key} is listed twice")
            table[key] = "".join(value)
    return table
