"""The script and number style of recognized or saved words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from diglot.annotation.digits import convert_numbers
from diglot.annotation.results import Transcript, Word
from diglot.annotation.transcript import map_words
from diglot.options import Numbers, Script
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.mandarin import simplify_transcript, to_script
from diglot.text.spacing import join_words, locate_words
from diglot.text.units import LATIN

MAX_CONTEXT_GAP_SECONDS = 2.0


def normalize_transcript(
    transcript: Transcript,
    script: Script | None,
    numbers: Numbers | None,
    protected: Collection[str] = (),
) -> Transcript:
    """Apply `normalize_words` to each segment, unless there is nothing to convert."""
    if not (script or numbers):
        return transcript
    return map_words(transcript, lambda words: normalize_words(words, script, numbers, protected))


def normalize_words(
    words: Sequence[Word],
    script: Script | None,
    numbers: Numbers | None,
    protected: Collection[str] = (),
) -> list[Word]:
    """Convert the Mandarin and English `words`, in either script, to `script` and `numbers`.

    A `script` of None keeps the script. Digits are never converted back to words. Words in other
    languages, and the spellings in `protected`, stay as they are.
    """
    normalized: list[Word] = []
    for run in _split_runs(words):
        if run[0].language in CODE_SWITCH_LANGUAGES:
            offsets = _find_protected_offsets(run, frozenset(protected))
            if script:
                run = _convert_script(run, script, offsets)
            if numbers == "digits":
                run = convert_numbers(run, offsets)
        normalized += run
    return normalized


def _split_runs(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Split where context ends: at a long gap, another track, or a third language."""
    keys = [(w.speaker, w.channel, w.language in CODE_SWITCH_LANGUAGES) for w in words]
    starts = [
        index
        for index, word in enumerate(words)
        if not index
        or keys[index] != keys[index - 1]
        or word.start - words[index - 1].end > MAX_CONTEXT_GAP_SECONDS
    ]
    return (words[start:end] for start, end in pairwise([*starts, len(words)]))


def _find_protected_offsets(words: Sequence[Word], protected: frozenset[str]) -> set[int]:
    """Return the offsets, in the joined text of `words`, of the spellings in `protected`."""
    matches = _compile_spellings(protected).finditer(join_words(word.text for word in words))
    return {offset for match in matches for offset in range(*match.span())}


@lru_cache(maxsize=4)
def _compile_spellings(spellings: frozenset[str]) -> re.Pattern[str]:
    boundary = f"(?:(?<![{LATIN}])|(?![{LATIN}]))"
    alternatives = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(f"{boundary}(?:{alternatives or '(?!)'}){boundary}")


def _convert_script(
    words: Sequence[Word], script: Script, protected_offsets: set[int]
) -> list[Word]:
    texts = [word.text for word in words]
    text = join_words(texts)
    characters = list(
        simplify_transcript(text) if script == "simplified" else to_script(text, script)
    )
    for offset in protected_offsets:
        characters[offset] = text[offset]
    return [
        replace(word, text="".join(characters[start:end]))
        for word, (start, end) in zip(words, locate_words(texts), strict=True)
    ]
