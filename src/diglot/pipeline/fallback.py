"""Decoding in halves, since a recognizer that skips speech seldom does so in a shorter input."""

from collections.abc import Callable

import numpy as np

from diglot.acoustic.emissions import SILENCE_INDEX, Emissions
from diglot.acoustic.utterance import Utterance
from diglot.asr.recognizer import Hypothesis
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_frames

MIN_SCORE_GAIN = 4.0  # for the parts to replace the whole
WORD_BONUS = 0.5  # on noisy speech, the score of the right words is close to that of omitting them
MAX_DEPTH = 3  # each level can decode the whole utterance once more
MIN_HALF_FRAMES = to_frames(0.5)
SILENCE_WINDOW_FRAMES = to_frames(0.18)
CENTER_DISTANCE_PENALTY = 0.02  # per frame; breaks ties

type DecodedUtterance = tuple[Utterance, list[Hypothesis]]


def decode_with_fallback(
    utterance: Utterance, decode: Callable[[Utterance], list[Hypothesis]], depth: int = 0
) -> list[DecodedUtterance]:
    """Decode `utterance`, and split it recursively wherever that recovers skipped speech."""

    nbest = decode(utterance)
    split_scores = nbest[0].split_scores
    if split_scores is None or depth == MAX_DEPTH or len(split_scores) <= 2 * MIN_HALF_FRAMES:
        return [(utterance, nbest)]
    index = _find_split_index(utterance.emissions, split_scores)
    halves = utterance.slice_frames(0, index), utterance.slice_frames(index, len(split_scores))
    parts = [part for half in halves for part in decode_with_fallback(half, decode, depth + 1)]
    gain = sum(_compute_score(each[0]) for _, each in parts) - _compute_score(nbest[0])
    return parts if gain >= MIN_SCORE_GAIN else [(utterance, nbest)]


def _compute_score(hypothesis: Hypothesis) -> float:
    return hypothesis.score + WORD_BONUS * len(hypothesis.words)


def _find_split_index(emissions: Emissions, split_scores: FloatArray) -> int:
    """Return the frame index that best separates the signs of `split_scores`, at a pause."""
    cumulative = np.cumsum(split_scores)
    silence = np.exp(emissions.language_log_probs[:, SILENCE_INDEX])
    scores = abs(cumulative) + abs(cumulative[-1] - cumulative)
    scores += np.convolve(silence, np.ones(SILENCE_WINDOW_FRAMES), "same")
    scores -= CENTER_DISTANCE_PENALTY * abs(np.arange(len(emissions)) - len(emissions) / 2)
    return MIN_HALF_FRAMES + int(scores[MIN_HALF_FRAMES:-MIN_HALF_FRAMES].argmax())
