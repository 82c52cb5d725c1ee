"""Decoding in halves, with recognizers that skip speech in inputs above a given length."""

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.utterance import Utterance
from diglot.asr.recognizer import DecodedWord, Hypothesis
from diglot.pipeline.fallback import MAX_DEPTH, decode_with_fallback
from diglot.utils.time_units import SAMPLES_PER_FRAME

FRAME_COUNT = 800


def decode_parts(max_frame_count):
    """Return the frame counts of the parts, and of every input. All have one score per frame."""
    decoded_counts = []

    def decode(utterance):
        decoded_counts.append(frame_count := len(utterance.emissions))
        if frame_count > max_frame_count:
            return [Hypothesis((), -frame_count / 10, split_scores=np.zeros(frame_count))]
        return [Hypothesis((DecodedWord("yes", "", -1),) * (frame_count // 20), -frame_count / 10)]

    emissions = Emissions(*np.full((2, FRAME_COUNT, 3), -9, np.float32))
    utterance = Utterance(np.ones(FRAME_COUNT * SAMPLES_PER_FRAME, np.float32), 0, emissions)
    parts = decode_with_fallback(utterance, decode)
    return [len(part.emissions) for part, _ in parts], decoded_counts


def test_quarters_recover_words_that_the_halves_omit():
    assert decode_parts(max_frame_count=200)[0] == [200] * 4


def test_unrecognizable_speech_stays_whole_and_has_a_bounded_cost():
    part_counts, decoded_counts = decode_parts(max_frame_count=0)
    assert part_counts == [FRAME_COUNT]
    assert sum(decoded_counts) == (MAX_DEPTH + 1) * FRAME_COUNT
