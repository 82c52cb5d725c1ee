"""The parts of a verbatim transcript that a model omits: case, punctuation or spoken numbers."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from diglot.acoustic.emissions import Emissions
from diglot.asr.hotwords.spoken_forms import NUMBER
from diglot.asr.hotwords.spotting import KeywordSpotter, pronounce_text
from diglot.lexicon.english import get_dictionary_pronunciations
from diglot.text.numbers.readings import list_readings
from diglot.text.spacing import join_words
from diglot.utils.time_units import to_frames

MIN_COMMA_PAUSE_FRAMES, MIN_SENTENCE_PAUSE_FRAMES = to_frames(0.2), to_frames(0.6)
_SPELLED_LETTERS = re.compile(r"(?<![a-z'])(?!i [ai]\b|a a\b)[a-z](?: [a-z](?![a-z']))+")
_WRITTEN_NUMBER = re.compile(f"(?:(?<=[A-Za-z])-)?({NUMBER.pattern})")  # as in GPT-4
_LATIN_WORD = re.compile("[a-z]+(?:'[a-z]+)*")
_ACRONYM = re.compile("[b-df-hj-np-tv-xz]{2,5}(?<!mm)")  # no vowel, and not a filler such as "hmm"
_QUESTION = re.compile(
    r"[吗嗎]$|(?:什么|怎么|哪|谁)[^,]*呢$|^(?:(?:who|what|when|where|why|how) )?"
    "(?:am|is|are|was|were|do|does|did|can|could|will|would|should)"
    r" (?:I|you|he|she|it|we|they|there|that|this)\b",
    re.IGNORECASE,
)


def restore_spoken_numbers(text: str, emissions: Emissions, languages: Sequence[str]) -> str:
    """Replace each number in digits with its reading that best fits `emissions`."""

    def select_reading(match: re.Match[str]) -> str:
        spotter = KeywordSpotter(emissions)
        readings = [each for code in languages for each in list_readings(match[1], code)]
        best = max(readings, key=lambda reading: spotter.score_phones(pronounce_text(reading)))
        return f" {best} " if best.isascii() else best.replace(" ", "")

    return _WRITTEN_NUMBER.sub(select_reading, text)


def restore_case(text: str, count_tokens: Callable[[str], int]) -> str:
    """Return `text` in lower case, except for acronyms, "I" and proper nouns.

    A proper noun is a word that a cased subword vocabulary encodes in fewer tokens if capitalized.
    """

    def restore_word(match: re.Match[str]) -> str:
        stem, apostrophe, suffix = match[0].partition("'")
        spellings = [stem, stem.capitalize(), stem.upper()]
        if stem == "i" or (_ACRONYM.fullmatch(stem) and not get_dictionary_pronunciations(stem)):
            spellings = [stem.upper()]
        return min(spellings, key=lambda each: count_tokens(f" {each}")) + apostrophe + suffix

    text = _SPELLED_LETTERS.sub(lambda match: match[0].replace(" ", "").upper(), text.lower())
    return _LATIN_WORD.sub(restore_word, text)


def restore_punctuation(words: Sequence[str], intervals: Sequence[tuple[int, int]]) -> str:
    """Join `words`, with a comma at each short pause and a sentence end at each long one."""
    pauses = [start - end for (_, end), (start, _) in pairwise(intervals)]
    punctuated: list[str] = []
    sentence_start = 0
    for word, pause in zip(words, [*pauses, MIN_SENTENCE_PAUSE_FRAMES], strict=False):
        if len(punctuated) == sentence_start:
            word = word[0].upper() + word[1:]
        punctuated.append(word)
        if pause >= MIN_SENTENCE_PAUSE_FRAMES:
            is_question = _QUESTION.search(join_words(punctuated[sentence_start:]))
            punctuated[-1] += "?" if is_question else "."
            sentence_start = len(punctuated)
        elif pause >= MIN_COMMA_PAUSE_FRAMES:
            punctuated[-1] += ","
    return join_words(punctuated)
