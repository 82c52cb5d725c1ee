"""The options of the public API, and their validation."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, TypedDict, get_args

from diglot.errors import UsageError

Device = Literal["cpu", "cuda"]
Languages = str | Iterable[str] | None
Method = Literal["default", "lvcsr"]
Numbers = Literal["words", "digits"]
Scorer = Literal["neural", "gmm-svm"]
Script = Literal["simplified", "traditional", "traditional-tw", "traditional-hk"]
Speakers = Literal["auto"] | int | None
SpeakerModel = str | os.PathLike[str] | None

MAX_ALTERNATIVES = 16
MAX_SPEAKERS = 64


@dataclass(frozen=True)
class Options:
    """The transcription options.

    Keyword Args:
        script: The script of Mandarin words.
        numbers: `words` keeps numbers as spoken; `digits` applies inverse text normalization.
        vocabulary: Hotwords: names and terms to bias the search toward.
        alternatives: The length of the n-best list to keep for each utterance.
        scorer: The frame-level Mandarin-English classifier.
        omega: The weight of that classifier's score in the search, from 0 to 1.
        speakers: Enables diarization: `auto`, or the speaker count.
        speaker_model: The speaker embedding: `campplus`, `builtin` or an ONNX file.
        speaker_names: Labels to use instead of S1, S2 and so on, in order of appearance.
        phones: Whether words include their phone alignments.
        guess: Whether to decode languages that the recognizer does not support,
            instead of emitting a placeholder word.
    """

    script: Script = "simplified"
    numbers: Numbers = "words"
    vocabulary: Sequence[str] = ()
    alternatives: int = 0
    scorer: Scorer = "neural"
    omega: float = 0.1
    speakers: Speakers = None
    speaker_model: SpeakerModel = None
    speaker_names: Sequence[str] = ()
    phones: bool = False
    guess: bool = False

    def __post_init__(self) -> None:
        validate_choice("script", self.script, Script)
        validate_choice("numbers", self.numbers, Numbers)
        validate_choice("scorer", self.scorer, Scorer)
        for name in ("vocabulary", "speaker_names"):
            object.__setattr__(self, name, _to_strings(name, getattr(self, name)))
        if self.alternatives not in range(MAX_ALTERNATIVES + 1):
            raise UsageError(
                f"alternatives must be from 0 to {MAX_ALTERNATIVES}, got {self.alternatives!r}"
            )
        if not 0 <= self.omega <= 1:
            raise UsageError(f"omega must be from 0 to 1, got {self.omega}")
        self._validate_diarization()

    def _validate_diarization(self) -> None:
        is_count = type(self.speakers) is int and 1 <= self.speakers <= MAX_SPEAKERS
        if not (is_count or self.speakers in (None, "auto")):
            raise UsageError(
                f"speakers must be auto or a count from 1 to {MAX_SPEAKERS}, got {self.speakers!r}"
            )
        names = list(self.speaker_names)
        if self.speakers is None and (names or self.speaker_model is not None):
            raise UsageError("speaker_names and speaker_model require speakers: auto or a count")
        if len(set(names)) < len(names) or not all(n.strip() and n.isprintable() for n in names):
            raise UsageError(f"speaker_names must be distinct, printable and not blank: {names}")


class OptionArguments(TypedDict, total=False):
    """`Options`, as keyword arguments."""

    script: Script
    numbers: Numbers
    vocabulary: Sequence[str]
    alternatives: int
    scorer: Scorer
    omega: float
    speakers: Speakers
    speaker_model: SpeakerModel
    speaker_names: Sequence[str]
    phones: bool
    guess: bool


def expand_options[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Replace `**options` with the fields of `Options` in the signature and the docstring."""
    signature = inspect.signature(function)
    *parameters, _ = signature.parameters.values()
    for field in inspect.signature(Options).parameters.values():
        parameters.append(field.replace(kind=field.KEYWORD_ONLY))
    signature = signature.replace(parameters=parameters)

    @wraps(function)
    def call_function(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.__qualname__}() {error}") from None
        return function(*args, **kwargs)

    _, _, field_descriptions = (Options.__doc__ or "").partition("\n\n")
    call_function.__doc__ = f"{(function.__doc__ or '').rstrip()}\n\n{field_descriptions}"
    vars(call_function)["__signature__"] = signature
    return call_function


def validate_choice(name: str, value: str, literal_type: Any) -> None:
    if value not in get_args(literal_type):
        raise UsageError(f"{name} must be {' or '.join(get_args(literal_type))}, not {value!r}")


def _to_strings(name: str, values: Iterable[str]) -> tuple[str, ...]:
    strings = tuple(values or ())
    if isinstance(values, str) or not all(isinstance(value, str) for value in strings):
        raise UsageError(f"{name} must be a list of strings, got {values!r:.60}")
    return strings
