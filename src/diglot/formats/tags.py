"""Annotators' tags for silence and non-speech events, which are not words."""

import re

from diglot.annotation.results import Word
from diglot.text.languages import is_writable

SILENCE_LABELS = frozenset(["sil", "sp", "spn", "<eps>", "<sil>", "<p:>", "#"])

_TAG_PATTERN = re.compile(
    r"\[[^\[\]]*\]|<[^<>\s]*>|\{[^{}]*\}|【[^【】]*】|(?<!\S)(?:sil|sp|spn|SIL|SPN|#)(?!\S)"
    r"|^\s*[(（][^()（）]*[)）]\s*$"
)


def is_placeholder(word: Word) -> bool:
    """Whether `word`, such as `[Minnan]`, stands for speech that the recognizer cannot write."""
    return not is_writable(word.language) and word.text.startswith("[") and word.text.endswith("]")


def find_event_tags(text: str) -> list[str]:
    """Return the tags in `text`, other than those for silence."""
    tags = (tag.strip() for tag in _TAG_PATTERN.findall(text))
    return [tag for tag in tags if tag.lower() not in SILENCE_LABELS]


def remove_tags(text: str) -> str:
    return " ".join(_TAG_PATTERN.sub(" ", text).split())
