"""The format-independent content of a saved result, before edited text is timed."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from diglot.annotation.results import Alternatives, Segmentation, Span, Word
from diglot.annotation.tracks import get_track, group_by_track
from diglot.annotation.transcript import join_word_texts, to_segments
from diglot.formats.tags import remove_tags
from diglot.text.spacing import join_words


@dataclass(frozen=True)
class Sentence:
    """A segment's final text. It needs timing unless `words` spell it."""

    text: str
    start: float
    end: float
    speaker: str | None = None
    channel: int | None = None
    language: str | None = None  # if the file states one
    words: tuple[Word, ...] = ()

    def __post_init__(self) -> None:
        validate_times(self.start, self.end)

    def has_conflict(self) -> bool:
        """Whether `text` and `words` differ in more than spacing and tags."""
        texts = (self.text, " ".join(word.text for word in self.words))
        return len({normalize_spacing(remove_tags(text)) for text in texts}) > 1

    def adopt_words(self) -> Sentence:
        """Return the sentence with the text of its `words`."""
        return replace(self, text=join_word_texts(self.words))


def normalize_spacing(text: str) -> str:
    """Collapse whitespace, and remove it next to scripts that do not separate words."""
    return join_words(text.split())


@dataclass
class Document:
    """`header` holds every field that is not derived. Its duration is 0 if the file has none."""

    header: Segmentation
    sentences: list[Sentence] | None  # None for a timeline, whose spans are in `header`
    alternatives: tuple[Alternatives, ...] = ()
    # The index of each sentence whose text or words were edited, and whether it seems the text.
    conflicts: dict[int, bool] = field(default_factory=dict)
    has_raw_words: bool = True  # a word may be a tag, or several words
    # Maps text to what the format preserves of it. None if the format has word times.
    normalize_text: Callable[[str], str] | None = field(default=None, kw_only=True)

    def add_warning(self, warning: str) -> None:
        self.header = replace(self.header, warnings=(*self.header.warnings, warning))


def create_header(
    audio: str | None = None, duration: float = 0.0, spans: Iterable[Span] = ()
) -> Segmentation:
    return Segmentation(audio, duration, "", (), tuple(spans), ())


def validate_times(start: float, end: float) -> None:
    if not 0 <= start <= end < math.inf:
        raise ValueError(f"times must satisfy 0 <= start <= end, got {start} and {end}")


def attach_words(sentences: Sequence[Sentence], words: Iterable[Word]) -> list[Sentence]:
    """Give each word to the sentence of its track that it overlaps most.

    Words that overlap none form further sentences, after `sentences`.
    """
    tracks = group_by_track(sorted(sentences, key=lambda sentence: sentence.start))
    attached: dict[int, list[Word]] = {id(sentence): [] for sentence in sentences}
    unattached: list[Word] = []
    for word in sorted(words, key=lambda word: word.start):
        validate_times(word.start, word.end)
        candidates = tracks.get(get_track(word), [])
        index = bisect_right(candidates, word.start, key=lambda sentence: sentence.start)
        overlaps = {
            id(sentence): min(word.end, sentence.end) - max(word.start, sentence.start)
            for sentence in candidates[max(index - 2, 0) : index + 1]
        }
        best = max(overlaps, key=overlaps.__getitem__, default=None)
        is_inside = best and overlaps[best] >= min(word.end - word.start, 1e-6)
        (attached[best] if best and is_inside else unattached).append(word)
    return [
        *(replace(sentence, words=tuple(attached[id(sentence)])) for sentence in sentences),
        *(
            Sentence(part.text, part.start, part.end, part.speaker, part.channel, words=part.words)
            for part in to_segments(unattached)
        ),
    ]
