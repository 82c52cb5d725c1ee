"""Tokenization of a user's transcript into words with candidate pronunciations."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice, pairwise, product

from diglot.alignment.words import PLACEHOLDER_PHONES, WordPronunciation
from diglot.decoding.ctc_trellis import to_language_phones
from diglot.lexicon.lookup import pronounce_parts
from diglot.text.languages import ENGLISH, MANDARIN
from diglot.text.mandarin import segment_words, simplify_transcript
from diglot.text.markup import find_optional_spans
from diglot.text.numbers.readings import CURRENCY_SIGNS, list_readings
from diglot.text.spacing import HAN

MAX_LEXICON_VARIANTS = 3
MAX_WORD_CHARACTERS = 64  # only this prefix of a longer word is pronounced
CONTEXT_CHARACTERS = 3

_ALPHANUMERIC = f"(?:(?![{HAN}])[^\\W_])"
_WORD_PATTERN = re.compile(
    f"(?P<han>[{HAN}]+)"
    f"|(?:[{CURRENCY_SIGNS}￥＄#@]|(?<!\\S)[-−+.])?{_ALPHANUMERIC}+"
    f"(?:(?:['’.&@/_+-]|(?<=\\d)[,:~～–×．]?[{CURRENCY_SIGNS}]?(?=\\d)){_ALPHANUMERIC}+)*"
    r"(?:[%％℃]|°[CF]?|\++|#)?"
    r"|[&+=×]"
)
_PLAIN_PATTERN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_CLAUSE_END_PATTERN = re.compile(r"[\n,.?!:;…，。？！：；]")
_OPENING_PUNCTUATION = "([{“‘「『（《〈【¿¡"


@dataclass(frozen=True)
class TranscriptWord:
    text: str  # as written, with its punctuation
    candidates: tuple[WordPronunciation, ...]  # the most conventional first
    ends_clause: bool
    optional_span: int | None  # the index of the label or parenthesis that holds the word


def split_transcript(text: str) -> list[TranscriptWord]:
    """Split `text` into words. Punctuation joins the previous word, or the word that it opens."""
    text = unicodedata.normalize("NFC", text)
    simplified = simplify_transcript(text)
    spans = [
        span
        for match in _WORD_PATTERN.finditer(simplified)
        for lengths in [map(len, segment_words(match[0]) if match["han"] else [match[0]])]
        for span in pairwise(accumulate(lengths, initial=match.start()))
    ]
    optional_spans = {
        offset: index
        for index, span in enumerate(find_optional_spans(text))
        for offset in range(*span)
    }
    boundaries = [0, *_find_boundaries(text, spans), len(text)]
    return [
        TranscriptWord(
            " ".join(text[first:last].split()),
            _list_candidates(
                simplified[start:end][:MAX_WORD_CHARACTERS], _has_han_context(text, start, end)
            ),
            last == len(text) or bool(_CLAUSE_END_PATTERN.search(text, end, last)),
            optional_spans.get(start),
        )
        for (start, end), (first, last) in zip(spans, pairwise(boundaries), strict=False)
    ]


def _find_boundaries(text: str, spans: list[tuple[int, int]]) -> Iterator[int]:
    """Yield the offset at which the punctuation between each pair of words is divided."""
    quote_count = text.count('"', 0, spans[0][0]) if spans else 0
    for (_, end), (start, _) in pairwise(spans):
        gap = text[end:start]
        quote_count += gap.count('"')
        # A straight quote opens after a space. Text without spaces has to count them.
        is_spaced = any(map(str.isspace, gap))
        quotes = "\"'" if is_spaced else '"' * (quote_count % 2)
        yield end + len(gap.rstrip(_OPENING_PUNCTUATION + quotes))


def _has_han_context(text: str, start: int, end: int) -> bool:
    context = text[max(start - CONTEXT_CHARACTERS, 0) : end + CONTEXT_CHARACTERS]
    return bool(re.search(f"[{HAN}]", context))


@lru_cache(maxsize=20_000)
def _list_candidates(word: str, prefers_mandarin: bool) -> tuple[WordPronunciation, ...]:
    """Return the lexicon's variants of `word`, or its readings in both languages."""
    if _PLAIN_PATTERN.fullmatch(plain := unicodedata.normalize("NFKC", word)):
        candidates = list(islice(_pronounce_reading(plain), MAX_LEXICON_VARIANTS))
    else:
        languages = (MANDARIN, ENGLISH) if prefers_mandarin else (ENGLISH, MANDARIN)
        readings = (reading for language in languages for reading in list_readings(word, language))
        candidates = [next(_pronounce_reading(reading)) for reading in readings]
    fallback = tuple(
        to_language_phones(MANDARIN if prefers_mandarin else ENGLISH, PLACEHOLDER_PHONES)
    )
    return tuple(dict.fromkeys(filter(None, candidates))) or (fallback,)


def _pronounce_reading(reading: str) -> Iterator[WordPronunciation]:
    parts = (
        [to_language_phones(language, phones) for phones in variants]
        for language, variants in pronounce_parts(reading)
    )
    return (tuple(phone for part in choice for phone in part) for choice in product(*parts))
