"""Classify tiers by name: each track's `words`, `segments` and so on, and the user's own."""

import re
from collections import defaultdict
from collections.abc import Sequence

from diglot.annotation.results import Tier
from diglot.annotation.tracks import Track, parse_track_name
from diglot.errors import UsageError
from diglot.formats.tiers import DERIVED_TIER_KINDS, LANGUAGES, SEGMENTS, WORDS

type TrackTiers = dict[str, Tier]  # by kind

_KIND = "|".join([SEGMENTS, WORDS, LANGUAGES, *DERIVED_TIER_KINDS])
# The Montreal Forced Aligner's `speaker - words`, and ELAN's `words@speaker`.
_NAME_PATTERNS = (
    re.compile(rf"(?i)(?:(?P<track>.+) - )?(?P<kind>{_KIND})"),
    re.compile(rf"(?i)(?P<kind>{_KIND})@(?P<track>.+)"),
)
_RENAMED_WORDS_PATTERN = re.compile(r"(?i)(?<![a-z])words?(?![a-z])")


def classify_tiers(
    tiers: Sequence[Tier], text_tier: str | None
) -> tuple[dict[Track, TrackTiers], list[Tier]]:
    """Return the tiers of each track, and the remaining tiers."""
    candidates: dict[Track, dict[str, list[Tier]]] = defaultdict(lambda: defaultdict(list))
    for tier in tiers:
        matches = (pattern.fullmatch(tier.name.strip()) for pattern in _NAME_PATTERNS)
        if not tier.is_point_tier and (match := next(filter(None, matches), None)):
            candidates[parse_track_name(match["track"])][match["kind"].lower()].append(tier)
    if text_tier:
        _select_text_tier(candidates, tiers, text_tier)
    elif not any(WORDS in kinds for kinds in candidates.values()):
        renamed = [
            tier
            for tier in tiers
            if _RENAMED_WORDS_PATTERN.search(tier.name) and not tier.is_point_tier
        ]
        if renamed:
            candidates[Track()][WORDS] = renamed
    tracks = {
        track: {kind: _get_only_tier(kind, matches) for kind, matches in kinds.items()}
        for track, kinds in candidates.items()
    }
    _merge_unprefixed_tiers(tracks)
    classified = {id(tier) for track_tiers in tracks.values() for tier in track_tiers.values()}
    user_tiers = [tier for tier in tiers if id(tier) not in classified]
    kinds = {kind for track_tiers in tracks.values() for kind in track_tiers}
    is_timeline = kinds == {LANGUAGES}
    if WORDS not in kinds and not is_timeline and (user_tiers or SEGMENTS not in kinds):
        raise UsageError(f"no tier is named words: give --tier with one of {_list_names(tiers)}")
    return tracks, user_tiers


def _select_text_tier(
    candidates: dict[Track, dict[str, list[Tier]]], tiers: Sequence[Tier], name: str
) -> None:
    """Make the tier `name` its track's `words`. `segments` and `words` apply to every track."""
    selected = [tier for tier in tiers if tier.name == name and not tier.is_point_tier]
    if not selected and any(name in kinds for kinds in candidates.values()):
        return
    if not selected:
        raise UsageError(f"no interval tier is named {name!r}: the tiers are {_list_names(tiers)}")
    for kinds in candidates.values():
        for kind in (WORDS, SEGMENTS):
            if selected[0] in kinds.get(kind, ()):
                kinds[kind] = selected
                return
    candidates[Track()][WORDS] = selected


def _get_only_tier(kind: str, tiers: Sequence[Tier]) -> Tier:
    if len(tiers) > 1:
        advice = "rename one, or give --tier" if kind in (WORDS, SEGMENTS) else "rename one"
        raise UsageError(f"the tiers {_list_names(tiers)} are all {kind} tiers: {advice}")
    return tiers[0]


def _merge_unprefixed_tiers(tracks: dict[Track, TrackTiers]) -> None:
    """If only the `words` tier was given a speaker, the unprefixed tiers are that speaker's."""
    unprefixed = tracks.get(Track(), {})
    speaker_tiers = [
        tiers for track, tiers in tracks.items() if track != Track() and WORDS in tiers
    ]
    if speaker_tiers and unprefixed and WORDS not in unprefixed:
        del tracks[Track()]  # with several speakers they remain as the user's tiers
        if len(speaker_tiers) == 1:
            speaker_tiers[0].update(unprefixed | speaker_tiers[0])


def _list_names(tiers: Sequence[Tier]) -> str:
    return ", ".join(repr(tier.name) for tier in tiers)
