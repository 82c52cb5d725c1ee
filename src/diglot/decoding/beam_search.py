"""Beam search over the tokens of an autoregressive decoder, with a prefix scorer."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from diglot.decoding.biasing import BiasState, Phrase
from diglot.utils.arrays import FloatArray, IntArray

MAX_CANDIDATES_PER_BEAM = 12
CANDIDATE_MARGIN = 10.0  # log probability below the most probable token
MARGIN_PER_BEAM = 1.0  # score below the best hypothesis, so that a wide beam keeps alternatives
MAX_VARIANT_COUNT = 4  # of one hypothesis, which would otherwise fill a wide beam
MAX_SCORER_GAIN = 1.0  # the most that the scorer is expected to add in one step


class TokenDecoder(Protocol):
    """Returns next-token log probabilities, as [beam_count, vocabulary_size]."""

    max_token_count: int

    def score_prompt(self) -> FloatArray:
        """Start with one empty beam."""

    def score_tokens(self, token_ids: Sequence[int], parent_indices: Sequence[int]) -> FloatArray:
        """Replace the beams with each of `parent_indices` followed by its token."""


class PrefixScorer[State](Protocol):
    """Adds its own score to each hypothesis, and may reject it."""

    allowed_token_ids: IntArray
    early_end_penalty: float  # for ending where the end token is not the most probable

    def create_state(self) -> State: ...

    def score_token(self, state: State, token_id: int) -> tuple[State, float] | None:
        """Return the next state and the score of the whole prefix, or None to reject it."""

    def score_final_state(self, state: State) -> float:
        """Return the score of a hypothesis that ends in `state`."""

    def get_variant_key(self, state: State) -> Hashable:
        """Return a key that hypotheses share if they differ only in spelling or punctuation."""


@dataclass(frozen=True)
class BeamHypothesis[State]:
    token_ids: tuple[int, ...]
    log_probs: tuple[float, ...]  # the decoder's, per token
    state: State
    score: float
    bias: BiasState


class _Extension(NamedTuple):
    partial_score: float  # before the scorer is applied
    parent_index: int
    token_id: int
    log_prob: float
    bias: BiasState


def run_beam_search[State](
    decoder: TokenDecoder,
    scorer: PrefixScorer[State],
    end_token_id: int,
    beam_size: int,
    propose_phrases: Callable[[State], Iterable[Phrase]] = lambda _: (),
) -> list[BeamHypothesis[State]]:
    """Return up to `beam_size` finished hypotheses, in descending order of score.

    `propose_phrases` returns the phrases to bias the search toward, after a hypothesis's state.
    """
    log_probs = decoder.score_prompt()
    active_hypotheses = [BeamHypothesis((), (), scorer.create_state(), 0.0, BiasState())]
    nbest: list[BeamHypothesis[State]] = []
    token_ids = np.append(scorer.allowed_token_ids, [end_token_id])
    for _ in range(decoder.max_token_count):
        extensions = []
        for parent_index, parent in enumerate(active_hypotheses):
            bias = parent.bias.start_phrases(propose_phrases(parent.state))
            required_ids = [*bias.next_token_ids, end_token_id]
            candidates = _select_candidates(log_probs[parent_index], token_ids, required_ids)
            is_early_end = next(iter(candidates)) != end_token_id
            end_score = candidates.pop(end_token_id) - scorer.early_end_penalty * is_early_end
            score = sum(parent.log_probs) + end_score + scorer.score_final_state(parent.state)
            nbest.append(replace(parent, score=float(score + bias.final_score)))
            for token_id, log_prob in candidates.items():
                next_bias = bias.consume_token(token_id, log_prob)
                score = parent.score + log_prob + (next_bias.score - bias.score)
                extensions.append(_Extension(score, parent_index, token_id, log_prob, next_bias))
        nbest = [nbest[index] for index in _select_best(nbest, scorer, beam_size)]
        children = _extend_hypotheses(active_hypotheses, extensions, scorer, beam_size)
        if not children or children[0][1].score < nbest[0].score:
            break
        active_hypotheses = [child for _, child in children]
        log_probs = decoder.score_tokens(
            [child.token_ids[-1] for child in active_hypotheses], [index for index, _ in children]
        )
    return nbest


def _extend_hypotheses[State](
    parents: Sequence[BeamHypothesis[State]],
    extensions: list[_Extension],
    scorer: PrefixScorer[State],
    beam_size: int,
) -> list[tuple[int, BeamHypothesis[State]]]:
    """Return the best children, each with its index in `parents`.

    The scorer is expensive and its gain is bounded, so it is applied in descending order of
    partial score, and not to extensions that cannot reach the pruning threshold.
    """
    children: list[tuple[int, BeamHypothesis[State]]] = []
    pruning_threshold = -np.inf
    for partial_score, parent_index, token_id, log_prob, bias in sorted(extensions, reverse=True):
        if partial_score + MAX_SCORER_GAIN < pruning_threshold:
            break
        parent = parents[parent_index]
        if scored := scorer.score_token(parent.state, token_id):
            token_ids, log_probs = (*parent.token_ids, token_id), (*parent.log_probs, log_prob)
            score = sum(log_probs) + scored[1] + bias.score
            if bias.partial_phrases:  # the scorer cannot predict the rest of a rare word
                score = max(score, partial_score)
            child = BeamHypothesis(token_ids, log_probs, scored[0], score, bias)
            children.append((parent_index, child))
            indices = _select_best([child for _, child in children], scorer, beam_size)
            children = [children[index] for index in indices]
            worst_score = children[-1][1].score if len(children) == beam_size else -np.inf
            pruning_threshold = max(children[0][1].score - MARGIN_PER_BEAM * beam_size, worst_score)
    return [pair for pair in children if pair[1].score >= pruning_threshold]


def _select_best[State](
    hypotheses: Sequence[BeamHypothesis[State]], scorer: PrefixScorer[State], count: int
) -> list[int]:
    """Return the indices of the best `count` hypotheses, in descending order of score."""
    indices, variant_counts = [], Counter[Hashable]()
    for index in sorted(range(len(hypotheses)), key=lambda index: -hypotheses[index].score):
        variant_counts[key := scorer.get_variant_key(hypotheses[index].state)] += 1
        if variant_counts[key] <= MAX_VARIANT_COUNT:
            indices.append(index)
    return indices[:count]


def _select_candidates(
    log_probs: FloatArray, allowed_ids: IntArray, required_ids: list[int]
) -> dict[int, float]:
    """Return renormalized log probabilities: of the top tokens in order, then of `required_ids`."""
    allowed = log_probs.take(allowed_ids)
    indices = np.flatnonzero(allowed > allowed.max() - CANDIDATE_MARGIN)
    log_total = np.log(np.exp(allowed[indices], dtype=np.float64).sum())
    best = indices[np.argsort(-allowed[indices])[:MAX_CANDIDATES_PER_BEAM]]
    token_ids = [*allowed_ids[best].tolist(), *required_ids]
    return dict(zip(token_ids, (log_probs[token_ids] - log_total).tolist(), strict=True))
