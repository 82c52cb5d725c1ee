"""Beam search and contextual biasing, on a decoder that reads its probabilities from a table."""

import math

import numpy as np
import pytest

from diglot.decoding.beam_search import run_beam_search
from diglot.decoding.biasing import MIN_PHRASE_LOG_PROB, Phrase

TOKENS = "abcxy$"
END_TOKEN_ID = TOKENS.index("$")
UNLISTED_PROBABILITY = 1e-12
# Greedy search gives "a" (0.24), but "bc" is more probable (0.4).
TABLE = {"": {"a": 0.6, "b": 0.4}, "a": {"$": 0.4, "b": 0.35, "c": 0.25}, "b": {"c": 1.0}}


class TableDecoder:
    """A `TokenDecoder`. A prefix that is not in the table is followed by the end token."""

    max_token_count = 5

    def __init__(self, table):
        self.table, self.step_count = table, 0

    def score_prompt(self):
        self.prefixes = [""]
        return self.get_log_probs()

    def score_tokens(self, token_ids, parent_indices):
        pairs = zip(parent_indices, token_ids, strict=True)
        self.prefixes = [self.prefixes[index] + TOKENS[token_id] for index, token_id in pairs]
        self.step_count += 1
        return self.get_log_probs()

    def get_log_probs(self):
        rows = [self.table.get(prefix, {"$": 1.0}) for prefix in self.prefixes]
        return np.log([[row.get(token, UNLISTED_PROBABILITY) for token in TOKENS] for row in rows])


class TableScorer:
    """A `PrefixScorer` whose state is the text. A score of None rejects a prefix."""

    def __init__(self, scores=(), allowed_tokens="abcxy", early_end_penalty=0.0):
        self.scores, self.early_end_penalty = dict(scores), early_end_penalty
        self.allowed_token_ids = np.array([TOKENS.index(token) for token in allowed_tokens])

    def create_state(self):
        return ""

    def score_token(self, state, token_id):
        text = state + TOKENS[token_id]
        return None if self.scores.get(text, 0.0) is None else (text, self.score_final_state(text))

    def get_variant_key(self, state):
        return state

    def score_final_state(self, state):
        return self.scores.get(state, 0.0)


def search_table(table=TABLE, scorer=None, beam_size=4, phrases=()):
    """Return the score of each n-best text. `phrases` has (prefix, text, bonus) triples."""

    def propose_phrases(state):
        return [
            Phrase(tuple(map(TOKENS.index, text)), bonus)
            for prefix, text, bonus in phrases
            if prefix == state
        ]

    decoder, scorer = TableDecoder(table), scorer or TableScorer()
    nbest = run_beam_search(decoder, scorer, END_TOKEN_ID, beam_size, propose_phrases)
    return {hypothesis.state: hypothesis.score for hypothesis in nbest}


def test_nbest_list_is_sorted_by_probability():
    expected = {"bc": 0.4, "a": 0.24, "ab": 0.21, "ac": 0.15}
    scores = search_table()
    assert list(scores) == list(expected)
    assert np.exp(list(scores.values())) == pytest.approx(list(expected.values()))


def test_beam_size_of_one_is_greedy():
    assert list(search_table(beam_size=1)) == ["a"]


def test_scorer_reranks_hypotheses():
    scores = search_table(scorer=TableScorer({"ac": 1.0}))
    assert next(iter(scores.items())) == ("ac", pytest.approx(math.log(0.15) + 1))


def test_rejected_prefix_is_not_extended():
    assert not any(text.startswith("b") for text in search_table(scorer=TableScorer({"b": None})))


def test_probabilities_are_renormalized_over_allowed_tokens():
    scores = search_table(scorer=TableScorer(allowed_tokens="bc"))
    assert next(iter(scores.items())) == ("bc", pytest.approx(0.0))


def test_early_end_penalty_applies_where_another_token_is_more_probable():
    table = {"": {"a": 0.6, "$": 0.4}, "a": {"$": 0.5, "b": 0.3, "c": 0.2}}
    assert next(iter(search_table(table))) == ""
    assert next(iter(search_table(table, TableScorer(early_end_penalty=1.0)))) == "a"


def test_search_stops_at_the_token_limit():
    decoder = TableDecoder({"a" * length: {"a": 1.0} for length in range(100)})
    assert run_beam_search(decoder, TableScorer(), END_TOKEN_ID, beam_size=2)
    assert decoder.step_count == decoder.max_token_count


def test_phrase_enters_the_beam_whatever_its_probability():
    scores = search_table(phrases=[("", "xy", -MIN_PHRASE_LOG_PROB)])
    assert next(iter(scores.items())) == ("xy", pytest.approx(0.0))


def test_probable_phrase_gains_only_its_bonus():
    assert search_table(phrases=[("a", "c", 1.0)])["ac"] == pytest.approx(math.log(0.15) + 1)


def test_abandoned_phrase_loses_its_bonus():
    scores = search_table(scorer=TableScorer({"bx": None}), phrases=[("", "bx", 1.0)])
    assert scores == pytest.approx(search_table())


def test_overlapping_phrases_earn_one_bonus():
    scores = search_table(phrases=[("", "bc", 1.0), ("b", "c", 0.5)])
    assert scores["bc"] == pytest.approx(math.log(0.4) + 1)
