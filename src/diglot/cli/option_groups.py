"""Groups of options, which a command declares as one dataclass parameter each."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from diglot.cli.options import (
    Channel,
    DeviceName,
    Languages,
    Listener,
    NumberStyle,
    Phones,
    ScorerName,
    ScriptName,
    Threads,
    Vocabulary,
)
from diglot.errors import UsageError
from diglot.options import Options
from diglot.utils.text_files import read_lines


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Present the fields of each dataclass parameter to Typer as parameters of `command`."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{f.name: arguments.pop(f.name) for f in fields(group)})
        command(**arguments)

    keyword_parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    run_command.__signature__ = inspect.Signature(keyword_parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {each.name: each.annotation for each in parameters}
    return run_command


@dataclass(frozen=True)
class OptionGroup:
    def to_arguments(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as the library's keywords."""
        return {
            field.name: value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }


@dataclass(frozen=True)
class InputOptions(OptionGroup):
    languages: Languages = None
    channel: Channel = None


@dataclass(frozen=True)
class DecodingOptions(OptionGroup):
    script: ScriptName = Options.script
    numbers: NumberStyle = Options.numbers
    vocabulary: Vocabulary = None
    guess: Annotated[
        bool,
        Option(
            "--guess", help="Write Whisper's guess, not a placeholder, for Minnan, Wu or Hakka."
        ),
    ] = False
    scorer: ScorerName = Options.scorer
    omega: Annotated[
        float, Option(help="The weight of the language score against the phone score, 0 to 1.")
    ] = Options.omega
    phones: Phones = False

    def to_arguments(self) -> dict[str, Any]:
        terms = {"vocabulary": read_lines(self.vocabulary)} if self.vocabulary else {}
        return super().to_arguments() | terms


@dataclass(frozen=True)
class SpeakerOptions(OptionGroup):
    speakers: Annotated[
        str | None, Option(metavar="N|auto", help="Label the speakers: their number, or auto.")
    ] = None
    speaker_names: Annotated[
        str | None, Option(metavar="LIST", help="Names for S1, S2…, in order of first speech.")
    ] = None
    speaker_model: Annotated[
        str | None,
        Option(metavar="NAME", help="The speaker embeddings: campplus, builtin or an ONNX file."),
    ] = None

    def to_arguments(self) -> dict[str, Any]:
        arguments = super().to_arguments()
        if self.speakers not in (None, "auto"):
            try:
                arguments["speakers"] = int(arguments["speakers"])
            except ValueError:
                message = f"--speakers must be a number or auto, got {self.speakers!r}"
                raise UsageError(message) from None
        if self.speaker_names is not None:
            names = self.speaker_names.replace("，", ",").replace("、", ",").split(",")
            arguments["speaker_names"] = tuple(map(str.strip, names))
        return arguments


@dataclass(frozen=True)
class StyleOptions(OptionGroup):
    """The fields of `formats.style.Style`, which is slow to import."""

    line_width: Annotated[
        int | None,
        Option(metavar="N", help="Columns per subtitle line; a Han character is two. Default: 42."),
    ] = None
    han_latin_space: Annotated[
        bool, Option("--han-latin-space", help="Put a space between Han and Latin text.")
    ] = False
    fillers: Annotated[bool, Option(help="Keep fillers such as 呃 and um.")] = True
    final_punctuation: Annotated[
        bool, Option(help="Keep the period or comma that ends a line.")
    ] = True


DEFAULT_STYLE = StyleOptions()


@dataclass(frozen=True)
class OutputOptions(OptionGroup):
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A directory, where finished inputs are skipped, or a file such as out.srt.",
        ),
    ] = None
    overwrite: Annotated[
        bool, Option("--overwrite", help="Redo every input, and replace edited or foreign files.")
    ] = False

    def __post_init__(self) -> None:
        if self.output == Path("-"):  # standard output, by convention
            object.__setattr__(self, "output", None)


@dataclass(frozen=True)
class RuntimeOptions(OptionGroup):
    listener: Listener = None
    threads: Threads = 0
    device: DeviceName = "cpu"
