"""Removal of what is not speech from transcripts: subtitle and CHAT syntax, tags and labels."""

import html
import re
from collections import Counter

_TIMESTAMP = r"(?:\d+:)?\d\d?:\d\d(?:[.,]\d+)?"
_CUE_TIMING_PATTERN = re.compile(f"(?m)^[ \t]*{_TIMESTAMP}[ \t]*-->.*")
_LINE_TIMESTAMP_PATTERN = re.compile(
    # Without brackets, "3:30 is fine" is speech.
    f"(?m)^[ \t]*(?:{_TIMESTAMP}[ \t]*$|(?:(?=\\d+:\\d\\d[:.]|00:){_TIMESTAMP}[ \t-]*){{1,2}})"
)
_CHAT_TIER_PATTERN = re.compile(r"(?m)^\*[\w-]+:[ \t]+(.*(?:\n[ \t].*)*)")
_CHAT_SUBSTITUTIONS = (
    (
        r"\x15[^\x15]*\x15|\[[^\[\]]*\]|&[=*{}]\S+|(?<!\S)\([\d:.]+\)|(?<!\S)(?:0\S*|xxx|yyy|www)(?!\S)",
        " ",
    ),
    (r"@[\w:+&$]+|(?<!\w)&[-+~]?|\(\w+\)|(?<=\w)[:^]+|[<>‹›⌈⌉⌊⌋↑↓„‡]", ""),
    (r"(?<!\S)\+\S*?([.?!]?)(?!\S)", r"\1"),  # terminators and linkers
    (r"[+_]", " "),
    (r"\s+", " "),
    (r" (?=[,.?!，。？！])", ""),
)
_EVENTS = (
    r"laugh\w*|applause|music|cough\w*|sigh\w*|noise|silence|pause|inaudible|unintelligible"
    r"|crosstalk|笑[声聲]?|大笑|[鼓]?掌[声聲]?|咳嗽|音[乐樂]|[听聽]不清楚?"
)
_TAG_PATTERN = re.compile(
    r"\[[^\[\]\n]*\]|［[^［］\n]*］|\{[^{}\n]*\}|[♪♫]"
    f"|[(（【*](?:{_EVENTS}|{_TIMESTAMP})[)）】*]",
    re.IGNORECASE,
)
_ELEMENT_PATTERN = re.compile(r"\*\*|<rt>[^<]*|<[^<>\s][^<>\n]*>")
_NAME = r"[^\W\d_][\w.'’·-]{0,19}(?: [A-Z\d][\w.'’-]{0,19}){0,3}"
_LABEL_PATTERN = re.compile(rf"(?m)^[ \t>-]*({_NAME}) *(?:：|:(?!\d|//))")
# A line such as `Speaker 1  0:03`, which transcription services put above each turn.
_TURN_HEADING_PATTERN = re.compile(rf"(?m)^{_NAME}[ \t]+{_TIMESTAMP}[ \t]*$")
_DIALOGUE_DASH_PATTERN = re.compile(r"(?m)^[ \t]*(?:>>|[-–—](?!\d))")
_ASIDE_PATTERN = re.compile(r"[(（【][^()（）【】\n]*[)）】]")


def extract_speech(text: str) -> str:
    """Return the spoken text of a plain, SRT, WebVTT or CHAT transcript."""
    text = "\n".join(text.removeprefix("\ufeff").splitlines())
    if tiers := _CHAT_TIER_PATTERN.findall(text):
        text = "\n".join(map(clean_chat_tier, tiers))
    elif _CUE_TIMING_PATTERN.search(text):
        text = _extract_cue_text(text)
    text = html.unescape(_TAG_PATTERN.sub(" ", _ELEMENT_PATTERN.sub("", text)))
    text = _LINE_TIMESTAMP_PATTERN.sub("", text)
    if _TURN_HEADING_PATTERN.match(text.lstrip()) and len(_TURN_HEADING_PATTERN.findall(text)) > 1:
        text = _TURN_HEADING_PATTERN.sub("", text)
    label_counts = Counter(_LABEL_PATTERN.findall(text))

    def remove_label(match: re.Match[str]) -> str:
        name = match[1]
        is_quotation = name.endswith(tuple("说說道问問答"))
        is_label = label_counts[name] > 1 or re.fullmatch(r"[A-Z]{1,3}|.*\d", name)
        return "" if is_label and not is_quotation else match[0]

    return _DIALOGUE_DASH_PATTERN.sub("", _LABEL_PATTERN.sub(remove_label, text))


def find_optional_spans(text: str) -> list[tuple[int, int]]:
    """Return the offsets of text that may be speech or annotation: labels and parentheses."""
    patterns = (_LABEL_PATTERN, _TURN_HEADING_PATTERN, _ASIDE_PATTERN)
    return sorted(match.span() for pattern in patterns for match in pattern.finditer(text))


def clean_chat_tier(tier: str) -> str:
    """Return the spoken words of a CHAT main tier, without its speaker code."""
    for pattern, replacement in _CHAT_SUBSTITUTIONS:
        tier = re.sub(pattern, replacement, tier)
    return tier


def _extract_cue_text(text: str) -> str:
    """Return the text after each timing line, without the next cue's identifier or comments."""
    is_webvtt = text.startswith("WEBVTT")
    _, *cues = _CUE_TIMING_PATTERN.split(text)
    cue_end = r"\n[ \t]*\n" if is_webvtt else r"\n[ \t]*\d+[ \t]*\n\Z"
    last_index = len(cues) - 1
    return "\n".join(
        re.split(cue_end, cue)[0] if is_webvtt or index < last_index else cue
        for index, cue in enumerate(cues)
    )
