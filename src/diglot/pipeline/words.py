"""Conversion of a hypothesis into words with times, languages and confidence."""

import math
from typing import NamedTuple

from diglot.acoustic.utterance import Utterance
from diglot.alignment.words import align_phones
from diglot.annotation.results import Phone, Word
from diglot.annotation.timeline import merge_adjacent_spans
from diglot.asr.recognizer import DecodedWord, Hypothesis
from diglot.lexicon.lookup import pronounce_word
from diglot.lid.spans import find_language_spans
from diglot.pipeline.confidence import estimate_confidence
from diglot.text.languages import DIALECTS, ENGLISH, MIXED_LANGUAGE, to_name
from diglot.text.units import get_unit_language
from diglot.utils.time_units import to_seconds


class _Timing(NamedTuple):
    start_frame: float
    end_frame: float
    spike_frames: slice
    phones: tuple[Phone, ...] | None


def build_words(hypothesis: Hypothesis, utterance: Utterance, phones: bool = False) -> list[Word]:
    """Return the words of `hypothesis`. With `phones`, force-aligned words include theirs."""
    timings = _get_timings(hypothesis, utterance, phones)
    return [
        Word(
            word.text + word.punctuation,
            to_seconds(samples=utterance.start_sample, frames=timing.start_frame),
            to_seconds(samples=utterance.start_sample, frames=timing.end_frame),
            _get_word_language(word.spoken_text, utterance.language),
            round(_get_word_confidence(word, utterance, timing.spike_frames), 3),
            utterance.speaker,
            utterance.channel,
            timing.phones,
        )
        for word, timing in zip(hypothesis.words, timings, strict=True)
    ]


def build_placeholders(utterance: Utterance) -> list[Word]:
    """Return one word, such as `[Minnan]`, for each span of an utterance that is not decoded."""
    text = f"[{'-'.join(to_name(utterance.language).split())}]"
    return [
        Word(text, span.start, span.end, span.language, 0.0, span.speaker, span.channel)
        for span in merge_adjacent_spans(find_language_spans(utterance, ()))
    ]


def _get_timings(hypothesis: Hypothesis, utterance: Utterance, phones: bool) -> list[_Timing]:
    """Use the recognizer's own intervals if it has any, and otherwise forced alignment."""
    if intervals := hypothesis.word_intervals:
        return [_Timing(start, end, slice(start, end), None) for start, end in intervals]
    texts = [word.spoken_text for word in hypothesis.words]
    return [
        _Timing(
            alignment.start_frame,
            alignment.end_frame,
            alignment.spike_frames,
            alignment.get_phones(utterance.start_sample) if phones else None,
        )
        for alignment in align_phones(texts, utterance.emissions, utterance.waveform)
    ]


def _get_word_language(text: str, utterance_language: str) -> str:
    if utterance_language == MIXED_LANGUAGE:
        return get_unit_language(text)
    is_english = utterance_language in DIALECTS and text.isascii() and text.isalpha()
    return ENGLISH if is_english else utterance_language


def _get_word_confidence(word: DecodedWord, utterance: Utterance, window: slice) -> float:
    """Return a calibrated probability, or without a lexicon the recognizer's own."""
    if utterance.language != MIXED_LANGUAGE:
        return math.exp(word.log_prob)
    phones = pronounce_word(word.spoken_text)
    phone_match = utterance.emissions[window].compute_phone_match(phones)
    return estimate_confidence(word.log_prob, phone_match)
