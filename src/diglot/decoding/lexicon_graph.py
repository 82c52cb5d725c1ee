"""Compile a dictionary and a bigram model into a graph from phones to words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import kaldifst

from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.phones import BLANK, Pronunciation
from diglot.lm.ngrams import SPECIAL_WORDS, START_ID, NGramModel

EPSILON = 0  # so an arc's input is its phone plus one
NO_HISTORY = 0


class Successor(NamedTuple):
    phones: Pronunciation
    word: int
    cost: float


def compile_graph(ngrams: NGramModel) -> kaldifst.StdConstFst:
    """Return a graph whose paths are word sequences, at their n-gram cost.

    Each history has a tree of the words that may follow it, and backs off to the tree of all
    words. Weights are pushed toward the root, so that the search can prune early.
    The unambiguous suffix of a word is shared by all histories.
    """
    graph = kaldifst.StdVectorFst()
    pronunciations = [
        (),
        *(() if word in SPECIAL_WORDS else pronounce_word(word) for word in ngrams.words),
    ]
    successors: dict[int, list[Successor]] = defaultdict(list)
    for gram, log_prob in ngrams.truncate_order(2).iterate_ngrams():
        history, word = (NO_HISTORY, *gram)[-2:]
        if pronunciations[word]:
            successors[history].append(Successor(pronunciations[word], word, -log_prob))

    def add_arc(source: int, target: int, label: int, word: int = EPSILON, cost: float = 0) -> None:
        graph.add_arc(source, kaldifst.StdArc(label, word, cost, target))

    def add_state(*self_loops: int) -> int:
        """Add a state with `self_loops`, for the repeats and blanks of CTC."""
        state: int = graph.add_state()
        for phone in self_loops:
            add_arc(state, state, phone + 1)
        return state

    @cache
    def get_history_state(history: int) -> int:
        state = add_state(BLANK)
        graph.set_final(state, 0.0)
        return state

    @cache
    def get_suffix_state(word: int, depth: int) -> int:
        phones = pronunciations[word]
        state = add_state(BLANK, phones[depth])
        if depth + 1 < len(phones):
            add_arc(state, get_suffix_state(word, depth + 1), phones[depth + 1] + 1)
        else:
            add_arc(state, get_history_state(word), EPSILON, word)
        return state

    def add_prefix_tree(
        state: int, words: Sequence[Successor], depth: int, prefix_cost: float
    ) -> None:
        for step, group in groupby(words, lambda each: each.phones[depth : depth + 1]):
            subtree = list(group)
            min_cost = min(each.cost for each in subtree)
            if not step:
                for each in subtree:
                    target = get_history_state(each.word)
                    add_arc(state, target, EPSILON, each.word, each.cost - prefix_cost)
            elif len(subtree) == 1:
                target = get_suffix_state(subtree[0].word, depth)
                add_arc(state, target, step[0] + 1, cost=min_cost - prefix_cost)
            else:
                branch = add_state(BLANK, *step)
                add_arc(state, branch, step[0] + 1, cost=min_cost - prefix_cost)
                add_prefix_tree(branch, subtree, depth + 1, min_cost)

    for history in range(len(pronunciations)):
        state = get_history_state(history)
        add_prefix_tree(state, sorted(successors[history]), 0, 0.0)
        if history != NO_HISTORY:
            backoff_cost = -ngrams.get_backoff((history,))
            add_arc(state, get_history_state(NO_HISTORY), EPSILON, cost=backoff_cost)
    graph.start = get_history_state(START_ID)
    return kaldifst.StdConstFst(graph)
