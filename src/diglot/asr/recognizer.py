"""The interface between the pipeline and any speech recognizer."""

from dataclasses import dataclass
from typing import Protocol

from diglot.acoustic.utterance import Utterance
from diglot.decoding.config import DecodingConfig
from diglot.options import Options
from diglot.utils.arrays import FloatArray


@dataclass(frozen=True)
class DecodedWord:
    text: str
    punctuation: str  # that follows the word
    log_prob: float  # under the recognizer
    spoken_form: str | None = None  # in Han characters and Latin words, if `text` is not

    @property
    def spoken_text(self) -> str:
        """The text to pronounce, for forced alignment, the word's language and its confidence."""
        return self.spoken_form or self.text


@dataclass(frozen=True)
class Hypothesis:
    words: tuple[DecodedWord, ...]
    score: float
    # Half-open frame intervals. With None, the pipeline uses forced alignment.
    word_intervals: tuple[tuple[int, int], ...] | None = None
    # Set if speech is left unexplained: a value per frame, whose signs a split should separate.
    split_scores: FloatArray | None = None


class Recognizer(Protocol):
    def load_models(self) -> None:
        """Download and load the models now, instead of on first use."""

    def validate_options(self, options: Options) -> None:
        """Raise `UsageError` for an option that this recognizer cannot honor."""

    def is_writable(self, language: str) -> bool:
        """Whether this recognizer can transcribe `language`, which may be `MIXED_LANGUAGE`."""

    def decode_utterance(self, utterance: Utterance, config: DecodingConfig) -> list[Hypothesis]:
        """Return the n-best list, which is never empty. The first hypothesis is the result."""
