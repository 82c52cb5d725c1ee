"""CSV with one row per word, span, recording or switch."""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from diglot.annotation.results import Identification, Result, Segmentation, Span, Transcript, Word
from diglot.annotation.tracks import get_track, group_by_track
from diglot.text.spacing import join_words

CONTEXT_WORD_COUNT = 5
TRACK_COLUMNS = ["speaker", "channel"]
SWITCH_COLUMNS = [
    *("audio", "time", "from", "to", *TRACK_COLUMNS, "pause"),
    *("word_before", "word_after", "context_before", "context_after"),
]
FORMULA_PREFIX = r"\s*[=+\-@＝＋－＠]|[\t\r\n]"  # starts a cell that a spreadsheet would evaluate

type Row = Sequence[str | float | None]


def to_csv(result: Result, stream_index: int | None = None) -> str:
    """Write the track columns if any row has a track, or if other results share the header."""
    items: Sequence[Word | Span | Identification]
    if isinstance(result, Transcript):
        items, columns = result.words, ["start", "end", "language", "confidence", "text"]
    elif isinstance(result, Segmentation):
        items, columns = result.spans, ["start", "end", "language"]
    else:
        assert isinstance(result, Identification)
        items, columns = [result], ["duration", "language", "probability"]
    if isinstance(result, Segmentation) and (
        stream_index is not None or any(any(get_track(span)) for span in result.spans)
    ):
        columns += TRACK_COLUMNS
    rows = [[result.audio, *(getattr(item, column) for column in columns)] for item in items]
    return format_csv(rows if stream_index else [["audio", *columns], *rows])


def to_switches(result: Segmentation, stream_index: int | None = None) -> str:
    """Write one row per switch, with the pause and the same speaker's words on either side."""
    rows = list(_describe_switches(result))
    return format_csv(rows if stream_index else [SWITCH_COLUMNS, *rows])


def format_csv(rows: Iterable[Row]) -> str:
    """Serialize `rows`, with an apostrophe before each cell that would be a formula."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_escape_formula, row) for row in rows)
    return file.getvalue()


def _describe_switches(result: Segmentation) -> Iterator[Row]:
    spans_by_track = group_by_track(result.spans)
    words_by_track = group_by_track(result.words if isinstance(result, Transcript) else ())
    for switch in result.switches:
        spans, words = spans_by_track[get_track(switch)], words_by_track.get(get_track(switch), [])
        span_index = bisect_right(spans, switch.time, key=_get_midpoint)
        word_index = bisect_right(words, switch.time, key=_get_midpoint)
        before = [word.text for word in words[max(word_index - CONTEXT_WORD_COUNT, 0) : word_index]]
        after = [word.text for word in words[word_index : word_index + CONTEXT_WORD_COUNT]]
        yield [
            *(result.audio, switch.time, switch.from_, switch.to, switch.speaker, switch.channel),
            round(spans[span_index].start - spans[span_index - 1].end, 3),
            *map(join_words, (before[-1:], after[:1], before, after)),
        ]


def _get_midpoint(interval: Span | Word) -> float:
    return (interval.start + interval.end) / 2


def _escape_formula(cell: str | float | None) -> str | float | None:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_PREFIX, cell) else cell
