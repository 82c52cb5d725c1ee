"""Contextual biasing: a score for the hypotheses that spell a given phrase.

A phrase scores as max(its log probability, `MIN_PHRASE_LOG_PROB`) plus its bonus, so it can enter
the beam however low the decoder ranks its tokens. An abandoned phrase loses what it had gained.
"""

from collections.abc import Iterable
from typing import NamedTuple

MIN_PHRASE_LOG_PROB = -4.0


class Phrase(NamedTuple):
    token_ids: tuple[int, ...]
    bonus: float


class _PartialPhrase(NamedTuple):
    remaining_token_ids: tuple[int, ...]
    base_score: float  # of the earlier phrases, plus this phrase's bonus
    log_prob: float = 0.0

    @property
    def score(self) -> float:
        return self.base_score + max(0.0, MIN_PHRASE_LOG_PROB - self.log_prob)


class BiasState(NamedTuple):
    final_score: float = 0.0  # of complete phrases
    score: float = 0.0  # with the best partial phrase
    partial_phrases: tuple[_PartialPhrase, ...] = ()

    @property
    def next_token_ids(self) -> set[int]:
        return {phrase.remaining_token_ids[0] for phrase in self.partial_phrases}

    def start_phrases(self, phrases: Iterable[Phrase]) -> BiasState:
        """Return the state in which any of `phrases` can start with the next token."""
        started = (
            _PartialPhrase(each.token_ids, self.final_score + each.bonus) for each in phrases
        )
        return self._replace(partial_phrases=(*self.partial_phrases, *started))

    def consume_token(self, token_id: int, log_prob: float) -> BiasState:
        final_score, partial_phrases = self.final_score, []
        for (expected_id, *remaining), base_score, total in self.partial_phrases:
            if expected_id == token_id:
                phrase = _PartialPhrase(tuple(remaining), base_score, total + log_prob)
                if remaining:
                    partial_phrases.append(phrase)
                else:
                    final_score = max(final_score, phrase.score)
        score = max([final_score, *(phrase.score for phrase in partial_phrases)])
        return BiasState(final_score, score, tuple(partial_phrases))
