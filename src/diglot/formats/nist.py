"""NIST's CTM and RTTM, as sctk's validators define them."""

from pathlib import Path

from diglot.annotation.results import Result, Segmentation, Transcript
from diglot.formats.identifiers import strip_punctuation, to_identifier

MAX_RTTM_CHANNEL = 2


def to_ctm(result: Transcript, recording_id: str | None = None) -> str:
    """Write one line per word, sorted by channel and time as sclite requires."""
    source = _get_source_field(result, recording_id)
    return "".join(
        f"{source} {word.channel or result.channel or 1}"
        f" {word.start:.3f} {word.end - word.start:.3f}"
        f" {strip_punctuation(word.text)} {word.confidence:.3f}"
        + (f" lex {to_identifier(word.speaker)}\n" if word.speaker else "\n")
        for word in sorted(result.words, key=lambda word: word.channel or 1)
    )


def to_rttm(result: Segmentation, recording_id: str | None = None) -> str:
    """Write the speaker turns. Without them, write the spans with languages as speaker names."""
    if result.turns is None:
        rows = [(span.channel, span.start, span.end, span.language) for span in result.spans]
    else:
        channels = {span.speaker: span.channel for span in result.spans}
        rows = [
            (channels.get(turn.speaker), turn.start, turn.end, turn.speaker)
            for turn in result.turns
        ]
    source = _get_source_field(result, recording_id)
    declarations, lines = {}, []
    for row_channel, start, end, label in rows:
        channel = row_channel or result.channel or 1
        # RTTM has only two channels, so each further one becomes a recording of its own.
        is_extra_channel = channel > MAX_RTTM_CHANNEL
        location = f"{source}-channel{channel} 1" if is_extra_channel else f"{source} {channel}"
        name = "_".join(label.replace(";", "_").split())  # a semicolon starts a comment
        declarations[location, name] = f"SPKR-INFO {location} <NA> <NA> <NA> unknown {name}"
        lines.append(f"SPEAKER {location} {start:.3f} {end - start:.3f} <NA> <NA> {name}")
    return "".join(f"{line} <NA> <NA>\n" for line in (*declarations.values(), *lines))


def _get_source_field(result: Result, recording_id: str | None) -> str:
    return to_identifier(recording_id or Path(result.audio or "audio").stem)
