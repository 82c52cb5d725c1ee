"""The output formats, and the result types that each accepts."""

import annotationlib
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from diglot.annotation.results import Result, Segmentation, Transcript
from diglot.errors import UsageError

if TYPE_CHECKING:
    from diglot.formats.style import Style


@dataclass(frozen=True)
class Format:
    suffix: str
    writer: str  # `module:function`, imported on first use
    base_type: type[Result]  # of the results that it accepts
    is_concatenable: bool = False  # several results can be written to one stream
    is_binary: bool = False
    uses_audio: bool = False  # links or embeds the recording

    def write(
        self,
        result: Result,
        directory: Path = Path(),
        style: Style | None = None,
        recording_id: str | None = None,
        stream_index: int | None = None,
    ) -> str | bytes:
        """Serialize `result`. The writer receives only the arguments that it declares.

        Args:
            directory: The directory of the output file, which relative links start from.
            style: Presentation options. None selects the defaults.
            recording_id: The recording's name in CTM and RTTM. None selects the audio's stem.
            stream_index: The index of `result`, if several results are concatenated.
        """
        from diglot.formats.style import Style  # imports the word segmenter

        writer: Callable[..., str | bytes] = resolve_name(f"diglot.formats.{self.writer}")
        arguments = {
            "directory": directory,
            "style": style or Style(),
            "recording_id": recording_id,
            "stream_index": stream_index,
        }
        parameters = signature(writer, annotation_format=annotationlib.Format.STRING).parameters
        names = arguments.keys() & parameters
        return writer(result, **{name: arguments[name] for name in names})

    def encode(self, result: Result, *arguments: Any, **keywords: Any) -> bytes:
        """Like `write`, but return the bytes of a file."""
        content = self.write(result, *arguments, **keywords)
        # Excel reads CSV as UTF-8 only if it starts with a byte order mark.
        encoding = "utf-8-sig" if self.suffix.endswith(".csv") else "utf-8"
        return content.encode(encoding, "backslashreplace") if isinstance(content, str) else content


FORMATS = {
    "txt": Format(".txt", "plain:to_text", Result, is_concatenable=True),
    "json": Format(".json", "plain:to_json", Result, is_concatenable=True),
    "csv": Format(".csv", "tables:to_csv", Result, is_concatenable=True),
    "switches": Format(".switches.csv", "tables:to_switches", Segmentation, is_concatenable=True),
    "srt": Format(".srt", "subtitles:to_srt", Segmentation),
    "vtt": Format(".vtt", "subtitles:to_vtt", Segmentation),
    "textgrid": Format(".TextGrid", "praat:to_textgrid", Segmentation),
    "eaf": Format(".eaf", "elan:to_eaf", Segmentation, uses_audio=True),
    "rttm": Format(".rttm", "nist:to_rttm", Segmentation, is_concatenable=True),
    "ctm": Format(".ctm", "nist:to_ctm", Transcript, is_concatenable=True),
    "chat": Format(".cha", "chat:to_chat", Transcript, uses_audio=True),
    "md": Format(".md", "minutes:to_markdown", Transcript),
    "docx": Format(".docx", "minutes:to_docx", Transcript, is_binary=True),
    "html": Format(".html", "page:to_html", Segmentation, uses_audio=True),
}
ALIASES = {"cha": "chat", "markdown": "md"}


def get_format_names(result_type: type[Result]) -> list[str]:
    """Return the names of the formats that accept `result_type`."""
    return [name for name, format_ in FORMATS.items() if issubclass(result_type, format_.base_type)]


def choose_formats(names: str, result_type: type[Result]) -> list[Format]:
    """Parse comma-separated `names`, such as `srt,vtt`. Each must accept `result_type`."""
    supported = get_format_names(result_type)
    requested = [ALIASES.get(name, name) for name in map(str.strip, names.lower().split(","))]
    for name in requested:
        if name not in supported:
            raise UsageError(f"cannot write {name!r} here: the formats are {', '.join(supported)}")
    return [FORMATS[name] for name in dict.fromkeys(requested)]


def render(result: Result, name: str, *, recording_id: str | None = None, **style: Any) -> Any:
    """Serialize `result` in the format `name`, such as `srt`: bytes for `docx`, else a string.

    Args:
        recording_id: The recording's name in CTM and RTTM. None selects the audio's stem.
        style: Any of `line_width`, `han_latin_space`, `fillers` and `final_punctuation`.
    """
    from diglot.formats.style import Style

    format_ = choose_formats(name, type(result))[0]
    return format_.write(result, style=Style(**style), recording_id=recording_id)
