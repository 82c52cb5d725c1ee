"""Group words into segments, and segments into a transcript."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from diglot.annotation.results import Segment, Span, Transcript, Turn, Word
from diglot.annotation.timeline import (
    MAX_SPAN_GAP_SECONDS,
    find_main_language,
    to_segmentation,
)
from diglot.annotation.tracks import group_by_track
from diglot.text.sentences import ends_sentence, is_bound_pair
from diglot.text.spacing import get_display_width, join_words
from diglot.text.units import is_filler

MAX_SEGMENT_SECONDS = 12.0


def to_segments(words: Sequence[Word]) -> Iterator[Segment]:
    """Split each track's `words` at sentence ends and long pauses, and order by start time."""
    segments = (
        create_segment(part)
        for track_words in group_by_track(words).values()
        for sentence in _split_sentences(track_words)
        for part in split_long_segment(sentence, MAX_SEGMENT_SECONDS)
    )
    return iter(sorted(segments, key=lambda segment: segment.start))


def join_word_texts(words: Iterable[Word]) -> str:
    return join_words(word.text for word in words)


def create_segment(words: Sequence[Word]) -> Segment:
    """Return one segment of `words`, which must be non-empty and on one track."""
    first = words[0]
    text, language = join_word_texts(words), find_main_language(words)
    return Segment(
        text, first.start, words[-1].end, language, tuple(words), first.speaker, first.channel
    )


def split_long_segment(
    words: Sequence[Word],
    max_seconds: float,
    max_width: float = float("inf"),
    format_line: Callable[[Sequence[Word]], str] = join_word_texts,
) -> Iterator[Sequence[Word]]:
    """Bisect `words`, preferably at a pause or punctuation, until each part is within limits."""
    seconds, width = words[-1].end - words[0].start, get_display_width(format_line(words))
    if len(words) < 2 or (seconds <= max_seconds and width <= max_width):
        yield words
        return

    def score_split(index: int) -> float:
        left, right = words[index - 1], words[index]
        syntax = -0.3 * is_bound_pair(left.text, right.text) if left.text[-1].isalnum() else 0.4
        return min(right.start - left.end, 0.5) + syntax - 1.5 * abs(index / len(words) - 0.5)

    split_index = max(range(1, len(words)), key=score_split)
    yield from split_long_segment(words[:split_index], max_seconds, max_width, format_line)
    yield from split_long_segment(words[split_index:], max_seconds, max_width, format_line)


def to_transcript(
    segments: Sequence[Segment],
    audio: str | None,
    duration: float,
    warnings: Sequence[str],
    turns: Iterable[Turn] | None = None,
) -> Transcript:
    """Build a result with segments and words sorted by start time.

    `text` follows the segments, so simultaneous sentences are not interleaved word by word.
    """
    segments = sorted(segments, key=lambda segment: segment.start)
    words = [word for segment in segments for word in segment.words]
    spans = [span for track in group_by_track(words).values() for span in _get_word_spans(track)]
    timeline = to_segmentation(spans, audio, duration, warnings, turns)
    return Transcript(
        **vars(replace(timeline, language=find_main_language(words))),  # spans relabel fillers
        text=join_word_texts(words),
        words=tuple(sorted(words, key=lambda word: word.start)),
        segments=tuple(segments),
    )


def map_words(
    transcript: Transcript, function: Callable[[Sequence[Word]], Sequence[Word]]
) -> Transcript:
    """Apply `function` to each segment's words, and rebuild all that derives from them."""
    mapped = (function(segment.words) for segment in transcript.segments)
    return replace_segments(transcript, [create_segment(words) for words in mapped if words])


def replace_segments(transcript: Transcript, segments: Sequence[Segment]) -> Transcript:
    """Return `transcript` with `segments`, and with all fields that derive from them rebuilt."""
    rebuilt = to_transcript(segments, None, 0, ())
    derived = ("language", "spans", "switches", "text", "words", "segments")
    return replace(transcript, **{name: getattr(rebuilt, name) for name in derived})


def _split_sentences(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    pairs = enumerate(pairwise(words), start=1)
    boundaries = [index for index, pair in pairs if _is_sentence_boundary(*pair)]
    return (words[start:end] for start, end in pairwise([0, *boundaries, len(words)]))


def _is_sentence_boundary(word: Word, next_word: Word) -> bool:
    is_long_pause = next_word.start - word.end > MAX_SPAN_GAP_SECONDS
    return is_long_pause or ends_sentence(word.text, next_word.text)


def _get_word_spans(words: Sequence[Word]) -> Iterator[Span]:
    """Yield one span per word. A run of only fillers takes the preceding language."""
    language = next((word.language for word in words if not is_filler(word.text)), None)
    for run_language, group in groupby(words, lambda word: word.language):
        run = list(group)
        if language is None or not all(is_filler(word.text) for word in run):
            language = run_language
        for word in run:
            yield Span(word.start, word.end, language, word.speaker, word.channel)
