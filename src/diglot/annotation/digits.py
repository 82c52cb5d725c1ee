"""Inverse text normalization of timed words: each spoken number becomes one word in digits."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import pairwise

from diglot.annotation.results import Word
from diglot.text.mandarin import to_script
from diglot.text.numbers.english import find_english_numbers
from diglot.text.numbers.mandarin import find_mandarin_numbers
from diglot.text.spacing import join_words, locate_words

MAX_NUMBER_PAUSE_SECONDS = 0.5  # across a longer pause, the words may be one number or two


def convert_numbers(words: Sequence[Word], protected_offsets: Set[int] = frozenset()) -> list[Word]:
    """Merge the words of each number. `protected_offsets` index the joined text of `words`."""
    text = join_words(word.text for word in words)
    spans = locate_words([word.text for word in words])
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    simplified = to_script(text, "simplified")
    pieces = list(text)  # the replacement of each character
    continuations: set[int] = set()  # indices of words that merge into their predecessor
    for start, end, written in [*find_english_numbers(text), *find_mandarin_numbers(simplified)]:
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        has_pause = any(
            following.start - word.end > MAX_NUMBER_PAUSE_SECONDS
            for word, following in pairwise(words[first:last])
        )
        if not has_pause and protected_offsets.isdisjoint(range(start, end)):
            to_original = str.maketrans(simplified[start:end], text[start:end])
            pieces[start:end] = [written.translate(to_original), *[""] * (end - start - 1)]
            continuations.update(range(first + 1, last))
    boundaries = [index for index in range(len(words) + 1) if index not in continuations]
    return [
        _merge_words(words[first:last], "".join(pieces[starts[first] : ends[last - 1]]))
        for first, last in pairwise(boundaries)
    ]


def _merge_words(words: Sequence[Word], text: str) -> Word:
    phones = tuple(phone for word in words for phone in word.phones or ())
    confidence = min(word.confidence for word in words)
    return replace(
        words[0],
        text=text,
        end=words[-1].end,
        confidence=confidence,
        phones=phones or words[0].phones,
    )
