"""The fields of each request. A field that is None takes the default of the Python API."""

import re
from dataclasses import fields
from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from diglot.formats.style import Style
from diglot.options import Method, Numbers, Options, Scorer, Script
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MANDARIN, to_code, to_codes

# The first subtag of a Mandarin language tag that is listed here selects the script.
_SUBTAG_SCRIPTS: dict[str, Script] = {
    "hans": "simplified",
    "tw": "traditional-tw",
    "hk": "traditional-hk",
    "mo": "traditional-hk",
    "hant": "traditional",
}


def _split_items(value: Any) -> Any:
    """Accept a repeated field, or items that are separated by commas or newlines."""
    values = [value] if isinstance(value, str) else value
    if not (isinstance(values, list) and all(isinstance(text, str) for text in values)):
        return value
    items = (item.strip() for text in values for item in re.split("[,，\n]", text))
    return [item for item in items if item]


StringList = Annotated[list[str], BeforeValidator(_split_items)]


class Fields(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _merge_array_fields(cls, values: Any) -> Any:
        """Read `name[]`, which OpenAI's clients send for an array, as `name`."""
        if not isinstance(values, dict):
            return values
        return values | {name[:-2]: value for name, value in values.items() if name.endswith("[]")}

    def select_fields(self, dataclass_type: type[Options | Style]) -> dict[str, Any]:
        """Return the fields that are set and that `dataclass_type` also has."""
        values = {field.name: getattr(self, field.name, None) for field in fields(dataclass_type)}
        return {name: value for name, value in values.items() if value not in (None, [])}


class OutputFields(Fields):
    """The upload, and how to format the response."""

    file: UploadFile
    channel: int | None = Field(default=None, ge=1)
    response_format: str = "json"
    line_width: int | None = None
    han_latin_space: bool | None = None
    fillers: bool | None = None
    final_punctuation: bool | None = None


class SegmentationOptions(Fields):
    languages: StringList = []
    scorer: Scorer | None = None
    speakers: Literal["auto"] | int | None = None
    speaker_model: Literal["campplus", "builtin"] | None = None  # never a path on the server
    speaker_names: StringList = []


class TranscriptionOptions(SegmentationOptions):
    script: Script | None = None
    numbers: Numbers | None = None
    vocabulary: StringList = []
    alternatives: int | None = None
    omega: float | None = None
    phones: bool | None = None
    guess: bool | None = None
    # OpenAI's fields
    model: str | None = None
    language: str | None = None
    keywords: StringList = []
    prompt: str | None = None

    def to_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `Model.stream` and `Model.start_session`."""
        tags = [tag for tag in self.languages or [self.language or ""] if tag and tag != "auto"]
        codes = to_codes(",".join(tags)) if tags else None
        # `language` can name only the main language, and Mandarin or English may embed the other.
        if codes and not self.languages and set(codes) <= set(CODE_SWITCH_LANGUAGES):
            codes = CODE_SWITCH_LANGUAGES
        prompt_terms = _split_items(re.split("[、;；。]", self.prompt or ""))
        return self.select_fields(Options) | {
            "languages": codes,
            "script": self.script or _find_script(tags),
            "vocabulary": [*self.vocabulary, *self.keywords, *prompt_terms],
        }


class TranscriptionForm(OutputFields, TranscriptionOptions):
    stream: bool = False
    timestamp_granularities: Annotated[
        list[Literal["word", "segment"]], BeforeValidator(_split_items)
    ] = []
    include: Annotated[list[Literal["logprobs", "audio"]], BeforeValidator(_split_items)] = []
    # Declared in order to reject them: ignoring them would mislabel the speakers.
    known_speaker_names: StringList = []
    known_speaker_references: StringList = []


class SegmentationForm(OutputFields, SegmentationOptions):
    pass


class IdentificationForm(OutputFields):
    languages: StringList = []
    method: Method = "default"


class AlignmentForm(OutputFields):
    text: str
    phones: bool = False


class ConversionForm(OutputFields):
    """`file` is a saved result, and `audio` is its recording."""

    audio: UploadFile | None = None
    tier: str | None = None
    script: Script | None = None
    numbers: Numbers | None = None
    vocabulary: StringList = []


def _find_script(tags: list[str]) -> Script:
    """Return the script that a Mandarin tag such as `zh-TW` implies, or the default."""
    subtags = {
        subtag
        for tag in re.split("[,+]", ",".join(tags).lower())
        if tag and to_code(tag) == MANDARIN
        for subtag in re.split("[-_]", tag)
    }
    return next((_SUBTAG_SCRIPTS[s] for s in _SUBTAG_SCRIPTS if s in subtags), Options.script)
