"""Read a saved result in any format that a user may have corrected."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from diglot.annotation.results import Segmentation, Transcript, Word
from diglot.annotation.tracks import get_track, get_track_labels
from diglot.annotation.transcript import join_word_texts
from diglot.errors import UsageError
from diglot.formats.conflicts import resolve_conflicts
from diglot.formats.corrections import Realigner, build_result
from diglot.formats.document import Document, Sentence, attach_words
from diglot.formats.readers import READERS
from diglot.utils.storage import describe_os_error


def read_saved(
    path: Path, *, tier: str | None = None, realign: Realigner | None = None
) -> list[Segmentation]:
    """Return the results in the file `path`. JSON Lines and CSV may hold several.

    Args:
        tier: The tier that holds the text, where it is not `words` or conflicts with `segments`.
        realign: Returns the timed words of an edited sentence, or None without a recording.
            The words are then spread over the sentence's interval.
    """
    if path.suffix.lower() not in READERS:
        raise UsageError(
            f"{path}: a saved result must be JSON, TextGrid, EAF, SRT, VTT, CHAT or CSV"
        )
    documents = _read_documents(path, tier)
    original = _read_original(path) if len(documents) == 1 else None
    for document in documents:
        if original:
            _restore_from_original(document, original)
        if document.sentences and (channel := document.header.channel):
            document.sentences = [
                replace(sentence, channel=sentence.channel or channel)
                for sentence in document.sentences
            ]
        if document.conflicts:
            resolve_conflicts(document, _get_words(original))
    return [build_result(document, realign) for document in documents]


def _read_original(path: Path) -> Segmentation | None:
    """Return the one result in the JSON file with the same stem as `path`, if there is one."""
    if path.suffix.lower() in (".json", ".jsonl"):
        return None
    try:
        (original,) = read_saved(path.with_suffix(".json"))
    except ValueError:
        return None
    return original


def _get_words(result: Segmentation | None) -> Sequence[Word]:
    return result.words if isinstance(result, Transcript) else ()


def _read_documents(path: Path, tier: str | None) -> list[Document]:
    reader = resolve_name(f"diglot.formats.readers.{READERS[path.suffix.lower()]}")
    try:
        return list(reader(path, tier))
    except OSError as error:
        raise UsageError(f"{path}: {describe_os_error(error)}") from error
    except KeyError as error:
        raise UsageError(f"{path}: not a transcript or a timeline: it has no {error}") from error
    except (AttributeError, RecursionError, SyntaxError, TypeError, ValueError) as error:
        has_path = str(error).startswith(str(path))
        raise UsageError(str(error) if has_path else f"{path}: {error}") from error


def _restore_from_original(document: Document, original: Segmentation) -> None:
    """Fill in what the format of `document` omits, from the JSON result with the same stem."""
    header = document.header
    document.header = replace(
        header,
        audio=header.audio or original.audio,
        duration=header.duration or original.duration,
        channel=header.channel or original.channel,
    )
    if document.sentences is None or not (normalize := document.normalize_text):
        return
    tracks = {label: track for track, label in get_track_labels(original.spans).items()}

    def restore_track(sentence: Sentence) -> Sentence:
        track = get_track(sentence)
        track = track if track.channel else tracks.get(track.speaker, track)
        return replace(sentence, speaker=track.speaker, channel=track.channel)

    sentences = list(map(restore_track, document.sentences))
    # Words outside every sentence were deleted with their cue.
    sentences = attach_words(sentences, _get_words(original))[: len(sentences)]
    document.sentences = [
        sentence.adopt_words()
        if normalize(sentence.text) == normalize(join_word_texts(sentence.words))
        else sentence
        for sentence in sentences
    ]
    document.has_raw_words = False
