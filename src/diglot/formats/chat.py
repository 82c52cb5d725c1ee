"""Write CHAT, the format of CLAN and TalkBank."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

import langcodes

from diglot.annotation.results import Segment, Transcript, Word
from diglot.annotation.tracks import Track, get_track, get_track_labels
from diglot.formats.media import is_video
from diglot.formats.tags import is_placeholder
from diglot.text.languages import ENGLISH, MANDARIN, NO_SPEECH, UNKNOWN_LANGUAGE
from diglot.text.numbers import verbalize_numbers
from diglot.text.numbers.readings import list_readings
from diglot.text.sentences import CLOSING_MARKS
from diglot.utils.console import escape_control_characters

DEFAULT_PARTICIPANT = "PAR"
UNINTELLIGIBLE = "xxx"

# Dependent tiers that must align with the main line word by word, which editing may have broken.
_ALIGNED_TIER_NAMES = frozenset(["%mor", "%gra", "%pho", "%mod", "%sin", "%wor"])
_TERMINATORS = {"?": "?", "？": "?", "!": "!", "！": "!"}


def to_chat(result: Transcript) -> str:
    main_language = UNKNOWN_LANGUAGE if result.language == NO_SPEECH else result.language
    languages = dict.fromkeys([main_language, *(word.language for word in result.words)])
    language_codes = ", ".join(dict.fromkeys(map(_to_iso_639_3, languages)))
    labels = get_track_labels(result.segments)
    participants = _assign_participant_codes(labels.values())
    codes = {track: participants[label] for track, label in labels.items()}
    declarations = (
        " ".join(
            filter(None, [code, _to_name_field(label) if label != code else "", "Participant"])
        )
        for label, code in participants.items()
    )
    lines = [
        "@UTF8",
        "@Begin",
        f"@Languages:\t{language_codes}",
        f"@Participants:\t{', '.join(declarations)}",
        *(
            f"@ID:\t{language_codes}|diglot|{code}|||||Participant|||"
            for code in participants.values()
        ),
        _format_media_header(result),
        *_format_utterances(result, codes, main_language),
        "@End",
    ]
    return "".join(f"{line}\n" for line in lines)


def get_terminator(text: str) -> str:
    return _TERMINATORS.get(text.rstrip(CLOSING_MARKS)[-1:], ".")


def _tokenize_word(word: Word) -> list[str]:
    """Return `word` in the letters that CHAT allows: digits and signs are verbalized or dropped."""
    if is_placeholder(word):
        return [UNINTELLIGIBLE]
    text = unicodedata.normalize("NFKC", word.text).replace("’", "'")
    text = re.sub(r"(?<![\d.])\d{4}年", lambda year: verbalize_numbers(year[0]), text)
    if re.search(r"[\d&+%=°]", text):
        text = list_readings(text, MANDARIN if word.language == MANDARIN else ENGLISH)[0]
    tokens = filter(None, map(_remove_signs, text.split()))
    # Runs of x, y and w are reserved for untranscribed speech. Underscores mark spelled letters.
    return [
        "_".join(token) if re.fullmatch("(?i)xx+|yy+|ww+", token) else token for token in tokens
    ]


def _remove_signs(token: str) -> str:
    """Keep letters, marks, apostrophes and inner hyphens. Other inner signs become underscores."""
    characters = (
        character if unicodedata.category(character)[0] in "LM" or character in "'-" else " "
        for character in token
    )
    return "_".join(filter(None, (part.strip("-'") for part in "".join(characters).split())))


def _assign_participant_codes(labels: Iterable[str | None]) -> dict[str | None, str]:
    """Use a label as its own code if it is a valid one, else number it."""
    unique_labels = list(dict.fromkeys(labels)) or [None]
    codes: dict[str | None, str] = {}
    for number, label in enumerate(unique_labels, start=1):
        is_code = label and re.fullmatch(r"(?!PAR\d*$)[A-Z][A-Z0-9]{0,6}", label)
        codes[label] = (
            label if label and is_code else f"{DEFAULT_PARTICIPANT}{number if label else ''}"
        )
    return codes


def _to_name_field(label: str | None) -> str:
    return re.sub(r"[^\w'-]+", "_", label or "")


def _format_media_header(result: Transcript) -> str:
    path = Path(result.audio or "audio")
    name = escape_control_characters(path.stem).replace(",", "_").replace('"', "_")
    status = "" if result.segments else ", unlinked"  # a linked file must have time bullets
    return f"@Media:\t{name}, {'video' if is_video(path) else 'audio'}{status}"


def _format_utterances(
    result: Transcript, codes: Mapping[Track, str], main_language: str
) -> Iterator[str]:
    """Yield each main line, then its dependent lines. A participant's bullets never overlap."""
    dependent_lines, ends_ms = _group_dependent_lines(result), defaultdict[str, int](int)
    for index, segment in enumerate(result.segments):
        code = codes[get_track(segment)]
        is_main_language = segment.language == main_language
        precode = "" if is_main_language else f"[- {_to_iso_639_3(segment.language)}] "
        tokens = " ".join(_format_tokens(segment)) or UNINTELLIGIBLE
        start_ms = max(round(segment.start * 1000), ends_ms[code])
        ends_ms[code] = max(round(segment.end * 1000), start_ms + 1)
        bullet = f"\x15{start_ms}_{ends_ms[code]}\x15"
        yield f"*{code}:\t{precode}{tokens} {get_terminator(segment.text)} {bullet}"
        yield from (f"{name}:\t{label}" for name, label in dependent_lines[index].items())


def _group_dependent_lines(result: Transcript) -> dict[int, dict[str, str]]:
    """Return the labels of the user's `%` tiers, by the index of the nearest segment."""
    starts = [segment.start for segment in result.segments]
    boundaries = [(left + right) / 2 for left, right in pairwise(starts)]
    lines: dict[int, dict[str, str]] = defaultdict(dict)
    for tier in result.tiers or ():
        if re.fullmatch("%[a-z]+", tier.name) and tier.name not in _ALIGNED_TIER_NAMES:
            for start, _, label in tier.intervals:
                labels = lines[bisect_left(boundaries, start)]
                labels[tier.name] = " ".join(f"{labels.get(tier.name, '')} {label}".split())
    return lines


def _format_tokens(segment: Segment) -> Iterator[str]:
    """Yield the tokens, with `@s` on those outside the segment's language."""
    for word in segment.words:
        marker = "" if word.language == segment.language else f"@s:{_to_iso_639_3(word.language)}"
        yield from (
            token if token == UNINTELLIGIBLE else token + marker for token in _tokenize_word(word)
        )


def _to_iso_639_3(language: str) -> str:
    """CHAT accepts only ISO codes, so a user-defined label becomes `und`."""
    is_iso_code = re.fullmatch("[a-z]{2,3}", language) and langcodes.tag_is_valid(language)
    return str(langcodes.get(language).to_alpha3()) if is_iso_code else UNKNOWN_LANGUAGE
