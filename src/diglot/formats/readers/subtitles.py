"""Parse SRT and WebVTT. Each cue is one sentence."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import unescape
from pathlib import Path

import pysubs2

from diglot.annotation.tracks import parse_track_name
from diglot.formats.document import Document, Sentence, create_header, normalize_spacing
from diglot.formats.subtitles import SRT_MARKUP, SRT_MARKUP_SUBSTITUTES
from diglot.text.spacing import join_words
from diglot.utils.text_files import read_text

# Comment and style blocks, and cue identifiers, which pysubs2 would append to the previous cue.
_VTT_METADATA_PATTERN = re.compile(
    r"(?<=\n\n)(?:(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*|(?!.*-->).+\n(?=.*-->))"
)
_MARKUP_PATTERN = re.compile(
    r"</?(?:[biusc]|v|lang|font|ruby)\b[^<>]*>|<rt>.*?</rt>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)
_VOICE_PATTERN = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
_LANGUAGE_PATTERN = re.compile(r"<lang ([a-z]{2,3})\b[^<>]*>([^<]*)")
_SPEAKER_PREFIX_PATTERN = re.compile(
    r"([^:：,，.。?？!！]{1,40}(?:\. [^:：]{1,30})?)(?::\s|：)(.*)"
)
_GENERATED_LABEL_PATTERN = re.compile(r"S\d+|Channel \d+")


def read_subtitles(path: Path, _tier: str | None) -> Iterator[Document]:
    text, is_vtt = read_text(path), path.suffix.lower() == ".vtt"
    text = re.sub(r"(?m)[^\S\n]+$", "", text)
    text = _VTT_METADATA_PATTERN.sub("", text) if is_vtt else text
    with warnings.catch_warnings(action="ignore"):  # about missed cues, which are an error below
        cues = pysubs2.SSAFile.from_string(text, "vtt" if is_vtt else "srt", keep_html_tags=True)
    if not cues and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise ValueError("no cue has a valid timing line")
    if invalid := next(
        (line for cue in cues for line in cue.text.split(r"\N") if _is_timing_line(line)), None
    ):
        raise ValueError(f"invalid timing line: {invalid!r}")
    sentences = [_parse_cue(cue, is_vtt) for cue in cues]
    sentences = sentences if is_vtt else _split_speaker_prefixes(sentences)
    yield Document(create_header(), sentences, normalize_text=normalize_spacing)


def _is_timing_line(line: str) -> bool:
    return bool(re.search(r"\d:\d.*(?:->|→).*\d:\d", line))


def _parse_cue(cue: pysubs2.SSAEvent, is_vtt: bool) -> Sentence:
    lines = (_MARKUP_PATTERN.sub("", line).strip() for line in cue.text.split(r"\N"))
    text = join_words(filter(None, lines))
    text = (
        unescape(text)
        if is_vtt
        else text.translate(str.maketrans(SRT_MARKUP_SUBSTITUTES, SRT_MARKUP))
    )
    voice = _VOICE_PATTERN.search(cue.text)
    channel, speaker = parse_track_name(voice and unescape(voice[1]).strip())
    languages = Counter(code for code, run in _LANGUAGE_PATTERN.findall(cue.text) for _ in run)
    language = max(languages, key=languages.__getitem__, default=None)
    return Sentence(text, cue.start / 1000, cue.end / 1000, speaker, channel, language)


def _split_speaker_prefixes(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Read `Name: text` as a speaker if most cues have that form, or diglot generated the name.

    A cue without a prefix continues the previous speaker.
    """
    matches = [_SPEAKER_PREFIX_PATTERN.fullmatch(sentence.text) for sentence in sentences]
    names = [match[1] for match in matches if match]
    are_most_labeled = len(names) > max(len(sentences) / 2, 1)
    if not (are_most_labeled or any(map(_GENERATED_LABEL_PATTERN.fullmatch, names))):
        return list(sentences)
    labeled, track = [], parse_track_name(None)
    for sentence, match in zip(sentences, matches, strict=True):
        track = parse_track_name(match[1].strip()) if match else track
        text = match[2].strip() if match else sentence.text
        labeled.append(replace(sentence, text=text, speaker=track.speaker, channel=track.channel))
    return labeled
