"""Group and name annotations by track: one speaker on one channel."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Protocol

_TRACK_NAME_PATTERN = re.compile(r"(?i)(?:(.*?) \()?channel (\d+)\)?")


class Track(NamedTuple):
    """Annotations may overlap in time across tracks, but not within one."""

    channel: int | None = None
    speaker: str | None = None


class Tracked(Protocol):
    @property
    def channel(self) -> int | None: ...
    @property
    def speaker(self) -> str | None: ...


def get_track(annotation: Tracked) -> Track:
    return Track(annotation.channel, annotation.speaker)


def group_by_track[T: Tracked](annotations: Iterable[T]) -> dict[Track, list[T]]:
    """Return the annotations of each track, with the tracks in order of appearance."""
    groups: dict[Track, list[T]] = defaultdict(list)
    for annotation in annotations:
        groups[get_track(annotation)].append(annotation)
    return dict(groups)


def get_track_labels(annotations: Iterable[Tracked]) -> dict[Track, str | None]:
    """Return the display name of each track: its speaker, else its channel if there are several."""
    tracks = dict.fromkeys(map(get_track, annotations))
    is_multichannel = len({track.channel for track in tracks}) > 1
    return {
        track: track.speaker or (format_track_name(track) if is_multichannel else "") or None
        for track in tracks
    }


def format_track_name(track: Track) -> str:
    """Return `S1`, `Channel 2` or `S1 (channel 2)`."""
    if track.speaker and track.channel:
        return f"{track.speaker} (channel {track.channel})"
    return f"Channel {track.channel}" if track.channel else track.speaker or ""


def parse_track_name(name: str | None) -> Track:
    """Invert `format_track_name`."""
    if name and (match := _TRACK_NAME_PATTERN.fullmatch(name)):
        return Track(int(match[2]), match[1])
    return Track(None, name or None)
