"""SRT and WebVTT, in cues of one or two lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from diglot.annotation.results import Segmentation, Transcript, Word
from diglot.annotation.tracks import get_track, get_track_labels
from diglot.annotation.transcript import split_long_segment
from diglot.formats.style import Style
from diglot.text.languages import to_name
from diglot.text.spacing import get_display_width
from diglot.utils.time_units import to_timestamp

MIN_CUE_SECONDS, MAX_CUE_SECONDS = 1.0, 7.0
MAX_CUE_LINE_COUNT = 2
# SRT has no escape syntax, so the characters that delimit its tags become look-alikes.
SRT_MARKUP, SRT_MARKUP_SUBSTITUTES = "<>{}", "‹›｛｝"

type Line = Sequence[Word]


@dataclass
class Cue:
    start: float
    end: float
    label: str | None  # of its speaker or channel
    lines: list[Line]

    def format_times(self) -> str:
        return f"{to_timestamp(self.start)} --> {to_timestamp(self.end)}"


def to_srt(result: Segmentation, style: Style) -> str:
    blocks = []
    for number, cue in enumerate(_build_cues(result, style, is_label_visible=True), start=1):
        text = _format_prefix(cue.label) + "\n".join(map(style.format_line, cue.lines))
        text = text.translate(str.maketrans(SRT_MARKUP, SRT_MARKUP_SUBSTITUTES))
        blocks.append(f"{number}\n{cue.format_times().replace('.', ',')}\n{text}\n\n")
    return "".join(blocks)


def to_vtt(result: Segmentation, style: Style) -> str:
    blocks = ["WEBVTT\n\n"]
    for cue in _build_cues(result, style, is_label_visible=False):
        voice = f"<v {escape(cue.label, quote=False)}>" if cue.label else ""
        text = "\n".join(_tag_languages(line, style) for line in cue.lines)
        blocks.append(f"{cue.format_times()}\n{voice}{text}\n\n")
    return "".join(blocks)


def _build_cues(result: Segmentation, style: Style, is_label_visible: bool) -> list[Cue]:
    """Return the cues by start time, each extended to MIN_CUE_SECONDS if the next allows it."""
    labels, cues = get_track_labels(result.spans), []
    if isinstance(result, Transcript):
        for segment in style.filter_words(result).segments:
            label = labels.get(get_track(segment))
            prefix_width = get_display_width(_format_prefix(label)) if is_label_visible else 0
            max_width = max(style.line_width - prefix_width, style.line_width // 2)
            lines = split_long_segment(segment.words, MAX_CUE_SECONDS, max_width, style.format_line)
            cues += _group_lines(lines, label)
    else:
        for span in result.spans:
            name = Word(to_name(span.language), span.start, span.end, span.language, 1.0)
            cues.append(Cue(span.start, span.end, labels[get_track(span)], [[name]]))
    cues.sort(key=lambda cue: cue.start)
    for cue, limit in zip(cues, [*(cue.start for cue in cues[1:]), result.duration], strict=False):
        cue.end = max(cue.end, min(cue.start + MIN_CUE_SECONDS, limit))
    return cues


def _group_lines(lines: Iterator[Line], label: str | None) -> list[Cue]:
    cues: list[Cue] = []
    for line in lines:
        has_room = cues and len(cues[-1].lines) < MAX_CUE_LINE_COUNT
        if has_room and line[-1].end - cues[-1].start <= MAX_CUE_SECONDS:
            cues[-1].end = line[-1].end
            cues[-1].lines.append(line)
        else:
            cues.append(Cue(line[0].start, line[-1].end, label, [line]))
    return cues


def _format_prefix(label: str | None) -> str:
    return f"{label}: " if label else ""


def _tag_languages(line: Line, style: Style) -> str:
    """Wrap each run of words in one language in WebVTT's `<lang>` tag."""
    parts = []
    formatted = zip(line, style.format_words(line), strict=True)
    for language, run in groupby(formatted, lambda pair: pair[0].language):
        separator, *texts = (text for _, pair in run for text in pair)
        parts.append(f"{separator}<lang {language}>{escape(''.join(texts), quote=False)}</lang>")
    return "".join(parts)
