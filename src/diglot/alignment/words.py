"""Forced alignment of known words and their phones within one utterance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.alignment.boundaries import load_boundary_model
from diglot.annotation.results import Phone
from diglot.decoding.ctc_trellis import CtcTrellis, LanguagePhone, to_language_phones
from diglot.lexicon.lookup import pronounce_parts
from diglot.lexicon.phones import to_ipa, to_phone_ids
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.units import get_unit_language
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_frames, to_seconds

LANGUAGE_WEIGHT = 0.1
SPIKE_DELAY_FRAMES = 1  # from the start of a phone to its CTC spike
MAX_ONSET_FRAMES, MAX_DECAY_FRAMES = to_frames(0.25), to_frames(0.6)
PLACEHOLDER_PHONES = to_phone_ids("ə")  # for a word without a known pronunciation

type WordPronunciation = tuple[LanguagePhone, ...]


@dataclass(frozen=True)
class WordAlignment:
    pronunciation: WordPronunciation
    boundaries: tuple[float, ...]  # in frames: the start of each phone, and the end of the last
    spike_frames: slice  # holds the word's CTC spikes, which can lag its boundaries

    @property
    def start_frame(self) -> float:
        return self.boundaries[0]

    @property
    def end_frame(self) -> float:
        return self.boundaries[-1]

    def get_phones(self, start_sample: int) -> tuple[Phone, ...]:
        """Return the phones in IPA, timed for an utterance that begins at `start_sample`."""
        times = (to_seconds(samples=start_sample, frames=frame) for frame in self.boundaries)
        return tuple(
            Phone(to_ipa(phone, CODE_SWITCH_LANGUAGES[language]), *interval)
            for (language, phone), interval in zip(self.pronunciation, pairwise(times), strict=True)
        )


def align_words(texts: Sequence[str], emissions: Emissions) -> list[tuple[int, int]]:
    """Return the half-open frame interval of each of `texts`, from the CTC spikes alone."""
    pronunciations = list(map(get_word_pronunciation, texts))
    return _extend_spikes(find_spikes(pronunciations, emissions), emissions)


def align_phones(
    texts: Sequence[str], emissions: Emissions, waveform: FloatArray | None = None
) -> list[WordAlignment]:
    """Align `texts` and their phones. With the `waveform`, the boundary error is about half."""
    return force_align_words(list(map(get_word_pronunciation, texts)), emissions, waveform)


def get_word_pronunciation(text: str) -> WordPronunciation:
    parts = [(language, variants[0]) for language, variants in pronounce_parts(text)]
    return tuple(
        phone
        for part in parts or [(get_unit_language(text), PLACEHOLDER_PHONES)]
        for phone in to_language_phones(*part)
    )


def force_align_words(
    pronunciations: Sequence[WordPronunciation],
    emissions: Emissions,
    waveform: FloatArray | None = None,
) -> list[WordAlignment]:
    """Return an alignment for each of `pronunciations`, in order and without overlap."""
    if not 0 < sum(map(len, pronunciations)) <= len(emissions):
        return spread_phones(pronunciations, 0, len(emissions))
    spikes = find_spikes(pronunciations, emissions)
    intervals = _extend_spikes(spikes, emissions)
    if waveform is None:
        boundaries = list(map(_interpolate_boundaries, spikes, intervals, strict=True))
    else:
        boundaries = load_boundary_model().find_boundaries(
            pronunciations, spikes, emissions, waveform
        )
    spike_frames = starmap(slice, intervals)
    return list(map(WordAlignment, pronunciations, boundaries, spike_frames, strict=True))


def spread_phones(
    pronunciations: Sequence[WordPronunciation], start_frame: float, end_frame: float
) -> list[WordAlignment]:
    """Divide the frames from `start_frame` to `end_frame` equally among the phones."""
    offsets = list(accumulate(map(len, pronunciations), initial=0))
    frames = np.linspace(start_frame, end_frame, offsets[-1] + 1).tolist()
    return [
        WordAlignment(
            pronunciation,
            tuple(frames[first : last + 1]),
            slice(math.floor(frames[first]), math.ceil(frames[last])),
        )
        for pronunciation, (first, last) in zip(pronunciations, pairwise(offsets), strict=True)
    ]


def clamp_intervals(
    intervals: Sequence[tuple[int, int]], frame_count: int
) -> list[tuple[int, int]]:
    """Shift `intervals` that end after `frame_count` earlier, keeping at least a frame in each."""
    clamped, limit = [], frame_count
    for start, end in reversed(intervals):
        end = min(end, limit)
        limit = min(start, end - 1)
        clamped.append((limit, end))
    return clamped[::-1]


def find_spikes(
    pronunciations: Sequence[WordPronunciation], emissions: Emissions
) -> list[list[tuple[int, int]]]:
    """Return, per word, the frame interval in which the best CTC path emits each phone."""
    phones = [phone for pronunciation in pronunciations for phone in pronunciation]
    spikes = CtcTrellis(emissions, LANGUAGE_WEIGHT).align_phones(phones)
    offsets = accumulate(map(len, pronunciations), initial=0)
    return [spikes[first:last] for first, last in pairwise(offsets)]


def _extend_spikes(
    spikes: Sequence[Sequence[tuple[int, int]]], emissions: Emissions
) -> list[tuple[int, int]]:
    """Extend each word from its spikes to a pause, or else to just before the next word's."""
    pauses = np.r_[-1, np.flatnonzero(~emissions.is_speech), len(emissions)]
    limits = [*(word[0][0] - SPIKE_DELAY_FRAMES for word in spikes[1:]), len(emissions)]
    intervals: list[tuple[int, int]] = []
    for word, limit in zip(spikes, limits, strict=False):
        first, last = word[0][0], word[-1][1]
        previous_end = intervals[-1][1] if intervals else 0
        start = max(previous_end, int(pauses[pauses < first][-1]) + 1, first - MAX_ONSET_FRAMES)
        end = min(int(pauses[pauses >= last][0]), last + MAX_DECAY_FRAMES, limit)
        intervals.append((start, max(end, start + 1)))
    return clamp_intervals(intervals, len(emissions))


def _interpolate_boundaries(
    spikes: Sequence[tuple[int, int]], interval: tuple[int, int]
) -> tuple[float, ...]:
    """Divide a word's `interval` among its phones, in proportion to the distances of `spikes`."""
    onsets = [start for start, _ in spikes[1:]]
    points = np.array([spikes[0][0], *onsets, max(spikes[-1][1], interval[1])])
    fractions = (points - points[0]) / (points[-1] - points[0])
    return tuple((interval[0] + fractions * (interval[1] - interval[0])).tolist())
