"""Replacement of recognized words with the user's spelling, after any recognizer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from diglot.acoustic.utterance import Utterance
from diglot.asr.hotwords.accent import encode_phone_classes
from diglot.asr.hotwords.spotting import KeywordSpotter, pronounce_text
from diglot.asr.hotwords.vocabulary import MATCH_UNIT, Occurrence, TermForm, Vocabulary
from diglot.asr.recognizer import DecodedWord, Hypothesis
from diglot.decoding.biasing import MIN_PHRASE_LOG_PROB
from diglot.lexicon.english import get_dictionary_pronunciations
from diglot.text.languages import MIXED_LANGUAGE

# For a term to replace other words, with a similar pronunciation:
MIN_NEAR_MATCH_CHARACTERS, MIN_NEAR_MATCH_PHONES = 3, 6
MIN_NEAR_MATCH_SIMILARITY = 0.75
IMPROBABLE_TEXT_MARGIN = 2.5  # of the spotting score, where the recognizer was uncertain
# For a term to replace a word that is not in the dictionary, with a similar spelling:
MIN_MISSPELLING_LETTERS = 5
MIN_MISSPELLING_SIMILARITY_PERCENT = 80


class _Unit(NamedTuple):
    text: str
    word_index: int
    start: int  # a half-open range of the word's characters
    end: int
    log_prob: float  # its fraction of the word's


def apply_vocabulary(
    hypothesis: Hypothesis, utterance: Utterance, vocabulary: Vocabulary
) -> Hypothesis:
    """Return `hypothesis` with each term as the user spelled it, and with its spoken form."""
    if not vocabulary.forms:
        return hypothesis
    words, intervals = list(hypothesis.words), list(hypothesis.word_intervals or ())
    units = [
        _Unit(match[0], index, *match.span(), word.log_prob * len(match[0]) / len(word.text))
        for index, word in enumerate(words)
        for match in MATCH_UNIT.finditer(word.text)
    ]
    texts = [unit.text for unit in units]
    candidates = sorted(vocabulary.find_occurrences(texts), key=lambda each: each.start - each.end)
    if utterance.language == MIXED_LANGUAGE:
        spotter = KeywordSpotter(utterance.emissions)
        candidates += _find_near_matches(units, spotter.spot_forms(vocabulary), spotter)
        candidates += _find_misspellings(texts, vocabulary)

    # From right to left, so that each replacement leaves the earlier indices valid.
    for start, end, form in sorted(_select_occurrences(candidates, units, words), reverse=True):
        window = slice(units[start].word_index, units[end - 1].word_index + 1)
        respelled = _respell(words[window], units[start], units[end - 1], form)
        if intervals:
            parts = _divide_interval(intervals[window], respelled)
            if any(first == last for first, last in parts):  # fewer frames than words
                continue
            intervals[window] = parts
        words[window] = respelled
    return replace(hypothesis, words=tuple(words), word_intervals=tuple(intervals) or None)


def _find_near_matches(
    units: Sequence[_Unit], forms: Sequence[TermForm], spotter: KeywordSpotter
) -> Iterator[Occurrence]:
    """Yield the ranges of `units` that sound like a form, and fit the emissions no better."""
    pronunciations = [pronounce_text(unit.text) for unit in units]
    offsets = list(accumulate(map(len, pronunciations), initial=0))
    phones = [phone for pronunciation in pronunciations for phone in pronunciation]
    classes = encode_phone_classes(phone[1] for phone in phones)
    for form in filter(_allows_near_match, forms):
        expected = pronounce_text(form.spoken_text)
        expected_classes = encode_phone_classes(phone[1] for phone in expected)
        similarities = [
            (Levenshtein.normalized_similarity(classes[first:last], expected_classes), start, end)
            for start, first in enumerate(offsets)
            for end, last in enumerate(offsets)
            if len(expected) / 2 < last - first < 2 * len(expected)
        ]
        min_similarity = MIN_NEAR_MATCH_SIMILARITY
        for similarity, start, end in sorted(similarities, reverse=True):
            if similarity < min_similarity:
                break
            log_prob = sum(unit.log_prob for unit in units[start:end])
            margin = IMPROBABLE_TEXT_MARGIN if log_prob < MIN_PHRASE_LOG_PROB else 0.0
            original_score = spotter.score_phones(phones[offsets[start] : offsets[end]])
            if spotter.score_phones(expected) >= original_score - margin:
                yield Occurrence(start, end, form)
            min_similarity = 1.0  # the spotting score is evidence for one occurrence only


def _allows_near_match(form: TermForm) -> bool:
    """A short term has too many homophones, and a similar number is another number."""
    return (
        len(form.spoken_text) >= MIN_NEAR_MATCH_CHARACTERS
        and len(pronounce_text(form.spoken_text)) >= MIN_NEAR_MATCH_PHONES
        and not any(map(str.isdecimal, form.spelling))
    )


def _find_misspellings(texts: Sequence[str], vocabulary: Vocabulary) -> Iterator[Occurrence]:
    """Yield the unknown words that resemble a term, since a name's pronunciation is a guess."""
    forms = vocabulary.latin_word_forms
    for index, text in enumerate(map(str.lower, texts)):
        is_word = len(text) >= MIN_MISSPELLING_LETTERS and text.isalpha()
        if is_word and not get_dictionary_pronunciations(text):
            cutoff = MIN_MISSPELLING_SIMILARITY_PERCENT
            match = process.extractOne(text, forms.keys(), scorer=fuzz.ratio, score_cutoff=cutoff)
            # A prefix with an added ending is an inflection, as in "Pythons".
            if match and not text.startswith(match[0]):
                yield Occurrence(index, index + 1, forms[match[0]])


def _select_occurrences(
    candidates: Sequence[Occurrence], units: Sequence[_Unit], words: Sequence[DecodedWord]
) -> Iterator[Occurrence]:
    """Yield the candidates that overlap no earlier one, and span only their own punctuation."""
    used_indices: set[int] = set()
    for candidate in candidates:
        start, end, form = candidate
        inner_words = words[units[start].word_index : units[end - 1].word_index]
        is_unbroken = all(word.punctuation in form.spelling for word in inner_words)
        if is_unbroken and used_indices.isdisjoint(range(start, end)):
            used_indices.update(range(start, end))
            yield candidate


def _respell(
    words: Sequence[DecodedWord], first: _Unit, last: _Unit, form: TermForm
) -> list[DecodedWord]:
    """Return the replacement for `words`, which hold `form` from `first` to `last`."""
    log_prob = max(sum(word.log_prob for word in words), MIN_PHRASE_LOG_PROB)
    written, spoken = list(form.written_words), list(form.spoken_words)
    prefix, suffix = words[0].text[: first.start], words[-1].text[last.end :]
    # A remainder such as "non-" or "'s" stays attached. Other remainders become words.
    if not prefix[-1:].isalnum() and not written[0].startswith(prefix):
        written[0], spoken[0] = prefix + written[0], prefix + spoken[0]
    if not suffix[:1].isalnum() and not written[-1].endswith(suffix):
        written[-1], spoken[-1] = written[-1] + suffix, spoken[-1] + suffix
    respelled = [
        DecodedWord(text, "", log_prob, each) for text, each in zip(written, spoken, strict=True)
    ]
    if prefix[-1:].isalnum():
        respelled.insert(0, DecodedWord(prefix, "", words[0].log_prob))
    if suffix[:1].isalnum():
        respelled.append(DecodedWord(suffix, "", words[-1].log_prob))
    punctuation = words[-1].punctuation.removeprefix(respelled[-1].text[-1])  # as in "Inc."
    return [*respelled[:-1], replace(respelled[-1], punctuation=punctuation)]


def _divide_interval(
    intervals: Sequence[tuple[int, int]], words: Sequence[DecodedWord]
) -> list[tuple[int, int]]:
    """Return an equal part of the range of `intervals` for each of `words`."""
    if len(intervals) == len(words):
        return list(intervals)
    start, end = intervals[0][0], intervals[-1][1]
    return list(pairwise(start + (end - start) * i // len(words) for i in range(len(words) + 1)))
