"""Restoration of the fillers that a recognizer omits, from the phones between its words."""

import math
from dataclasses import replace

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.alignment.words import find_spikes, get_word_pronunciation
from diglot.asr.recognizer import DecodedWord, Hypothesis
from diglot.lexicon.phones import BLANK, to_phone_ids
from diglot.text.languages import ENGLISH
from diglot.text.sentences import SENTENCE_TERMINATORS
from diglot.text.units import get_unit_language
from diglot.utils.time_units import to_frames

# The Mandarin and English spellings of each filler, by its greedy phones.
SPELLINGS_BY_PHONES = {
    to_phone_ids(ipa): spellings
    for spellings, variants in {
        ("呃", "uh"): ("ə", "ɤ", "ʌ"),
        ("啊", "ah"): ("a", "ɑ"),
        ("嗯", "um"): ("ə m", "ə n", "ə ŋ", "ʌ m"),
        ("呀", "yeah"): ("æ", "j æ"),
    }.items()
    for ipa in variants
}
MIN_PHONE_PROBABILITY = 0.75
MIN_FILLER_FRAMES = to_frames(0.16)  # a shorter vowel is usually part of a misrecognized word


def restore_fillers(hypothesis: Hypothesis, emissions: Emissions) -> Hypothesis:
    """Insert a filler wherever one is all that lies between two words, or at either end."""
    words = list(hypothesis.words)
    pronunciations = [get_word_pronunciation(word.spoken_text) for word in words]
    if not 0 < sum(map(len, pronunciations)) <= len(emissions):
        return hypothesis
    spikes = find_spikes(pronunciations, emissions)
    starts = [0, *(word[-1][1] + 1 for word in spikes)]
    ends = [*(word[0][0] for word in spikes), len(emissions)]
    for index in reversed(range(len(starts))):
        if ends[index] - starts[index] >= MIN_FILLER_FRAMES:
            _insert_filler(words, index, emissions[starts[index] : ends[index]])
    return replace(hypothesis, words=tuple(words))


def _insert_filler(words: list[DecodedWord], index: int, gap: Emissions) -> None:
    """Insert before `words[index]` the filler that `gap` holds, if any."""
    spellings = SPELLINGS_BY_PHONES.get(gap.decode_greedy_phones())
    probabilities = 1 - np.exp(gap.phone_log_probs[:, BLANK])
    if not spellings or probabilities.max() < MIN_PHONE_PROBABILITY:
        return
    onset = int(gap.has_phone.argmax())
    if gap.is_speech[onset : onset + MIN_FILLER_FRAMES].sum() < MIN_FILLER_FRAMES:
        return
    neighbors = words[max(index - 1, 0) : index + 1]
    is_english = all(get_unit_language(word.spoken_text) == ENGLISH for word in neighbors)
    text, punctuation = spellings[is_english], ""
    if index and (index == len(words) or gap.is_speech[:onset].all()):  # it ends the phrase
        punctuation = words[index - 1].punctuation
        words[index - 1] = replace(words[index - 1], punctuation="")
    elif not index or words[index - 1].punctuation.endswith(SENTENCE_TERMINATORS):
        text, punctuation = text.capitalize(), "…" if is_english else "，"
    words.insert(index, DecodedWord(text, punctuation, math.log(probabilities.max())))
