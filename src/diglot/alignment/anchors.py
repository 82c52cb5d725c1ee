"""Anchor points between two long phone sequences, found in O(n log n) time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

SHORT_SEED_PHONES, LONG_SEED_PHONES = 5, 16
MAX_SEED_OCCURRENCES = 8  # per position: those nearest to the diagonal
SUPPORT_SEEDS = 6  # on each side of an anchor
MAX_SUPPORT_PHONES = 150
MAX_DRIFT_PHONES, MAX_DRIFT_FRACTION = 3, 0.25

type Anchor = tuple[int, int]  # (index in the reference, index in the hypothesis)


def find_anchors(reference: bytes, hypothesis: bytes) -> list[Anchor]:
    """Return increasing pairs of indices that lie well inside passages common to both sequences."""
    chain = _find_longest_chain(_find_seeds(reference, hypothesis))
    return [
        anchor
        for before, anchor, after in zip(
            chain, chain[SUPPORT_SEEDS:], chain[2 * SUPPORT_SEEDS :], strict=False
        )
        if _is_diagonal(before, anchor) and _is_diagonal(anchor, after)
    ]


def _find_seeds(reference: bytes, hypothesis: bytes) -> Iterator[Anchor]:
    """Yield n-gram matches in hypothesis order, then reverse reference order."""
    occurrences = defaultdict(list)
    for length in (SHORT_SEED_PHONES, LONG_SEED_PHONES):
        for index in range(len(reference) - length + 1):
            occurrences[reference[index : index + length]].append(index)
    for index in range(len(hypothesis) - SHORT_SEED_PHONES + 1):
        # A long match is more specific, which matters in a text with few distinct words.
        indices = occurrences.get(hypothesis[index : index + LONG_SEED_PHONES])
        indices = indices or occurrences.get(hypothesis[index : index + SHORT_SEED_PHONES], [])
        nearest = bisect_left(indices, index * len(reference) / len(hypothesis))
        first = max(
            min(nearest - MAX_SEED_OCCURRENCES // 2, len(indices) - MAX_SEED_OCCURRENCES), 0
        )
        yield from ((match, index) for match in indices[first : first + MAX_SEED_OCCURRENCES][::-1])


def _find_longest_chain(seeds: Iterator[Anchor]) -> list[Anchor]:
    """Return the longest subsequence of `seeds` that increases in the reference index."""
    tails: list[Anchor] = []  # the lowest last seed of a chain of each length
    predecessors: dict[Anchor, Anchor | None] = {}
    for seed in seeds:
        length = bisect_left(tails, (seed[0], -1))
        if length == len(tails) or seed[0] < tails[length][0]:
            predecessors[seed] = tails[length - 1] if length else None
            tails[length : length + 1] = [seed]
    chain = tails[-1:]
    while chain and (predecessor := predecessors[chain[-1]]):
        chain.append(predecessor)
    return chain[::-1]


def _is_diagonal(first: Anchor, second: Anchor) -> bool:
    shorter, longer = sorted((second[0] - first[0], second[1] - first[1]))
    max_drift = MAX_DRIFT_PHONES + MAX_DRIFT_FRACTION * shorter
    return longer <= MAX_SUPPORT_PHONES and longer - shorter <= max_drift
