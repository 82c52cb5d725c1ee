"""The phones that Mandarin speakers substitute or omit in English words."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.lexicon.phones import to_phone_ids

SUBSTITUTION_PENALTY = 1.0  # log probability
OPTIONAL_PHONES = to_phone_ids("l ɹ")
_CLASSES = [
    list(to_phone_ids(phones))
    for phones in (
        *("a æ ɑ ʌ ə ɤ ɚ", "i ɪ", "u ʊ", "ɔ oʊ", "ɛ eɪ", "v w", "d ð", "ɹ ʐ"),
        *("s θ z ts", "ʃ ʒ ʂ ɕ", "tʃ ʈʂʰ tɕʰ", "dʒ ʈʂ tɕ"),
    )
]
_REPRESENTATIVES = {phone: phones[0] for phones in _CLASSES for phone in phones}


def encode_phone_classes(phone_ids: Iterable[int]) -> str:
    """Return one character per phone, which is the same for substitutable phones."""
    return "".join(chr(_REPRESENTATIVES.get(phone, phone)) for phone in phone_ids)


def allow_substitutions(emissions: Emissions) -> Emissions:
    """Return emissions in which each phone scores nearly as high as its best substitute."""
    log_probs = emissions.phone_log_probs.copy()
    for phones in _CLASSES:
        best = log_probs[:, phones].max(axis=1, keepdims=True)
        log_probs[:, phones] = np.maximum(log_probs[:, phones], best - SUBSTITUTION_PENALTY)
    return replace(emissions, phone_log_probs=log_probs)
