"""Markdown and docx: the transcript in paragraphs, each headed by its speaker and start time."""

import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from diglot.annotation.results import Segment, Transcript
from diglot.annotation.tracks import get_track, get_track_labels
from diglot.formats.style import Style
from diglot.text.mandarin import to_script
from diglot.utils.console import escape_control_characters
from diglot.utils.time_units import to_timestamp

MAX_PARAGRAPH_PAUSE_SECONDS = 2.0
MAX_PARAGRAPH_SECONDS = 45.0

_MARKDOWN_SYNTAX_PATTERN = re.compile(r"[\\`*_\[\]<>#&~|$]")


class Paragraph(NamedTuple):
    label: str | None  # of its speaker or channel
    timestamp: str
    text: str


def to_markdown(result: Transcript, style: Style) -> str:
    blocks = [f"# {_escape_markdown(_get_title(result))}"]
    for label, timestamp, text in _build_paragraphs(result, style):
        prefix = f"**{_escape_markdown(label)}** " if label else ""
        blocks.append(f"{prefix}({timestamp}) {_escape_markdown(text)}")
    return "\n\n".join(blocks) + "\n"


def to_docx(result: Transcript, style: Style) -> bytes:
    import docx  # slow to import, and Markdown does not need it
    from docx.oxml.ns import qn

    document = docx.Document()
    properties = document.core_properties
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    # The template's East Asian language is Japanese, whose fonts lack many Chinese characters.
    language = _get_east_asian_language(result)
    document.styles.element.find(".//{*}lang").set(qn("w:eastAsia"), language)
    document.settings.element.find("{*}themeFontLang").set(qn("w:eastAsia"), language)
    document.add_heading(_get_title(result))
    for label, timestamp, text in _build_paragraphs(result, style):
        paragraph = document.add_paragraph()
        if label:
            paragraph.add_run(f"{escape_control_characters(label)} ", "Strong")
        paragraph.add_run(f"({timestamp}) ", "Subtle Emphasis")
        paragraph.add_run(escape_control_characters(text))
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _build_paragraphs(result: Transcript, style: Style) -> Iterator[Paragraph]:
    groups: list[list[Segment]] = []
    for segment in style.filter_words(result).segments:
        if groups and _continues_paragraph(segment, groups[-1]):
            groups[-1].append(segment)
        else:
            groups.append([segment])
    labels = get_track_labels(result.segments)
    for segments in groups:
        text = style.format_line([word for segment in segments for word in segment.words])
        timestamp = to_timestamp(segments[0].start).partition(".")[0]
        yield Paragraph(labels[get_track(segments[0])], timestamp, text)


def _continues_paragraph(segment: Segment, paragraph: list[Segment]) -> bool:
    return (
        get_track(segment) == get_track(paragraph[0])
        and segment.start - paragraph[-1].end <= MAX_PARAGRAPH_PAUSE_SECONDS
        and segment.end - paragraph[0].start <= MAX_PARAGRAPH_SECONDS
    )


def _get_east_asian_language(result: Transcript) -> str:
    chinese = "zh-CN" if to_script(result.text, "simplified") == result.text else "zh-TW"
    return {"ja": "ja-JP", "ko": "ko-KR"}.get(result.language, chinese)


def _get_title(result: Transcript) -> str:
    return escape_control_characters(Path(result.audio or "Transcript").name)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX_PATTERN.sub(r"\\\g<0>", text)
