"""Build language spans and switches from language-labeled intervals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from diglot.annotation.results import Segmentation, Span, Switch, Turn, Word
from diglot.annotation.tracks import group_by_track
from diglot.text.languages import NO_SPEECH

MAX_SPAN_GAP_SECONDS = 1.0


def merge_adjacent_spans(intervals: Iterable[Span]) -> tuple[Span, ...]:
    """Merge consecutive same-language `intervals` of each track across short pauses."""
    spans: list[Span] = []
    for first, *remaining in group_by_track(intervals).values():
        spans.append(first)
        for interval in remaining:
            gap_seconds = round(interval.start - spans[-1].end, 3)
            if gap_seconds <= MAX_SPAN_GAP_SECONDS and interval.language == spans[-1].language:
                spans[-1] = replace(spans[-1], end=max(spans[-1].end, interval.end))
            else:
                spans.append(interval)
    return tuple(sorted(spans, key=lambda span: span.start))


def find_switches(spans: Iterable[Span]) -> tuple[Switch, ...]:
    """Return a switch at the midpoint between each track's spans in different languages."""
    switches = (
        Switch(
            round((left.end + right.start) / 2, 3), left.language, right.language, speaker, channel
        )
        for (channel, speaker), track_spans in group_by_track(spans).items()
        for left, right in pairwise(track_spans)
        if left.language != right.language
    )
    return tuple(sorted(switches, key=lambda switch: switch.time))


def find_main_language(intervals: Iterable[Span | Word]) -> str:
    """Return the language with the longest total duration."""
    durations: dict[str, float] = defaultdict(float)
    for interval in intervals:
        durations[interval.language] += interval.end - interval.start
    return max(durations, key=durations.__getitem__, default=NO_SPEECH)


def derive_turns(spans: Iterable[Span]) -> tuple[Turn, ...] | None:
    """Return the speaker turns that `spans` imply, or None if no span has a speaker."""
    unlabeled = (Span(span.start, span.end, "", span.speaker) for span in spans)
    merged = merge_adjacent_spans(unlabeled)
    turns = tuple(Turn(span.start, span.end, span.speaker) for span in merged if span.speaker)
    return turns or None


def to_segmentation(
    intervals: Sequence[Span],
    audio: str | None,
    duration: float,
    warnings: Sequence[str],
    turns: Iterable[Turn] | None = None,
) -> Segmentation:
    """Build a result from `intervals`, which must be in time order within each track."""
    spans = merge_adjacent_spans(intervals)
    return Segmentation(
        audio=audio,
        duration=duration,
        language=find_main_language(intervals),
        warnings=tuple(warnings),
        spans=spans,
        switches=find_switches(spans),
        turns=None if turns is None else tuple(turns),
    )
