"""Result types. Times are seconds from the start of the recording."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, is_dataclass
from typing import Any, NamedTuple

# Omitted from JSON if None.
OPTIONAL_KEYS = frozenset(
    ["speaker", "channel", "phones", "turns", "tiers", "language_probabilities"]
)


@dataclass(frozen=True)
class Span:
    """An interval of one speaker's speech in one language, with no pause over one second."""

    start: float
    end: float
    language: str
    speaker: str | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Turn:
    """An interval in which one speaker speaks. Turns of different speakers may overlap."""

    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class Phone:
    phone: str  # in IPA
    start: float
    end: float


@dataclass(frozen=True)
class Word:
    """A word with its trailing punctuation."""

    text: str
    start: float
    end: float
    language: str
    confidence: float
    speaker: str | None = None
    channel: int | None = None
    phones: tuple[Phone, ...] | None = None


@dataclass(frozen=True)
class Segment:
    """A sentence, or part of a long one, from one speaker."""

    text: str
    start: float
    end: float
    language: str
    words: tuple[Word, ...]
    speaker: str | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Switch:
    """A change of language between two consecutive spans of one speaker."""

    time: float
    from_: str
    to: str
    speaker: str | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Reading:
    """One hypothesis of an n-best list."""

    text: str
    score: float  # log probability, relative to the best hypothesis


@dataclass(frozen=True)
class Alternatives:
    """The n-best hypotheses of one utterance."""

    start: float
    end: float
    readings: tuple[Reading, ...]


@dataclass(frozen=True)
class Scores:
    """The scores of one language's LVCSR decoder."""

    confidence: float  # C, in nats per frame; higher is better
    cross_entropy: float  # H, in bits per word or syllable; lower is better


class Interval(NamedTuple):
    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    """A TextGrid or EAF tier. In a point tier, each interval's `start` equals its `end`."""

    name: str
    intervals: tuple[Interval, ...]
    is_point_tier: bool = False


@dataclass(frozen=True)
class Result:
    audio: str | None  # the input path, not resolved
    duration: float
    language: str  # the language with the longest total duration
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--format json` prints."""
        return build_json_object(vars(self).items())


@dataclass(frozen=True)
class Segmentation(Result):
    spans: tuple[Span, ...]
    switches: tuple[Switch, ...]
    turns: tuple[Turn, ...] | None = field(default=None, kw_only=True)  # with diarization
    tiers: tuple[Tier, ...] | None = field(default=None, kw_only=True)  # added by the user
    channel: int | None = field(default=None, kw_only=True)  # if the caller selected one
    # The LID posterior of each language other than Mandarin and English.
    language_probabilities: Mapping[str, float] | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Transcript(Segmentation):
    text: str
    words: tuple[Word, ...]
    segments: tuple[Segment, ...]
    alternatives: tuple[Alternatives, ...] = ()


@dataclass(frozen=True)
class Identification(Result):
    probability: float
    languages: Mapping[str, float]  # in descending order of probability
    scores: Mapping[str, Scores]


def build_json_object(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Convert a dataclass's (name, value) pairs, without the optional keys that are None."""
    return {
        name.removesuffix("_"): _to_json_value(value)
        for name, value in fields
        if value is not None or name not in OPTIONAL_KEYS
    }


def _to_json_value(value: object) -> object:
    if isinstance(value, str | float | int | None):
        return value
    if isinstance(value, tuple | list):
        return list(map(_to_json_value, value))
    if isinstance(value, Mapping):
        return {key: _to_json_value(item) for key, item in value.items()}
    if isinstance(value, Segment):  # its words are serialized once, in the top-level `words`
        return build_json_object(item for item in vars(value).items() if item[0] != "words")
    return build_json_object(vars(value).items()) if is_dataclass(value) else value
