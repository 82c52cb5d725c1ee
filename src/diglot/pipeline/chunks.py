"""Endpointing of all the tracks of a recording, merged by time."""

from collections.abc import Iterable, Iterator
from itertools import chain

from diglot.audio.channels import Tracks
from diglot.audio.endpointing import Endpointer, SpeechChunk


def detect_track_chunks(blocks: Iterable[Tracks]) -> Iterator[SpeechChunk]:
    """Yield speech chunks by start time, with one endpointer for each track while it exists."""
    endpointers: dict[int | None, Endpointer] = {}
    pending: list[SpeechChunk] = []
    position = 0
    for tracks in chain(blocks, [{}]):
        for channel in endpointers.keys() - tracks.keys():
            pending += endpointers.pop(channel).flush_chunks()
        for channel, waveform in tracks.items():
            if channel not in endpointers:
                endpointers[channel] = Endpointer(channel=channel, start_sample=position)
            pending += endpointers[channel].accept_waveform(waveform)
        position += max(map(len, tracks.values()), default=0)
        watermark = min((each.start_sample for each in endpointers.values()), default=position)
        pending.sort(key=lambda chunk: (chunk.start_sample, chunk.channel or 0))
        while pending and pending[0].start_sample <= watermark:
            yield pending.pop(0)
