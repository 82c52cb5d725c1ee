"""Individual arguments and options that several commands use."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from diglot.annotation.results import Identification, Result, Segmentation, Transcript
from diglot.errors import UsageError
from diglot.formats.registry import get_format_names
from diglot.options import Device, Numbers, Scorer, Script

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE",
        help="Audio or video files, directories of them, or - for standard input.",
    ),
]
SavedFiles = Annotated[
    list[str],
    Argument(
        metavar="FILE",
        help="Saved or corrected results, directories of them, or - for JSON on standard input.",
    ),
]
ModelName = Annotated[
    str,
    Option(
        "--model",
        "-m",
        metavar="NAME",
        help="The recognizer. Whisper: turbo, turbo-fast, small, tiny, base, medium, large-v3"
        " or a Hub repository. With the sherpa extra: sensevoice, paraformer, firered, qwen3."
        " Or a directory with any of these.",
    ),
]
Languages = Annotated[
    str | None,
    Option("--languages", "-l", metavar="LIST", help="Restrict the languages, such as zh,en."),
]
Channel = Annotated[
    int | None, Option(metavar="N", min=1, help="Read only this channel, counting from 1.")
]
Listener = Annotated[
    Path | None,
    Option(metavar="DIR", help="A Listener directory from `diglot teach` or `diglot train`."),
]
NewListener = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The new Listener directory.")
]
Threads = Annotated[
    int, Option(metavar="N", min=0, show_default=False, help="CPU cores to use. Default: all.")
]
DeviceName = Annotated[Device, Option(help="cuda requires onnxruntime-gpu and an NVIDIA GPU.")]
Ray = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Distribute the files over this Ray cluster, or `local`."),
]
ScorerName = Annotated[Scorer, Option(help="The frame-level Mandarin-English classifier.")]
Phones = Annotated[bool, Option("--phones", help="Also give each word's phones with their times.")]
Vocabulary = Annotated[
    Path | None,
    Option(metavar="FILE", help="Hotwords: one per line, as `term` or `term = reading`."),
]
Tier = Annotated[
    str | None, Option(metavar="NAME", help="The TextGrid or EAF tier that contains the words.")
]

SCRIPT_OPTION = Option(help="The script for Mandarin; -tw and -hk use regional character variants.")
ScriptName = Annotated[Script, SCRIPT_OPTION]
NumberStyle = Annotated[Numbers, Option(help="Write numbers as spoken or as digits.")]


def create_format_option(result_type: type[Result]) -> Any:
    """Return a `--format` option whose help lists only the formats of `result_type`."""
    help_text = f"{', '.join(get_format_names(result_type))}. Several formats require -o DIR."
    return Option("--format", "-f", metavar="LIST", help=help_text)


TranscriptFormats = Annotated[str | None, create_format_option(Transcript)]
SegmentationFormats = Annotated[str | None, create_format_option(Segmentation)]
IdentificationFormats = Annotated[str | None, create_format_option(Identification)]


@contextmanager
def require_extra(name: str) -> Iterator[None]:
    """Raise a `UsageError` that names the extra if an import in the block fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{error.name} is not installed: it is in diglot's `{name}` extra."
            f" Install diglot again with it: in a clone, pip install '.[{name}]'"
        ) from error
