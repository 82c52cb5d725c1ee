"""Convert a result to the tiers that TextGrid and EAF files hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from diglot.annotation.results import Interval, Segmentation, Tier, Transcript, Word
from diglot.annotation.tracks import Track, format_track_name, get_track, group_by_track
from diglot.formats.syllables import get_syllables
from diglot.lexicon.pinyin import to_toned_pinyin
from diglot.text.languages import MANDARIN

MIN_INTERVAL_SECONDS = 0.001  # Praat and ELAN reject an empty interval
SEGMENTS, WORDS, LANGUAGES = "segments", "words", "languages"
PINYIN, SYLLABLES, PHONES = "pinyin", "syllables", "phones"
DERIVED_TIER_KINDS = (PINYIN, SYLLABLES, PHONES)  # a user's tier of the same name replaces these


def to_tiers(result: Segmentation) -> Iterator[tuple[Tier, Track]]:
    """Yield each track's tiers, then the user's. Names are unique, and intervals disjoint."""
    tracks = list(dict.fromkeys(map(get_track, result.spans))) or [Track()]
    user_tiers = list(result.tiers or ())
    names = set()
    for track in tracks:
        # A single channel needs no prefix to tell it from another.
        prefix = format_track_name(track) if track.speaker or len(tracks) > 1 else ""
        for kind, intervals in _build_track_tiers(result, track).items():
            tier = Tier(f"{prefix} - {kind}" if prefix else kind, tuple(intervals))
            override = next((other for other in user_tiers if other.name == tier.name), None)
            if override and kind in DERIVED_TIER_KINDS:
                user_tiers.remove(tier := override)
            names.add(tier.name.casefold())
            yield _remove_overlaps(tier), track
    for tier in user_tiers:
        candidates = (f"{tier.name} ({number})" if number > 1 else tier.name for number in count(1))
        name = next(name for name in candidates if name.casefold() not in names)
        names.add(name.casefold())
        yield _remove_overlaps(replace(tier, name=name)), Track()


def build_derived_tiers(words: Sequence[Word]) -> dict[str, list[Interval]]:
    """Return the `pinyin` tier, and `syllables` and `phones` if `words` have phones."""
    mandarin_words = (word for word in words if word.language == MANDARIN)
    tiers = {
        PINYIN: [
            Interval(word.start, word.end, to_toned_pinyin(word.text)) for word in mandarin_words
        ]
    }
    if phones := [phone for word in words for phone in word.phones or ()]:
        tiers[SYLLABLES] = [syllable for word in words for syllable in get_syllables(word)]
        tiers[PHONES] = [Interval(phone.start, phone.end, phone.phone) for phone in phones]
    return tiers


def _build_track_tiers(result: Segmentation, track: Track) -> dict[str, list[Interval]]:
    spans = group_by_track(result.spans).get(track, [])
    languages = [Interval(span.start, span.end, span.language) for span in spans]
    if not isinstance(result, Transcript):
        return {LANGUAGES: languages}
    segments = group_by_track(result.segments).get(track, [])
    words = group_by_track(result.words).get(track, [])
    return {
        SEGMENTS: [Interval(segment.start, segment.end, segment.text) for segment in segments],
        WORDS: [Interval(word.start, word.end, word.text) for word in words],
        LANGUAGES: languages,
        **build_derived_tiers(words),
    }


def _remove_overlaps(tier: Tier) -> Tier:
    """Delay each interval's start to the previous end, and keep it non-empty."""
    if tier.is_point_tier:
        return tier
    intervals, previous_end = [], 0.0
    for start, end, label in tier.intervals:
        start = max(start, previous_end)
        previous_end = end if end > start else round(start + MIN_INTERVAL_SECONDS, 6)
        intervals.append(Interval(start, previous_end, label))
    return replace(tier, intervals=tuple(intervals))
