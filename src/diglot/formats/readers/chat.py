"""Parse CHAT. Each main line is one sentence, and each kind of dependent line a user's tier."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from diglot.annotation.results import Interval, Tier
from diglot.annotation.tracks import parse_track_name
from diglot.formats.chat import DEFAULT_PARTICIPANT, get_terminator
from diglot.formats.document import Document, Sentence, create_header
from diglot.formats.tags import remove_tags
from diglot.text.languages import to_code
from diglot.text.markup import clean_chat_tier
from diglot.text.spacing import NO_SPACE, join_words
from diglot.utils.text_files import read_text

_LINE_PATTERN = re.compile(r"([*%@])([^:\s][^:]*)(?::\s*(.*))?")
_BULLET_PATTERN = re.compile(r"[\x15•](\d+)_(\d+)[\x15•]")
_PRECODE_PATTERN = re.compile(r"\[- (\w+)\]")
_FULL_WIDTH_PUNCTUATION = str.maketrans(".,?!", "。，？！")


def read_chat(path: Path, _tier: str | None) -> Iterator[Document]:
    lines = list(_split_lines(read_text(path)))
    headers = {name: value for kind, name, value in lines if kind == "@"}
    if "Begin" not in headers:
        raise ValueError("not a CHAT file: it has no @Begin line")
    names = _parse_participants(headers.get("Participants", ""))
    main_language = re.split(r"[,\s]", headers.get("Languages", ""))[0]
    times = iter(_resolve_times([value for kind, _, value in lines if kind == "*"]))
    sentences: list[Sentence] = []
    dependent_tiers: dict[str, list[Interval]] = defaultdict(list)
    for kind, name, value in lines:
        if kind == "*":
            channel, speaker = parse_track_name(names.get(name, name))
            code = precode[1] if (precode := _PRECODE_PATTERN.search(value)) else main_language
            language = to_code(code) if code else None
            sentences.append(Sentence(_parse_text(value), *next(times), speaker, channel, language))
        elif kind == "%" and sentences:
            label = _BULLET_PATTERN.sub("", value)
            dependent_tiers[f"%{name}"].append(
                Interval(sentences[-1].start, sentences[-1].end, label)
            )
    tiers = tuple(Tier(name, tuple(intervals)) for name, intervals in dependent_tiers.items())
    header = replace(create_header(), tiers=tiers or None)
    yield Document(header, sentences, normalize_text=_normalize_text)


def _split_lines(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each line's type character, name and value. An indented line continues the last."""
    for line in filter(None, map(str.strip, re.sub(r"\n[\t ]+(?![\s*%@])", " ", text).split("\n"))):
        if not (match := _LINE_PATTERN.fullmatch(line)):
            raise ValueError(f"a CHAT line must start with @, * or %, got {line[:40]!r}")
        yield match[1], match[2], match[3] or ""


def _parse_participants(declarations: str) -> dict[str, str | None]:
    """Map each participant's code to their name, where one is declared."""
    fields = [declaration.split() for declaration in declarations.split(",")]
    names: dict[str, str | None] = {
        row[0]: row[1].replace("_", " ") for row in fields if len(row) > 2
    }
    return {DEFAULT_PARTICIPANT: None} | names


def _resolve_times(utterances: Sequence[str]) -> list[tuple[float, float]]:
    """Return each utterance's interval. Those without a bullet divide the pause around them."""
    times: list[tuple[float, float]] = []
    for index, utterance in enumerate(utterances):
        if bullets := _BULLET_PATTERN.findall(utterance):
            start, end = int(bullets[0][0]) / 1000, int(bullets[-1][1]) / 1000
            pause_start, count = times[-1][1] if times else 0.0, index - len(times)
            if count and start <= pause_start:
                break
            edges = np.linspace(pause_start, start, count + 1).round(3).tolist()
            times += [*pairwise(edges), (start, end)]
    if len(times) < len(utterances):
        raise ValueError(f"an utterance needs a time bullet: {utterances[len(times)][:40]!r}")
    return times


def _parse_text(utterance: str) -> str:
    """Return the spoken words of a main line, with full-width punctuation after Han text."""
    words = clean_chat_tier(_BULLET_PATTERN.sub("", utterance)).split()
    return join_words(
        word.translate(_FULL_WIDTH_PUNCTUATION) if NO_SPACE.search(word) else word for word in words
    )


def _normalize_text(text: str) -> str:
    """Return what CHAT preserves of `text`: its letters outside tags, and its terminator."""
    return join_words(re.findall(r"[^\W_]+", remove_tags(text))) + get_terminator(text)
