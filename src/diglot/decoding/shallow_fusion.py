"""Shallow fusion of a decoder's hypotheses with the emissions and an n-gram model.

    score = log P(decoder) + λ·[(1 − ω)·phones + ω·language] + β·(phone count) + γ·log P(LM)

An unscored part would be an advantage. So a partial word or character scores as its best
completion, and a finished hypothesis is scored over all frames. The decoder copies a prompt or its
own output at no cost, so the phones of a repeated trigram have more weight.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from functools import reduce

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.decoding.beam_search import BeamHypothesis
from diglot.decoding.config import DecodingConfig
from diglot.decoding.ctc_trellis import LOG_ZERO, CtcTrellis, LanguagePhone, to_language_phones
from diglot.decoding.repetition import ends_in_repeated_trigram
from diglot.decoding.token_constraints import compile_alphabet, find_allowed_tokens
from diglot.lexicon.english import get_dictionary_pronunciations, pronounce_english_prefix
from diglot.lexicon.lookup import pronounce_unit
from diglot.lexicon.mandarin import pronounce_utf8_prefix
from diglot.lexicon.phones import Pronunciation
from diglot.lm.ngrams import START_ID, UNKNOWN_ID, NGram, NGramModel
from diglot.text.languages import ENGLISH, MANDARIN
from diglot.text.units import LATIN, PUNCTUATION, UNIT_PATTERN, get_unit_language
from diglot.utils.arrays import FloatArray

MIN_SPEECH_PHONES = 2  # with this many greedy phones, the hypothesis may not be empty
WILDCARD_PENALTY = 6.0  # for a character with no pronunciation
MIN_PARTIAL_WORD_NGRAM_SCORE = -4.0
# The CTC score that a complete hypothesis may lose: a constant, plus an amount per greedy phone.
MAX_CTC_LOSS, MAX_CTC_LOSS_PER_PHONE = 30.0, 0.3
_UNIT_OR_PUNCTUATION = re.compile(f"{UNIT_PATTERN.pattern}|[{PUNCTUATION}]")
_PARTIAL_WORD = re.compile(f"[{LATIN}][{LATIN}'’]*$")
# Between two units: at most one punctuation mark or an ellipsis, and at most one space.
_SEPARATOR = re.compile(f"(?:\\.{{1,3}}|[{PUNCTUATION}'’-])? ?")
_NON_UNIT_BYTES = re.compile("|".join(map(re.escape, f" {PUNCTUATION}")).encode())


@dataclass
class _TrieNode:
    """A CTC forward vector and its extensions, memoized because beams share prefixes."""

    forward: FloatArray
    is_punctuated: bool = False
    children: dict[LanguagePhone | str, _TrieNode] = field(default_factory=dict)


@dataclass(frozen=True)
class FusionState:
    """A hypothesis up to its last complete unit, and the bytes after that unit."""

    node: _TrieNode
    pending_bytes: bytes = b""
    history: NGram = (START_ID,)
    units: tuple[str, ...] = ()
    ngram_score: float = 0.0
    copy_score: float = 0.0


class ShallowFusionScorer:
    """The `PrefixScorer` for Mandarin, English or both."""

    early_end_penalty = 0.0  # the CTC score of the remaining frames serves

    def __init__(
        self,
        emissions: Emissions,
        token_bytes: tuple[bytes, ...],
        ngram_model: NGramModel,
        config: DecodingConfig,
    ) -> None:
        languages, weights = config.languages, config.weights
        self.allowed_token_ids = find_allowed_tokens(token_bytes, languages)
        self._token_bytes, self._ngram_model, self._weights = token_bytes, ngram_model, weights
        self._prompt_units = UNIT_PATTERN.findall(" ".join(astuple(config.prompts)).lower())
        self._alphabet = compile_alphabet(languages)
        self._greedy_phone_count = len(emissions.decode_greedy_phones())
        self._phone_bonus = weights.phone_bonus / weights.acoustic  # on the scale of the trellis
        language_weight = weights.language if len(languages) > 1 else 0.0
        self._trellis = CtcTrellis(emissions, language_weight, pool_blanks=True)

    def create_state(self) -> FusionState:
        return FusionState(_TrieNode(self._trellis.initial_forward))

    def score_token(self, state: FusionState, token_id: int) -> tuple[FusionState, float] | None:
        pending = state.pending_bytes + self._token_bytes[token_id]
        try:
            text, decoded_length = codecs.utf_8_decode(pending, "strict", False)
        except UnicodeDecodeError:
            return None
        separators = UNIT_PATTERN.split(text)
        if not self._alphabet.fullmatch(text) or not all(map(_SEPARATOR.fullmatch, separators)):
            return None
        if not state.units and separators[0].strip():
            return None
        partial_word, partial_character = _PARTIAL_WORD.search(text), pending[decoded_length:]
        if partial_word and partial_character[:1] in (b"", b"\xc3"):  # C3 starts accented letters
            complete_text, prefix = text[: partial_word.start()], partial_word[0]
            state = self._consume_text(state, complete_text, prefix.encode() + partial_character)
            forwards = self._extend_node(state.node, ENGLISH, pronounce_english_prefix(prefix))
            prefix_score = self._score_unit(state.history, prefix)[1]
            lookahead_score = max(prefix_score, MIN_PARTIAL_WORD_NGRAM_SCORE)
        else:
            state = self._consume_text(state, text, separators[-1].encode() + partial_character)
            completions = (
                pronounce_utf8_prefix(partial_character) if len(partial_character) == 2 else ()
            )
            forwards = self._extend_node(state.node, MANDARIN, completions) or [state.node.forward]
            lookahead_score = 0.0
        ctc_score = max((float(forward.max()) for forward in forwards), default=LOG_ZERO)
        if ctc_score < LOG_ZERO / 2:  # more phones than frames
            return None
        return state, self._combine_scores(state, ctc_score, lookahead_score)

    def score_final_state(self, state: FusionState) -> float:
        state = self._finalize_state(state)
        if not state.units and self._greedy_phone_count >= MIN_SPEECH_PHONES:
            return LOG_ZERO
        return self._combine_scores(state, float(state.node.forward[-1]))

    def get_variant_key(self, state: FusionState) -> bytes:
        return "".join(state.units).encode() + _NON_UNIT_BYTES.sub(b"", state.pending_bytes.lower())

    def score_continuation(self, state: FusionState, text: str, phone_count: int) -> float:
        """Return the change in the CTC score, without the phone bonus, if `text` follows."""
        state = self._finalize_state(state)
        extended = self._consume_text(state, text, b"")
        change = float(extended.node.forward.max() - state.node.forward.max())
        return change - self._phone_bonus * phone_count

    def select_hypothesis(
        self, nbest: Sequence[BeamHypothesis[FusionState]]
    ) -> BeamHypothesis[FusionState]:
        """Return the first near-best hypothesis above the n-gram threshold, else the best."""
        min_unit_score = self._weights.ngram_threshold + self._weights.unit_bonus

        def is_acceptable(hypothesis: BeamHypothesis[FusionState]) -> bool:
            state = self._finalize_state(hypothesis.state)
            is_near_best = hypothesis.score > nbest[0].score - 1
            return is_near_best and state.ngram_score >= min_unit_score * len(state.units)

        return next(filter(is_acceptable, nbest), nbest[0])

    def has_unexplained_speech(self, state: FusionState) -> bool:
        """Whether the CTC score of `state` is too low for substitutions alone to explain."""
        score_per_phone = self._phone_bonus - MAX_CTC_LOSS_PER_PHONE
        min_score = score_per_phone * self._greedy_phone_count - MAX_CTC_LOSS
        return bool(self._finalize_state(state).node.forward[-1] < min_score)

    def _finalize_state(self, state: FusionState) -> FusionState:
        return self._consume_text(state, state.pending_bytes.decode(errors="ignore"), b"")

    def _combine_scores(self, state: FusionState, ctc_score: float, lookahead: float = 0) -> float:
        weights = self._weights
        score = weights.acoustic * ctc_score + weights.copy * state.copy_score
        return score + weights.ngram * (state.ngram_score + lookahead)

    def _consume_text(self, state: FusionState, text: str, pending_bytes: bytes) -> FusionState:
        """Advance over the units of `text`, maximizing over pronunciations at every frame."""
        node, history, units = state.node, state.history, state.units
        ngram_score, copy_score = state.ngram_score, state.copy_score
        for unit in _UNIT_OR_PUNCTUATION.findall(text):
            if unit in PUNCTUATION:
                node = self._add_punctuation(node)
                continue
            if unit not in node.children:
                forwards = self._extend_node(node, get_unit_language(unit), pronounce_unit(unit))
                best_forward = reduce(np.maximum, forwards or [node.forward - WILDCARD_PENALTY])
                node.children[unit] = _TrieNode(best_forward)
            history, unit_score = self._score_unit(history, unit)
            units, ngram_score = (*units, unit.lower()), ngram_score + unit_score
            if ends_in_repeated_trigram(units, self._prompt_units):
                change = float(node.children[unit].forward.max() - node.forward.max())
                bonus = self._phone_bonus * min(map(len, pronounce_unit(unit)), default=0)
                copy_score += min(change - bonus, 0)
            node = node.children[unit]
        return FusionState(node, pending_bytes, history, units, ngram_score, copy_score)

    def _add_punctuation(self, node: _TrieNode) -> _TrieNode:
        """Return the node after punctuation. Consecutive marks get one bonus."""
        if not (node.is_punctuated or PUNCTUATION in node.children):
            bonus = self._weights.punctuation_bonus / self._weights.acoustic
            forward = self._trellis.add_pause_bonus(node.forward, bonus)
            node.children[PUNCTUATION] = _TrieNode(forward, is_punctuated=True)
        return node.children.get(PUNCTUATION, node)

    def _extend_node(
        self, root: _TrieNode, language: str, pronunciations: Iterable[Pronunciation]
    ) -> list[FloatArray]:
        """Return the forward vector after each of `pronunciations`, with the phone bonus."""
        forwards = []
        for phones in pronunciations:
            node = root
            for phone in to_language_phones(language, phones):
                if phone not in node.children:
                    forward = self._trellis.extend_forward(node.forward, phone)
                    node.children[phone] = _TrieNode(forward + self._phone_bonus)
                node = node.children[phone]
            forwards.append(node.forward)
        return forwards

    def _score_unit(self, history: NGram, unit: str) -> tuple[NGram, float]:
        """Return the next n-gram history, and the n-gram score of `unit`."""
        word_id, weights = self._ngram_model.get_word_id(unit.lower()), self._weights
        is_oov = (
            word_id == UNKNOWN_ID
            and unit.isascii()
            and not get_dictionary_pronunciations(unit.lower())
        )
        log_prob = self._ngram_model.get_log_prob(history, word_id) - weights.oov_penalty * is_oov
        return (history[-1], word_id), log_prob + weights.unit_bonus
