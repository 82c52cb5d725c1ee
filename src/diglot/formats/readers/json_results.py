"""Parse JSON results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from diglot.annotation.results import (
    Alternatives,
    Interval,
    Phone,
    Reading,
    Segmentation,
    Span,
    Tier,
    Turn,
    Word,
)
from diglot.annotation.transcript import join_word_texts
from diglot.formats.document import (
    Document,
    Sentence,
    attach_words,
    normalize_spacing,
    validate_times,
)
from diglot.formats.readers.labels import get_word_language
from diglot.text.languages import to_code
from diglot.utils.json_records import read_json_records
from diglot.utils.tables import parse_number
from diglot.utils.text_files import read_text

_parse_language = lru_cache(to_code)


def read_json(path: Path, tier: str | None) -> Iterator[Document]:
    if not (text := read_text(path)).strip():
        raise ValueError("the file is empty")
    for _, row in read_json_records(text, path):
        if "error" not in row:
            document = Document(_parse_header(row), None)
            if "words" in row:
                _add_transcript(document, row, tier)
            yield document


def _parse_header(row: dict[str, Any]) -> Segmentation:
    spans = tuple(
        Span(**_parse_interval(span), language=_parse_language(span["language"]))
        for span in row["spans"]
    )
    turns, tiers = row.get("turns"), row.get("tiers")
    return Segmentation(
        audio=row["audio"] and str(row["audio"]),
        duration=parse_number(row["duration"], "duration"),
        language=row["language"],
        warnings=tuple(row["warnings"]),
        spans=spans,
        switches=(),
        turns=None if turns is None else tuple(map(_parse_turn, turns)),
        tiers=None if tiers is None else tuple(map(_parse_tier, tiers)),
        channel=row.get("channel"),
        language_probabilities=row.get("language_probabilities"),
    )


def _parse_interval(item: dict[str, Any]) -> dict[str, Any]:
    """Return the validated times and track of a span, word or segment."""
    start, end = (parse_number(item[key], key) for key in ("start", "end"))
    validate_times(start, end)
    speaker, channel = " ".join(str(item.get("speaker") or "").split()), item.get("channel")
    return {
        "start": start,
        "end": end,
        "speaker": speaker or None,
        "channel": channel and int(channel),
    }


def _parse_text(item: dict[str, Any]) -> str:
    if not isinstance(item["text"], str):
        raise TypeError(f"'text' must be a string, got {item['text']!r}")
    return " ".join(item["text"].split())


def _parse_turn(turn: dict[str, Any]) -> Turn:
    interval = _parse_interval(turn)
    return Turn(interval["start"], interval["end"], interval["speaker"] or "unknown")


def _parse_tier(tier: dict[str, Any]) -> Tier:
    intervals = (
        Interval(float(start), float(end), str(label)) for start, end, label in tier["intervals"]
    )
    return Tier(str(tier["name"]), tuple(intervals), bool(tier["is_point_tier"]))


def _parse_word(word: dict[str, Any]) -> Word:
    phones = word.get("phones")
    return Word(
        text=_parse_text(word),
        language=_parse_language(word["language"]),
        confidence=parse_number(word.get("confidence", 1), "confidence"),
        phones=None if phones is None else tuple(Phone(**phone) for phone in phones),
        **_parse_interval(word),
    )


def _add_transcript(document: Document, row: dict[str, Any], tier: str | None) -> None:
    document.alternatives = tuple(
        Alternatives(
            item["start"], item["end"], tuple(Reading(**reading) for reading in item["readings"])
        )
        for item in row.get("alternatives", ())
    )
    words = [word for word in map(_parse_word, row["words"]) if word.text]
    segments = [
        Sentence(_parse_text(item), language=item.get("language"), **_parse_interval(item))
        for item in row["segments"]
    ]
    sentences = document.sentences = _attach_words_to_edited_tracks(segments, words)
    conflict_indices = [
        index for index, sentence in enumerate(sentences) if sentence.has_conflict()
    ]
    document.has_raw_words = bool(conflict_indices)
    # The top-level `text` is a third copy, which shows whether the words are unedited.
    text = normalize_spacing(_parse_text(row))
    ordered = sorted(sentences, key=lambda sentence: sentence.start)
    are_words_unedited = text == normalize_spacing(
        join_word_texts(word for sentence in ordered for word in sentence.words)
    )
    if not conflict_indices and not are_words_unedited:
        document.add_warning("the top-level `text` is ignored: correct `segments` or `words`")
    if tier == "segments" or (are_words_unedited and not tier):
        return
    for index in conflict_indices:
        sentence = sentences[index] = _infer_word_languages(sentences[index])
        if tier:
            sentences[index] = sentence.adopt_words()
        else:
            has_words, has_text = (
                normalize_spacing(copy) in text
                for copy in (join_word_texts(sentence.words), sentence.text)
            )
            document.conflicts[index] = has_words and not has_text


def _attach_words_to_edited_tracks(
    segments: Sequence[Sentence], words: Sequence[Word]
) -> list[Sentence]:
    """Like `attach_words`, but a segment whose speaker was edited passes that to its words."""
    sentences = attach_words(segments, words)
    unattached = [word for sentence in sentences[len(segments) :] for word in sentence.words]
    wordless = [sentence for sentence in sentences if not sentence.words]
    if not (unattached and wordless):
        return sentences
    reattached = attach_words(
        [replace(sentence, speaker=None) for sentence in wordless],
        (replace(word, speaker=None) for word in unattached),
    )
    if len(reattached) > len(wordless):
        return sentences
    return [
        *(sentence for sentence in sentences[: len(segments)] if sentence.words),
        *(replace(old, words=new.words) for old, new in zip(wordless, reattached, strict=True)),
    ]


def _infer_word_languages(sentence: Sentence) -> Sentence:
    words = (
        replace(word, language=get_word_language(word.text, word.language))
        for word in sentence.words
    )
    return replace(sentence, words=tuple(words))
