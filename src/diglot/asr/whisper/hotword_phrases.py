"""The token sequences that bias Whisper's beam search toward spotted hotwords."""

from collections.abc import Iterator

from diglot.acoustic.emissions import Emissions
from diglot.asr.hotwords.spotting import KeywordSpotter, pronounce_text
from diglot.asr.hotwords.vocabulary import compile_vocabulary
from diglot.decoding.biasing import Phrase
from diglot.decoding.shallow_fusion import FusionState, ShallowFusionScorer
from diglot.whisper.tokenizer import WhisperTokenizer

SCORE_PER_PHONE = 3.8  # of an exact match, from which the CTC loss is subtracted
# A phrase's bonus is linear in its match score, since a long, exact match is seldom chance.
# The maximum keeps a homophone from outscoring text that the decoder is certain of.
BONUS_SLOPE, BONUS_OFFSET, MAX_BONUS = 0.4, -5.0, 3.5


class HotwordProposer:
    """Proposes a term after a hypothesis if the term's pronunciation fits the next frames."""

    def __init__(
        self,
        hotwords: tuple[str, ...],
        emissions: Emissions,
        tokenizer: WhisperTokenizer,
        scorer: ShallowFusionScorer,
    ) -> None:
        self._scorer, self._tokenizer = scorer, tokenizer
        forms = (
            KeywordSpotter(emissions).spot_forms(compile_vocabulary(hotwords)) if hotwords else []
        )
        self._texts = dict.fromkeys(form.spoken_text for form in forms)

    def __call__(self, state: FusionState) -> Iterator[Phrase]:
        for text in self._texts:
            phone_count = len(pronounce_text(text))
            score = self._scorer.score_continuation(state, text, phone_count)
            score += SCORE_PER_PHONE * phone_count
            if score <= 0:
                continue
            bonus = min(BONUS_SLOPE * score + BONUS_OFFSET, MAX_BONUS)
            needs_space = state.pending_bytes[-1:].isalpha() and text[0].isascii()
            for spelling in dict.fromkeys([text, text[0].upper() + text[1:]]):
                for space in (" ",) if needs_space else ("", " "):
                    yield Phrase(tuple(self._tokenizer.encode(space + spelling)), bonus)
