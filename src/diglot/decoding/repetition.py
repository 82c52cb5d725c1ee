"""Detection of repetition, and the `PrefixScorer` of other languages, which only prevents it."""

from collections.abc import Sequence

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.utils.arrays import IntArray
from diglot.utils.time_units import to_seconds

MAX_TOKENS_PER_SECOND = 30  # enough for scripts that take one token per byte
MAX_REPETITIONS = 3
TOKEN_BONUS = 0.2  # offsets the length bias of beam search
MAX_BONUS_TOKENS_PER_PHONE = 0.4  # so that the bonus does not reward a repetition
NON_SPEECH_BYTES = frozenset(b"[]()<>{}*#\n")

type TokenIds = tuple[int, ...]


class RepetitionConstraint:
    early_end_penalty = 10.0  # otherwise ending often scores better than the next sentence

    def __init__(self, token_bytes: Sequence[bytes], emissions: Emissions) -> None:
        self.allowed_token_ids: IntArray = np.flatnonzero(
            [NON_SPEECH_BYTES.isdisjoint(each) for each in token_bytes]
        )
        self._max_token_count = MAX_TOKENS_PER_SECOND * to_seconds(frames=len(emissions))
        self._max_bonus_count = MAX_BONUS_TOKENS_PER_PHONE * len(emissions.decode_greedy_phones())

    def create_state(self) -> TokenIds:
        return ()

    def score_token(self, state: TokenIds, token_id: int) -> tuple[TokenIds, float] | None:
        token_ids = (*state, token_id)
        if len(token_ids) > self._max_token_count or _ends_in_loop(token_ids):
            return None
        return token_ids, self.score_final_state(token_ids)

    def get_variant_key(self, state: TokenIds) -> TokenIds:
        return state

    def score_final_state(self, state: TokenIds) -> float:
        return TOKEN_BONUS * min(len(state), self._max_bonus_count) if state else -np.inf


def ends_in_repeated_trigram(units: Sequence[str], prompt_units: Sequence[str]) -> bool:
    """Whether the last three of `units` occur earlier in them, or in `prompt_units`."""
    earlier, trigram = " ".join(["", *prompt_units, *units[:-1], ""]), " ".join(units[-3:])
    return len(units) >= 3 and f" {trigram} " in earlier


def _ends_in_loop(token_ids: TokenIds) -> bool:
    """Whether `token_ids` ends in four copies of a short n-gram, or three of a longer one."""
    for size in range(1, len(token_ids) // 3 + 1):
        count = MAX_REPETITIONS + 1 if size < 4 else 3
        is_candidate = token_ids[-size] == token_ids[-2 * size]
        if is_candidate and token_ids[-size * count :] == token_ids[-size:] * count:
            return True
    return False
