"""Frame-level posteriors of the acoustic model."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

import numpy as np

from diglot.lexicon.phones import BLANK, Pronunciation
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.utils.arrays import BoolArray, FloatArray
from diglot.utils.time_units import FRAME_RATE

BACKBONE = "small"
ENCODER_LAYERS = (7, 10, 12)  # the inputs of the heads, counted from 1
FRAME_LABELS = (*CODE_SWITCH_LANGUAGES, "silence")
SILENCE_INDEX = FRAME_LABELS.index("silence")
LOG_HALF = math.log(0.5)


@dataclass(frozen=True)
class Emissions:
    """Log posteriors, with one row for each `frame_shift` seconds."""

    phone_log_probs: FloatArray  # [frame_count, PHONES], trained with CTC
    language_log_probs: FloatArray  # [frame_count, FRAME_LABELS]
    # [frame_count, 2]: of no and yes, given speech. Only turbo's heads give it.
    other_language_log_probs: FloatArray | None = None
    frame_shift: ClassVar[float] = 1 / FRAME_RATE

    def __len__(self) -> int:
        return len(self.phone_log_probs)

    def __getitem__(self, window: slice) -> Emissions:
        return Emissions(*(each[window] for each in vars(self).values() if each is not None))

    @property
    def is_speech(self) -> BoolArray:
        return self.language_log_probs[:, SILENCE_INDEX] < LOG_HALF

    @property
    def has_phone(self) -> BoolArray:
        return self.phone_log_probs[:, BLANK] < LOG_HALF

    @property
    def conditional_language_log_probs(self) -> FloatArray:
        """[frame_count, CODE_SWITCH_LANGUAGES]: log posteriors, given that the frame is speech."""
        speech = self.language_log_probs[:, :SILENCE_INDEX]
        log_probs: FloatArray = speech - np.logaddexp.reduce(speech, axis=1, keepdims=True)
        return log_probs

    @property
    def language_frame_counts(self) -> FloatArray:
        """The expected frame count of each of `CODE_SWITCH_LANGUAGES`."""
        counts: FloatArray = np.exp(self.language_log_probs[:, :SILENCE_INDEX]).sum(axis=0)
        return counts

    def decode_greedy_phones(self) -> Pronunciation:
        """Return the greedy CTC decoding, with no lexicon."""
        path = self.phone_log_probs.argmax(axis=1).tolist()
        return tuple(phone for phone, _ in groupby(path) if phone != BLANK)

    def compute_phone_match(self, phones: Pronunciation) -> float:
        """Return the mean, over `phones`, of each one's peak posterior. Order is ignored."""
        peaks = self.phone_log_probs[:, list(phones)].max(axis=0, initial=-np.inf)
        return float(np.exp(peaks).sum() / max(len(phones), 1))
