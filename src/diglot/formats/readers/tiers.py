"""Interpret the tiers of a TextGrid or EAF file."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from diglot.annotation.results import Interval, Phone, Segmentation, Span, Tier, Word
from diglot.annotation.tracks import Track
from diglot.annotation.transcript import join_word_texts
from diglot.errors import UsageError
from diglot.formats.document import Document, Sentence, attach_words, validate_times
from diglot.formats.readers.labels import get_word_language
from diglot.formats.readers.tier_names import TrackTiers, classify_tiers
from diglot.formats.tags import remove_tags
from diglot.formats.tiers import (
    LANGUAGES,
    PHONES,
    PINYIN,
    SEGMENTS,
    SYLLABLES,
    WORDS,
    build_derived_tiers,
)
from diglot.lexicon.pinyin import is_pinyin_of, to_toned_pinyin
from diglot.text.languages import MANDARIN, to_code


def read_tiers(tiers: Sequence[Tier], header: Segmentation, text_tier: str | None) -> Document:
    """Build a document from `tiers`. `text_tier` names the one that holds the text."""
    tracks, user_tiers = classify_tiers(list(map(_normalize_tier, tiers)), text_tier)
    spans = {track: _read_spans(track_tiers, track) for track, track_tiers in tracks.items()}
    document = Document(
        replace(header, spans=tuple(span for values in spans.values() for span in values)), None
    )
    if any(kind in track_tiers for track_tiers in tracks.values() for kind in (WORDS, SEGMENTS)):
        document.sentences = []
        for track, track_tiers in tracks.items():
            words = _read_words(track_tiers, track, spans[track])
            for sentence in attach_words(_read_segments(track_tiers, track, spans[track]), words):
                source = _find_text_source(sentence, track_tiers, text_tier)
                if source is None:
                    index = len(document.sentences)
                    document.conflicts[index] = _is_text_edited(sentence, track_tiers)
                document.sentences.append(sentence.adopt_words() if source == WORDS else sentence)
            user_tiers += _find_edited_derived_tiers(track_tiers, words)
    else:
        user_tiers += [
            tier for values in tracks.values() for kind, tier in values.items() if kind != LANGUAGES
        ]
    document.header = replace(document.header, tiers=tuple(user_tiers) or None)
    return document


def _normalize_tier(tier: Tier) -> Tier:
    intervals = sorted(interval for interval in tier.intervals if interval.label.strip())
    for start, end, _ in intervals:
        validate_times(start, end)
    return replace(tier, intervals=tuple(intervals))


def _get_intervals(tiers: TrackTiers, kind: str) -> list[Interval]:
    intervals = tiers[kind].intervals if kind in tiers else ()
    return [Interval(start, end, " ".join(label.split())) for start, end, label in intervals]


def _select_intervals(tier: Tier | None, start: float, end: float) -> Sequence[Interval]:
    """Return the intervals whose midpoints are between `start` and `end`."""
    intervals = tier.intervals if tier else ()
    first, last = (
        bisect_left(intervals, 2 * time, key=lambda interval: interval.start + interval.end)
        for time in (start, end)
    )
    return intervals[first:last]


def _read_spans(tiers: TrackTiers, track: Track) -> list[Span]:
    spans = []
    for start, end, label in _get_intervals(tiers, LANGUAGES):
        try:
            if remove_tags(label):
                spans.append(Span(start, end, to_code(label), track.speaker, track.channel))
        except UsageError as error:
            raise UsageError(f"tier {tiers[LANGUAGES].name!r} at {start:g} s: {error}") from error
    return spans


def _get_stated_language(spans: Sequence[Span], start: float, end: float) -> str | None:
    index = bisect_right(spans, (start + end) / 2, key=lambda span: span.start)
    return spans[max(index - 1, 0)].language if spans else None


def _read_words(tiers: TrackTiers, track: Track, spans: Sequence[Span]) -> list[Word]:
    words = []
    for start, end, text in _get_intervals(tiers, WORDS):
        language = get_word_language(text, _get_stated_language(spans, start, end))
        phone_intervals = _select_intervals(tiers.get(PHONES), start, end)
        phones = tuple(Phone(phone.label, phone.start, phone.end) for phone in phone_intervals)
        words.append(
            Word(text, start, end, language, 1.0, track.speaker, track.channel, phones or None)
        )
    return words


def _read_segments(tiers: TrackTiers, track: Track, spans: Sequence[Span]) -> list[Sentence]:
    return [
        Sentence(
            text, start, end, track.speaker, track.channel, _get_stated_language(spans, start, end)
        )
        for start, end, text in _get_intervals(tiers, SEGMENTS)
    ]


def _find_text_source(sentence: Sentence, tiers: TrackTiers, text_tier: str | None) -> str | None:
    """Return the kind of tier that holds the sentence's final text, or None if it is uncertain."""
    if WORDS not in tiers:
        return SEGMENTS
    if not sentence.has_conflict():
        return WORDS
    if text_tier:
        return SEGMENTS if text_tier in (SEGMENTS, tiers[SEGMENTS].name) else WORDS
    return WORDS if _match_pinyin(sentence, tiers) == {SEGMENTS} else None


def _is_text_edited(sentence: Sentence, tiers: TrackTiers) -> bool:
    """Whether the other tiers describe the sentence's words, and not its text."""
    if not sentence.words:  # the segment is new, unless its words had a language and were deleted
        return not _select_intervals(tiers.get(LANGUAGES), sentence.start, sentence.end)
    return _match_pinyin(sentence, tiers) == {WORDS}


def _match_pinyin(sentence: Sentence, tiers: TrackTiers) -> set[str]:
    """Return the tiers that the `pinyin` tier still spells, which are probably unedited."""
    if PINYIN not in tiers:
        return set()
    intervals = _select_intervals(tiers[PINYIN], sentence.start, sentence.end)
    label = " ".join(interval.label for interval in intervals)
    texts = {SEGMENTS: sentence.text, WORDS: join_word_texts(sentence.words)}
    return {kind for kind, text in texts.items() if is_pinyin_of(label, remove_tags(text))}


def _find_edited_derived_tiers(tiers: TrackTiers, words: Sequence[Word]) -> list[Tier]:
    """Return the `pinyin`, `syllables` and `phones` tiers that `words` would not reproduce."""
    derived = build_derived_tiers(words)
    edited = [
        tiers[kind]
        for kind in (SYLLABLES, PHONES)
        if kind in tiers and list(tiers[kind].intervals) != derived.get(kind, [])
    ]
    if PINYIN in tiers:
        mandarin_words = (word for word in words if word.language == MANDARIN)
        merged = [
            interval._replace(label=_select_pinyin(word, interval.label, tiers))
            for word, interval in zip(mandarin_words, derived[PINYIN], strict=True)
        ]
        if merged != derived[PINYIN]:
            edited.append(replace(tiers[PINYIN], intervals=tuple(merged)))
    return edited


def _select_pinyin(word: Word, derived_label: str, tiers: TrackTiers) -> str:
    """Return the stored label if it is a correction, and not left from a word that was replaced."""
    for _, _, label in _select_intervals(tiers[PINYIN], word.start, word.end):
        if label != derived_label and is_pinyin_of(label, word.text):
            segments = tiers[SEGMENTS].intervals if SEGMENTS in tiers else ()
            index = bisect_right(segments, word.start, key=lambda segment: segment.start)
            old_text = segments[index - 1].label if index else ""
            is_homophone = word.text not in old_text and label in to_toned_pinyin(old_text)
            return derived_label if is_homophone else label
    return derived_label
