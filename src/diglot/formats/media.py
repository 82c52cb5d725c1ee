"""The media file that an annotation file links to."""

import mimetypes
from pathlib import Path

from diglot.annotation.results import Result
from diglot.formats.readers import READERS

# Video containers that `mimetypes` lacks or misnames on some systems.
_VIDEO_SUFFIXES = (".flv", ".m2ts", ".mkv", ".mts", ".ts", ".wmv")


def get_media_path(result: Result) -> Path | None:
    """Return `result.audio`, unless it is absent or names the annotation file itself."""
    path = Path(result.audio) if result.audio else None
    return path if path and path.suffix.lower() not in READERS else None


def is_video(path: Path) -> bool:
    mime_type = mimetypes.guess_file_type(path)[0] or ""
    return path.suffix.lower() in _VIDEO_SUFFIXES or mime_type.startswith("video/")
