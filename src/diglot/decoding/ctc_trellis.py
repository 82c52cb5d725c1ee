"""Best-path CTC scores of phone sequences, computed incrementally per phone."""

from collections.abc import Sequence

import numpy as np

from diglot.acoustic.emissions import SILENCE_INDEX, Emissions
from diglot.lexicon.phones import BLANK, Pronunciation
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.utils.arrays import FloatArray, IntArray, find_runs
from diglot.utils.time_units import to_frames

MIN_FRAME_LOG_PROB = -10.0  # bounds the penalty from any one frame
LOG_ZERO = -1e6
MIN_POOLED_BLANK_LOG_PROB = np.log(0.995)
MIN_PAUSE_FRAMES, FULL_PAUSE_FRAMES = to_frames(0.08), to_frames(0.3)

type LanguagePhone = tuple[int, int]  # (index in CODE_SWITCH_LANGUAGES, phone ID)


def to_language_phones(language: str, phones: Pronunciation) -> list[LanguagePhone]:
    language_index = CODE_SWITCH_LANGUAGES.index(language)
    return [(language_index, phone) for phone in phones]


class CtcTrellis:
    """Scores (1 − ω)·phones + ω·language, less each frame's maximum, so prefixes are comparable.

    A forward vector holds, at index t, the best score of a phone sequence over the frames before
    t. Cumulative sums turn its recurrence into cumulative maxima, which need no loop over time.
    """

    def __init__(
        self, emissions: Emissions, language_weight: float, pool_blanks: bool = False
    ) -> None:
        phones, labels = emissions.phone_log_probs, emissions.language_log_probs
        languages = emissions.conditional_language_log_probs[:, :, None].repeat(phones.shape[1], 2)
        # A silent frame belongs to either language.
        languages[:, :, BLANK] = np.logaddexp(labels[:, :SILENCE_INDEX], labels[:, SILENCE_INDEX:])
        scores: FloatArray = (1 - language_weight) * np.maximum(phones[:, None], MIN_FRAME_LOG_PROB)
        scores = scores + language_weight * np.maximum(languages, MIN_FRAME_LOG_PROB)
        scores -= scores.max(axis=(1, 2), keepdims=True)
        pause_weights = _compute_pause_weights(emissions)
        if pool_blanks:
            group_starts = _find_group_starts(emissions)
            scores = _pool_scores(scores, group_starts)
            pause_weights = np.maximum.reduceat(pause_weights, group_starts)
        self._pause_weights = np.append(pause_weights, np.float32(0))
        totals = np.cumsum(np.pad(scores, [(1, 0), (0, 0), (0, 0)]), axis=0, dtype=np.float32)
        self._totals = np.ascontiguousarray(totals.transpose(1, 2, 0))
        self.initial_forward: FloatArray = self._totals[:, BLANK].max(axis=0)

    def extend_forward(self, forward: FloatArray, phone: LanguagePhone) -> FloatArray:
        """Return the forward vector after `phone` and any blanks that follow it."""
        blank = self._totals[phone[0], BLANK]
        emitted = self._emit_phone(forward, phone)
        extended: FloatArray = blank + np.maximum.accumulate(emitted - blank)
        return extended

    def add_pause_bonus(self, forward: FloatArray, bonus: float) -> FloatArray:
        """Return the forward vector after a punctuation mark, which gets `bonus` at a pause."""
        blank = self.initial_forward
        paused: FloatArray = np.maximum.accumulate(forward + bonus * self._pause_weights - blank)
        return np.maximum(forward, blank + paused)

    def align_phones(self, phones: Sequence[LanguagePhone]) -> list[tuple[int, int]]:
        """Return the half-open frame interval in which each of `phones` is emitted."""
        forwards = [self.initial_forward]
        for phone in phones[:-1]:
            forwards.append(self.extend_forward(forwards[-1], phone))
        intervals, start = [], len(self.initial_forward) - 1
        for forward, phone in zip(forwards[::-1], phones[::-1], strict=False):
            emitted = self._emit_phone(forward, phone) - self._totals[phone[0], BLANK]
            end = max(int(emitted[: start + 1].argmax()), 1)
            start = int((forward - self._totals[phone])[:end].argmax())
            intervals.append((start, end))
        return intervals[::-1]

    def _emit_phone(self, forward: FloatArray, phone: LanguagePhone) -> FloatArray:
        total = self._totals[phone]
        emitted = np.empty_like(forward)
        emitted[0] = LOG_ZERO
        np.maximum.accumulate(forward[:-1] - total[:-1], out=emitted[1:])
        emitted += total
        return emitted


def _compute_pause_weights(emissions: Emissions) -> FloatArray:
    """Return a weight per frame: at the middle of each pause, from 0 to 1 by its length."""
    weights = np.zeros(len(emissions), np.float32)
    for start, end in find_runs(~emissions.is_speech):
        weights[(start + end) // 2] = np.interp(
            end - start, [MIN_PAUSE_FRAMES, FULL_PAUSE_FRAMES], [0, start > 0]
        )
    return weights


def _find_group_starts(emissions: Emissions) -> IntArray:
    """Return the first frame of each group, where up to four confident blanks form one group."""
    is_blank = emissions.phone_log_probs[:, BLANK] > MIN_POOLED_BLANK_LOG_PROB
    return np.flatnonzero(~(is_blank & np.roll(is_blank, 1) & (np.arange(len(emissions)) % 4 > 0)))


def _pool_scores(scores: FloatArray, group_starts: IntArray) -> FloatArray:
    pooled = np.maximum.reduceat(scores, group_starts)
    pooled[:, :, BLANK] = np.add.reduceat(scores[:, :, BLANK], group_starts)
    return pooled
