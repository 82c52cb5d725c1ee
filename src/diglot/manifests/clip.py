"""One row of a manifest."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from diglot.annotation.results import Turn, Word
from diglot.audio.recording import Audio, Recording
from diglot.errors import AudioError
from diglot.text.languages import CANTONESE, to_codes
from diglot.text.units import get_unit_language
from diglot.utils.arrays import FloatArray
from diglot.utils.tables import parse_number
from diglot.utils.time_units import SAMPLE_RATE, to_samples

# Column names of other toolkits: Common Voice, NeMo and Hugging Face's AudioFolder.
COLUMN_ALIASES = {
    **dict.fromkeys(["path", "file", "file_name", "filename", "audio_filepath"], "audio"),
    **dict.fromkeys(["sentence", "transcript", "transcription"], "text"),
    **dict.fromkeys(["locale", "lang"], "language"),
    **dict.fromkeys(["client_id", "speaker_id"], "speaker"),
    **dict.fromkeys(["offset", "start_time"], "start"),
    "end_time": "end",
    "license": "licence",
}
END_OF_FILE = -1  # as an end time, in Kaldi's convention


@dataclass(frozen=True)
class ReferenceTurn(Turn):
    text: str | None = None


@dataclass(frozen=True)
class Clip:
    audio: Path
    languages: tuple[str, ...] = ()  # several for code-switched speech
    text: str | None = None
    words: tuple[Word, ...] = ()
    part: tuple[float, float] | None = None  # (start, end) in seconds; end may be infinite
    speaker: str | None = None
    corpus: str | None = None
    licence: str | None = None
    terms: str = "open"
    kind: str | None = None  # of non-speech audio: noise, music or rir
    channel: int | None = None
    turns: tuple[ReferenceTurn, ...] = ()

    def get_audio(self) -> Audio:
        """Return the path, or the waveform if the clip is one interval or channel of the file."""
        if self.part is None and self.channel is None:
            return self.audio
        waveform = _read_channel(self.audio, self.channel)
        start, end = self.part or (0, math.inf)
        if to_samples(start) >= len(waveform):
            raise AudioError(f"{self.audio}: the recording ends before {start} s")
        end_sample = None if math.isinf(end) else to_samples(end)
        return waveform[to_samples(start) : end_sample], SAMPLE_RATE

    @classmethod
    def from_row(cls, row: Mapping[str, Any], directory: Path) -> Self:
        """Parse `row`, with paths relative to `directory`.

        Raises KeyError, TypeError or ValueError if it is invalid.
        """
        row = {key.strip().lower(): value for key, value in row.items() if value is not None}
        row = {get_column(key): value for key, value in row.items()} | row
        for key in ("audio", "language", "text"):
            if not isinstance(row.get(key, ""), str):
                raise TypeError(f"{key!r} must be a string")
        for key in ("words", "turns"):
            if not isinstance(row.get(key, []), list):
                raise TypeError(f"{key!r} must be a JSON list of objects")
        if not row.get("audio", "").strip():
            raise KeyError("audio")
        languages = _parse_languages(row["language"]) if row.get("language") else ()
        string_columns = ("speaker", "corpus", "licence", "terms", "kind")
        return cls(
            audio=directory / row["audio"].strip().replace("\\", "/"),
            languages=languages,
            text=row.get("text"),
            words=tuple(_parse_word(word, languages) for word in row.get("words", ())),
            part=_parse_part(row),
            channel=_parse_channel(row["channel"]) if "channel" in row else None,
            turns=tuple(map(_parse_turn, row.get("turns", ()))),
            **{column: str(row[column]) for column in string_columns if column in row},
        )


def get_column(heading: str) -> str:
    return COLUMN_ALIASES.get(heading, heading)


@lru_cache(maxsize=1)  # the clips of one recording are usually consecutive
def _read_channel(path: Path, channel: int | None) -> FloatArray:
    return np.concatenate([np.zeros(0, np.float32), *Recording(path, channel)])


def _parse_languages(languages: str) -> tuple[str, ...]:
    """In speech corpora such as Common Voice, the locale `zh-HK` means Cantonese."""
    return to_codes(re.sub(r"(?i)\bzh[-_](Hant[-_])?HK\b", CANTONESE, languages))


def _parse_word(word: Any, clip_languages: tuple[str, ...]) -> Word:
    """A word without a language has the clip's only one, or else that of its script."""
    start, end = (parse_number(word[key], key) for key in ("start", "end"))
    text = str(word["text"])
    languages = _parse_languages(str(word["language"])) if "language" in word else clip_languages
    language = languages[0] if len(languages) == 1 else get_unit_language(text or " ")
    return Word(text, start, end, language, 1.0)


def _parse_turn(turn: Any) -> ReferenceTurn:
    start, end = (parse_number(turn[key], key) for key in ("start", "end"))
    if not 0 <= start <= end:
        raise ValueError(f"a turn must have 0 <= start <= end, got {start} and {end}")
    if not isinstance(text := turn.get("text"), str | None):
        raise TypeError("a turn's 'text' must be a string")
    return ReferenceTurn(start, end, str(turn["speaker"]), text)


def _parse_part(row: Mapping[str, Any]) -> tuple[float, float] | None:
    """Without a start, `duration` limits a clip only in NeMo's rows; elsewhere it is metadata."""
    has_duration = "duration" in row and ("start" in row or "audio_filepath" in row)
    if not (has_duration or "start" in row or "end" in row):
        return None
    start = parse_number(row["start"] if "end" in row else row.get("start", 0), "start")
    if has_duration and "end" not in row:
        end = start + parse_number(row["duration"], "duration")
    else:
        end = parse_number(row.get("end", END_OF_FILE) if "offset" in row else row["end"], "end")
        end = math.inf if end == END_OF_FILE else end
    if not 0 <= start < end:
        raise ValueError(f"a clip must have 0 <= start < end, got {start} and {end}")
    return start, end


def _parse_channel(channel: Any) -> int:
    if not re.fullmatch(r"[1-9]\d*", str(channel)):
        raise ValueError(f"'channel' must be an integer, counted from 1, got {channel!r}")
    return int(channel)
