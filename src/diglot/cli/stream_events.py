"""The read-decode loop of `diglot stream`, and the ways to show its events."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from diglot.annotation.transcript import create_segment, to_transcript
from diglot.audio.capture import AudioQueue
from diglot.cli.terminal import Terminal
from diglot.formats.plain import to_json_line, to_text
from diglot.formats.style import Style
from diglot.pipeline.live import Event, LiveSession

POLL_SECONDS = 0.1
MAX_IDLE_POLLS = 20  # input that stalls for this long ends the utterance
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

type EventFormat = Literal["captions", "txt", "json"]

EVENT_FORMATS: dict[str, EventFormat] = {".txt": "txt", ".json": "json"}  # by suffix


class EventPrinter:
    """Prints events in `event_format`, or nothing if it is None."""

    def __init__(self, terminal: Terminal, event_format: EventFormat | None, style: Style) -> None:
        self._terminal, self._format, self._style = terminal, event_format, style
        self._updates_in_place = event_format == "captions" and terminal.is_interactive
        self.shows_partials = self._updates_in_place or event_format == "json"

    def print_event(self, event: Event) -> None:
        if self._format == "json":
            self._terminal.write_bytes(to_json_line(event.to_dict()).encode())
        elif event.type == "partial":
            if self._updates_in_place:
                self._terminal.show_partial(event.start, event.end, event.text)
        elif self._format == "txt":
            transcript = to_transcript([create_segment(event.words)], None, event.end, ())
            self._terminal.write_bytes(to_text(transcript, self._style).encode())
        elif self._format == "captions":
            self._terminal.hide_partial()
            self._terminal.show_segment("", create_segment(event.words))

    def close(self) -> None:
        self._terminal.hide_partial()


def decode_until_stopped(session: LiveSession, audio: AudioQueue, printer: EventPrinter) -> None:
    """Decode until the input ends. One signal stops reading, and a second drops the backlog."""
    idle_poll_count = 0
    try:
        with _count_stop_signals() as get_signal_count:
            while get_signal_count() < 2:
                if get_signal_count():
                    audio.close()
                if (samples := audio.read_samples(POLL_SECONDS)) is None:
                    break
                idle_poll_count = 0 if len(samples) else idle_poll_count + 1
                if idle_poll_count == MAX_IDLE_POLLS:
                    events = session.flush()
                else:
                    has_time = printer.shows_partials and audio.is_empty and not get_signal_count()
                    events = session.accept_waveform(samples, partial=has_time)
                for event in events:
                    printer.print_event(event)
            for event in session.flush():
                printer.print_event(event)
    finally:
        printer.close()


@contextmanager
def _count_stop_signals() -> Iterator[Callable[[], int]]:
    received: list[int] = []
    handlers = [signal.signal(each, lambda n, _: received.append(n)) for each in STOP_SIGNALS]
    try:
        yield received.__len__
    finally:
        for number, handler in zip(STOP_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)
