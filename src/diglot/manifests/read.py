"""Read JSON, CSV and TSV manifests, Common Voice's TSV files and Kaldi's data directories."""

import os
from collections.abc import Iterator
from pathlib import Path

from diglot.errors import UsageError
from diglot.manifests.clip import Clip, get_column
from diglot.manifests.kaldi import read_kaldi
from diglot.utils.json_records import read_json_records
from diglot.utils.tables import read_table
from diglot.utils.text_files import read_text


def read_manifest(path: str | os.PathLike[str]) -> list[Clip]:
    """Parse every row eagerly, so that an invalid one is reported before any work starts."""
    path = Path(path)
    clips = read_kaldi(path) if path.is_dir() else list(_read_file(path))
    if not clips:
        raise UsageError(f"{path}: the manifest is empty")
    return clips


def _read_file(path: Path) -> Iterator[Clip]:
    text = read_text(path)
    is_json = text.lstrip()[:1] in ("{", "[", "") or path.suffix.lower() in (".json", ".jsonl")
    rows = read_json_records(text, path) if is_json else read_table(text, path, "audio", get_column)
    clips_directory = path.parent / "clips"
    has_clips_directory = clips_directory.is_dir()
    for line_number, row in rows:
        is_common_voice = not is_json and "client_id" in row and has_clips_directory
        try:
            clip = Clip.from_row(row, clips_directory if is_common_voice else path.parent)
            if not (is_json or clip.audio.suffix or clip.audio.exists()):  # a total or a footnote
                raise ValueError(f"'audio' must be a file name, got {clip.audio.name!r}")
            yield clip
        except KeyError as error:
            raise UsageError(f"{path}, line {line_number}: {error} is missing") from error
        except (TypeError, ValueError) as error:
            raise UsageError(f"{path}, line {line_number}: {error}") from error
