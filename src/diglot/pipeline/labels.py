"""The channel and speaker labels of a recording's words and spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, groupby, pairwise
from operator import attrgetter

from diglot.annotation.results import Segment, Span, Turn, Word
from diglot.annotation.transcript import create_segment

type TurnsByChannel = Mapping[int | None, Sequence[Turn]]  # each in order, without overlap


@dataclass(frozen=True)
class TrackLabels:
    """A snapshot of the labels, which can change until the last chunk has been processed."""

    channels: Mapping[int | None, int | None]  # from the track's key to its label
    turns: TurnsByChannel  # empty without diarization

    def label_segments(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Label the words, and split each segment where their speaker changes."""
        for segment in segments:
            words = map(self._label_interval, segment.words)
            for _, group in groupby(words, attrgetter("speaker")):
                yield create_segment(list(group))

    def label_spans(self, spans: Iterable[Span]) -> Iterator[Span]:
        """Label `spans`, split where the speaker changes."""
        for span in spans:
            turns = find_overlapping_turns(self.turns.get(span.channel, ()), span.start, span.end)
            changes = [
                right.start for left, right in pairwise(turns) if left.speaker != right.speaker
            ]
            for start, end in pairwise([span.start, *changes, span.end]):
                yield self._label_interval(replace(span, start=start, end=end))

    def _label_interval[T: (Span, Word)](self, interval: T) -> T:
        """Use the speaker of the turn with the most overlap, or else of the nearest turn."""
        turns = self.turns.get(interval.channel, ())
        turn = max(
            find_overlapping_turns(turns, interval.start, interval.end, margin=1),
            key=lambda turn: min(turn.end, interval.end) - max(turn.start, interval.start),
            default=None,
        )
        channel = self.channels[interval.channel]
        return replace(interval, channel=channel, speaker=turn.speaker if turn else None)


def find_overlapping_turns(
    turns: Sequence[Turn], start: float, end: float, margin: int = 0
) -> Sequence[Turn]:
    """Return the `turns` that overlap the interval, and `margin` more on either side."""
    first = bisect_right(turns, start, key=attrgetter("end"))
    last = bisect_left(turns, end, key=attrgetter("start"))
    return turns[max(first - margin, 0) : last + margin]


def rename_speakers(turns: TurnsByChannel, names: Sequence[str]) -> TurnsByChannel:
    """Give each channel's clusters `names`, and then S1, S2…, in order of first appearance."""
    appearances = sorted(
        ((turn.start, channel, turn.speaker) for channel in turns for turn in turns[channel]),
        key=lambda appearance: appearance[0],
    )
    clusters = dict.fromkeys(appearance[1:] for appearance in appearances)
    defaults = (name for number in count(len(names) + 1) if (name := f"S{number}") not in names)
    labels = dict(zip(clusters, chain(names, defaults), strict=False))
    return {
        channel: [replace(turn, speaker=labels[channel, turn.speaker]) for turn in turns[channel]]
        for channel in turns
    }
