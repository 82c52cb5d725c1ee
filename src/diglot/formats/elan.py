"""Write ELAN's annotation format, EAF."""

import mimetypes
import os
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from pympi.Elan import Eaf, to_adocument

from diglot.annotation.results import Segmentation
from diglot.formats.media import get_media_path
from diglot.formats.tiers import to_tiers
from diglot.utils.console import escape_control_characters

DURATION_PROPERTY = "duration"  # EAF itself leaves the duration to the media file
CHANNEL_PROPERTY = "channel"

_INVALID_XML_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_eaf(result: Segmentation, directory: Path) -> str:
    eaf = Eaf(author="diglot")
    eaf.remove_tier("default")
    eaf.add_property(DURATION_PROPERTY, str(result.duration))
    if result.channel:
        eaf.add_property(CHANNEL_PROPERTY, str(result.channel))
    if media_path := get_media_path(result):
        _link_media(eaf, media_path.resolve(), directory.resolve())
    for tier, track in to_tiers(result):
        eaf.add_tier(tier.name, part=track.speaker)
        for start, end, label in tier.intervals:
            start_ms = round(start * 1000)  # EAF has no points, so one lasts a millisecond
            eaf.add_annotation(tier.name, start_ms, max(round(end * 1000), start_ms + 1), label)
    document = _INVALID_XML_PATTERN.sub(
        "\ufffd", ElementTree.tostring(to_adocument(eaf), "unicode")
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}'


def _link_media(eaf: Eaf, path: Path, directory: Path) -> None:
    relative_url = None
    with suppress(ValueError):  # on Windows, there is no relative path to another drive
        relative_path = Path(os.path.relpath(path, directory))
        relative_url = escape_control_characters(f"./{relative_path.as_posix()}")
    mime_type = mimetypes.guess_file_type(path)[0] or "audio/*"
    eaf.add_linked_file(path.as_uri(), relative_url, mime_type)
