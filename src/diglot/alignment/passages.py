"""Division of a transcript into passages, each of which can be force-aligned in one chunk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.acoustic.utterance import Utterance
from diglot.alignment.matching import RecognizedPhones, WordMatch, match_words
from diglot.alignment.tokenization import TranscriptWord
from diglot.text.spacing import join_words
from diglot.utils.time_units import to_timestamp

MIN_GAP_PHONES = 3  # recognized between two words, that separate their passages
MIN_REPORTED_GAP_PHONES = 5
MAX_LENGTH_RATIO = 2.0  # between unmatched text and the speech over which it is timed
MAX_QUOTED_CHARACTERS = 80


class LocatedWord(NamedTuple):
    word: TranscriptWord
    match: WordMatch
    is_matched: bool  # else only its neighbors locate it


@dataclass(frozen=True)
class Passage:
    words: list[LocatedWord]
    utterance: Utterance
    frames: slice


class TranscriptLocator:
    """Locates `words` in `utterances`, and collects `warnings` about what either side lacks."""

    def __init__(self, words: Sequence[TranscriptWord], utterances: Sequence[Utterance]) -> None:
        self._utterances = utterances
        self._recognized = RecognizedPhones.from_emissions([each.emissions for each in utterances])
        self._phone_count = len(self._recognized.costs)
        self._warnings: list[tuple[int, str]] = []
        pairs = _remove_annotations(words, match_words(words, self._recognized))
        self._reference_phone_count = sum(len(word.candidates[0]) for word, _ in pairs)
        self.words = list(self._resolve_gaps(pairs))
        self._gaps = self._find_untranscribed_ranges()

    @property
    def warnings(self) -> list[str]:
        """The mismatches, in time order."""
        untranscribed = [
            (start, f"the speech {self._describe_interval(start, end)} is not in the text")
            for start, end in self._gaps.values()
            if end - start >= MIN_REPORTED_GAP_PHONES
        ]
        return [message for _, message in sorted([*self._warnings, *untranscribed])]

    def compute_match_fraction(self) -> float:
        """Return the fraction of the shorter side's phones that the other side has too."""
        phone_ids, common_count = self._recognized.phone_ids, 0
        for _, match, _ in self.words:
            expected = bytes(phone for _, phone in match.pronunciation)
            common_count += LCSseq.similarity(expected, phone_ids[match.start : match.end])
        return common_count / max(min(self._reference_phone_count, self._phone_count), 1)

    def iterate_passages(self) -> Iterator[Passage]:
        """Yield the runs of words that have no chunk boundary or untranscribed speech inside."""
        chunk_indices = list(accumulate(map(self._find_chunk, range(len(self.words))), max))
        starts = [
            index
            for index, chunk_index in enumerate(chunk_indices)
            if not index or index in self._gaps or chunk_index != chunk_indices[index - 1]
        ]
        for first, last in pairwise([*starts, len(self.words)]):
            chunk_index = chunk_indices[first]
            start, end = 0, len(self._utterances[chunk_index].emissions)
            if first in self._gaps:
                start = self._find_pause(chunk_index, self._gaps[first][1]) or start
            if last in self._gaps:
                end = self._find_pause(chunk_index, self._gaps[last][0]) or end
            frames = slice(start, max(end, start + 1))
            yield Passage(self.words[first:last], self._utterances[chunk_index], frames)

    def _resolve_gaps(
        self, pairs: Sequence[tuple[TranscriptWord, WordMatch | None]]
    ) -> Iterator[LocatedWord]:
        """Drop unmatched words, unless about as much speech is unmatched in their position."""
        index = 0
        for is_matched, group in groupby(pairs, lambda pair: pair[1] is not None):
            run = list(group)
            if is_matched:
                yield from (LocatedWord(word, match, True) for word, match in run if match)
            else:
                previous = pairs[index - 1][1] if index else None
                following = pairs[index + len(run)][1] if index + len(run) < len(pairs) else None
                start = previous.end if previous else 0
                end = following.start if following else self._phone_count
                yield from self._locate_unmatched([word for word, _ in run], start, end)
            index += len(run)

    def _locate_unmatched(
        self, words: Sequence[TranscriptWord], start: int, end: int
    ) -> Iterator[LocatedWord]:
        offsets = list(accumulate((len(word.candidates[0]) for word in words), initial=0))
        ratio, text = (end - start) / offsets[-1], _quote_words(words)
        if not 1 / MAX_LENGTH_RATIO <= ratio <= MAX_LENGTH_RATIO:
            time = to_timestamp(self._get_time(start - 1, is_end=True) if start else 0)
            self._warnings.append((start, f"{text} was not found at {time}, and is omitted"))
            return
        interval = self._describe_interval(start, end)
        self._warnings.append((start, f"{text} does not match the speech {interval}"))
        positions = (start + round(offset * ratio) for offset in offsets)
        for word, positions_of_word in zip(words, pairwise(positions), strict=True):
            yield LocatedWord(word, WordMatch(word.candidates[0], *positions_of_word), False)

    def _find_untranscribed_ranges(self) -> dict[int, tuple[int, int]]:
        """Return the ranges of recognized phones in no word, by the index of the next word."""
        starts = [0, *(word.match.end for word in self.words)]
        ends = [*(word.match.start for word in self.words), self._phone_count]
        ranges = enumerate(zip(starts, ends, strict=True))
        return {
            index: (start, end) for index, (start, end) in ranges if end - start >= MIN_GAP_PHONES
        }

    def _find_chunk(self, word_index: int) -> int:
        _, start, end = self.words[word_index].match
        # A word without recognized phones stays with the rest of its clause.
        starts_clause = not word_index or self.words[word_index - 1].word.ends_clause
        middle = (start + end - (not starts_clause)) // 2
        return int(self._recognized.chunk_indices[min(max(middle, 0), self._phone_count - 1)])

    def _find_pause(self, chunk_index: int, position: int) -> int | None:
        """Return the most silent frame before phone `position`, if that is inside the chunk."""
        neighbors = slice(max(position - 1, 0), position + 1)
        if self._recognized.chunk_indices[neighbors].tolist() != [chunk_index] * 2:
            return None
        (_, start), (end, _) = self._recognized.frame_intervals[neighbors].tolist()
        labels = self._utterances[chunk_index].emissions.language_log_probs
        return int(start + labels[start : end + 1, SILENCE_INDEX].argmax())

    def _get_time(self, position: int, is_end: bool) -> float:
        utterance = self._utterances[int(self._recognized.chunk_indices[position])]
        return utterance.get_frame_time(self._recognized.frame_intervals[position, int(is_end)])

    def _describe_interval(self, start: int, end: int) -> str:
        times = self._get_time(start, is_end=False), self._get_time(end - 1, is_end=True)
        return "from {} to {}".format(*map(to_timestamp, times))


def _remove_annotations(
    words: Sequence[TranscriptWord], matches: Sequence[WordMatch | None]
) -> list[tuple[TranscriptWord, WordMatch | None]]:
    """Remove each label or parenthesis of which no more than half of the words are spoken."""
    pairs = []
    for span, group in groupby(
        zip(words, matches, strict=True), lambda pair: pair[0].optional_span
    ):
        run = list(group)
        if span is None or 2 * sum(match is not None for _, match in run) > len(run):
            pairs += run
    return pairs


def _quote_words(words: Sequence[TranscriptWord]) -> str:
    text, half = join_words(word.text for word in words), MAX_QUOTED_CHARACTERS // 2
    return f'"{text}"' if len(text) <= 2 * half else f'"{text[:half]} … {text[-half:]}"'
