"""Matching of a transcript to recognized phones, where either side may have extra passages.

This is an edit alignment with affine gaps between words. It runs on the greedy CTC output with
its posteriors, so it does not depend on how long the acoustic model's spikes are.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.alignment.anchors import find_anchors
from diglot.alignment.tokenization import TranscriptWord
from diglot.alignment.words import WordPronunciation
from diglot.lexicon.phones import BLANK
from diglot.utils.arrays import FloatArray, IntArray

# Costs in nats. A gap's phones cost less than wrong words do, and more than right ones.
MAX_SUBSTITUTION_COST = 6.0
DELETION_COST, INSERTION_COST = 3.5, 3.5
GAP_PHONE_COST = 1.7  # per phone of either side
CLAUSE_GAP_COST, WORD_GAP_COST = 4.0, 8.0  # to open or close a gap, at punctuation or elsewhere
TIE_BREAK_COST = 1e-7

MIN_WINDOW_PHONES = 200
MAX_WINDOW_CELLS = 4_000_000  # words × recognized phones


@dataclass(frozen=True)
class RecognizedPhones:
    """The greedy CTC output of consecutive chunks, with one row per phone."""

    costs: FloatArray  # [phone_count, PHONES]: negative log posteriors, relative to the best
    chunk_indices: IntArray
    frame_intervals: IntArray  # [phone_count, 2]: each spike's frames in its chunk

    @classmethod
    def from_emissions(cls, chunk_emissions: Sequence[Emissions]) -> Self:
        costs, chunk_indices, intervals = [], [], []
        for chunk_index, emissions in enumerate(chunk_emissions):
            path = emissions.phone_log_probs.argmax(axis=1)
            starts = np.flatnonzero(np.diff(path, prepend=-1))
            is_phone = path[starts] != BLANK
            peaks = np.maximum.reduceat(emissions.phone_log_probs, starts)[is_phone]
            peaks[:, BLANK] = -np.inf
            costs.append(
                np.minimum(peaks.max(axis=1, keepdims=True) - peaks, MAX_SUBSTITUTION_COST)
            )
            chunk_indices.append(np.full(len(peaks), chunk_index))
            intervals.append(np.c_[starts, np.append(starts[1:], len(path))][is_phone])
        return cls(np.concatenate(costs), np.concatenate(chunk_indices), np.concatenate(intervals))

    @property
    def phone_ids(self) -> bytes:
        return bytes(self.costs.argmin(axis=1).tolist())


class WordMatch(NamedTuple):
    """A word's chosen pronunciation, and its half-open range of recognized phones."""

    pronunciation: WordPronunciation
    start: int
    end: int


def match_words(
    words: Sequence[TranscriptWord], recognized: RecognizedPhones
) -> list[WordMatch | None]:
    """Return the match of each of `words`, or None if it is in a gap."""
    matches: list[WordMatch | None] = []
    cuts = [(0, 0), *_find_cuts(words, recognized), (len(words), len(recognized.costs))]
    for first, last in pairwise(cuts):
        # Without anchors a window can be huge. Equal parts keep the time linear.
        cell_count = (last[0] - first[0]) * (last[1] - first[1])
        part_count = min(int((cell_count / MAX_WINDOW_CELLS) ** 0.5) + 1, last[0] - first[0])
        corners = np.linspace(first, last, part_count + 1).round().astype(int).tolist()
        for (first_word, start), (last_word, end) in pairwise(corners):
            window = _match_window(words[first_word:last_word], recognized.costs[start:end])
            matches += [
                match and match._replace(start=start + match.start, end=start + match.end)
                for match in window
            ]
    return matches


def _find_cuts(
    words: Sequence[TranscriptWord], recognized: RecognizedPhones
) -> Iterator[tuple[int, int]]:
    """Yield (word index, recognized phone index) at anchors, `MIN_WINDOW_PHONES` or more apart."""
    pronunciations = [word.candidates[0] for word in words]
    word_starts = list(accumulate(map(len, pronunciations), initial=0))
    reference = bytes(phone for phones in pronunciations for _, phone in phones)
    previous = 0
    for reference_index, index in find_anchors(reference, recognized.phone_ids):
        word_index = bisect_left(word_starts, reference_index)
        if word_starts[word_index] == reference_index and index >= previous + MIN_WINDOW_PHONES:
            previous = index
            yield word_index, index


def _match_window(words: Sequence[TranscriptWord], costs: FloatArray) -> list[WordMatch | None]:
    """Run Viterbi over word boundaries. Each vector holds a cost per count of consumed phones."""
    costs = np.ascontiguousarray(costs.T)
    ramp = GAP_PHONE_COST * np.arange(costs.shape[1] + 1)
    edge_costs = [CLAUSE_GAP_COST / 2]  # the window's own edges are cheaper: a gap may continue
    edge_costs += [CLAUSE_GAP_COST if word.ends_clause else WORD_GAP_COST for word in words[:-1]]
    edge_costs += [CLAUSE_GAP_COST / 2]

    # At each boundary: the costs on arrival outside and inside a gap, and the best ways to leave.
    outside, inside = INSERTION_COST / GAP_PHONE_COST * ramp, np.full(len(ramp), np.inf)
    lattice = []
    for index, edge_cost in enumerate(edge_costs):
        entering = np.minimum(inside, outside + edge_cost)
        in_gap = ramp + np.minimum.accumulate(entering - ramp)
        leaving = np.minimum(outside, in_gap + edge_cost)
        lattice.append((outside, inside, leaving))
        if index < len(words):
            word = words[index]
            outside = np.minimum.reduce(
                [_extend_costs(leaving, phones, costs) for phones in word.candidates]
            )
            if word.optional_span is not None:
                outside = np.minimum(outside, leaving)
            inside = in_gap + _get_skip_cost(word)

    matches: list[WordMatch | None] = []
    position, is_in_gap = len(ramp) - 1, False
    for index in range(len(words), 0, -1):
        outside, inside, leaving = lattice[index]
        if is_in_gap or leaving[position] < outside[position]:
            opening = outside + edge_costs[index]
            position = int((np.minimum(inside, opening) - ramp)[: position + 1].argmin())
            is_in_gap = inside[position] < opening[position]
        match = (
            None
            if is_in_gap
            else _trace_word(words[index - 1], lattice[index - 1][2], costs, position)
        )
        matches.append(match)
        position = match.start if match else position
    return matches[::-1]


def _get_skip_cost(word: TranscriptWord) -> float:
    return GAP_PHONE_COST * len(word.candidates[0]) * (word.optional_span is None)


def _trace_word(
    word: TranscriptWord, entry_costs: FloatArray, costs: FloatArray, end: int
) -> WordMatch | None:
    """Return the best match of `word` that ends at `end`, by running its alignment in reverse."""
    initial = INSERTION_COST * np.arange(end + 1)
    totals = np.array(
        [
            _extend_costs(initial, phones[::-1], costs[:, :end][:, ::-1])[::-1]
            + entry_costs[: end + 1]
            for phones in word.candidates
        ]
    )
    if word.optional_span is not None and entry_costs[end] <= totals.min():
        return None
    # Inserted phones before and after the word are left out of its range.
    tie_breaks = TIE_BREAK_COST * np.arange(end + 1)
    candidate_index, start = divmod(int((totals - tie_breaks).argmin()), end + 1)
    phones, ramp = word.candidates[candidate_index], initial[: end - start + 1]
    row = _extend_costs(ramp, phones, costs[:, start:end])
    return WordMatch(phones, start, start + int((row - ramp + tie_breaks[: len(row)]).argmin()))


def _extend_costs(totals: FloatArray, phones: WordPronunciation, costs: FloatArray) -> FloatArray:
    """Return the edit distance row after `phones`, from the row `totals` before them."""
    ramp = INSERTION_COST * np.arange(len(totals))
    for _, phone in phones:
        row = totals + DELETION_COST
        np.minimum(row[1:], totals[:-1] + costs[phone], out=row[1:])
        totals = ramp + np.minimum.accumulate(row - ramp)
    return totals
