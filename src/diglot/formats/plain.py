"""Plain text and JSON Lines."""

import json
from typing import TYPE_CHECKING, Any

from diglot.annotation.results import Identification, Result, Segmentation, Transcript
from diglot.annotation.tracks import get_track, get_track_labels
from diglot.utils.console import escape_control_characters

if TYPE_CHECKING:
    from diglot.formats.style import Style


def to_text(result: Result, style: Style) -> str:
    """Write one line per segment, per span of a Segmentation, or per Identification."""
    lines = []
    if isinstance(result, Transcript):
        labels = get_track_labels(result.segments)
        for segment in style.filter_words(result).segments:
            label, text = labels[get_track(segment)], style.format_line(segment.words)
            lines.append(f"{label}: {text}" if label else text)
    elif isinstance(result, Segmentation):
        labels = get_track_labels(result.spans)
        for span in result.spans:
            label = labels[get_track(span)]
            text = f"{span.start:.3f}\t{span.end:.3f}\t{span.language}"
            lines.append(f"{text}\t{label}" if label else text)
    else:
        assert isinstance(result, Identification)
        audio = escape_control_characters(result.audio or "")
        lines.append(f"{result.language}\t{result.probability}\t{audio}")
    return "".join(f"{line}\n" for line in lines)


def to_json(result: Result) -> str:
    return to_json_line(result.to_dict())


def to_json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"
