"""CTC keyword spotting: which terms of a vocabulary are pronounced in the emissions."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from diglot.acoustic.emissions import Emissions
from diglot.asr.hotwords.accent import OPTIONAL_PHONES, allow_substitutions, encode_phone_classes
from diglot.asr.hotwords.vocabulary import TermForm, Vocabulary
from diglot.decoding.ctc_trellis import CtcTrellis, LanguagePhone, to_language_phones
from diglot.lexicon.lookup import pronounce_parts
from diglot.text.languages import CODE_SWITCH_LANGUAGES, ENGLISH

MIN_SIMILARITY_PERCENT = 45  # to the greedy phones, for a form to get a CTC score
MAX_SCORED_FORMS = 400
MAX_SPOTTED_FORMS = 20
MAX_CTC_LOSS_PER_PHONE = 3.0


class KeywordSpotter:
    def __init__(self, emissions: Emissions) -> None:
        self._greedy_phones = encode_phone_classes(emissions.decode_greedy_phones())
        self._trellis, self._accented_trellis = (
            CtcTrellis(each, language_weight=0.0, pool_blanks=True)
            for each in (emissions, allow_substitutions(emissions))
        )

    def spot_forms(self, vocabulary: Vocabulary) -> list[TermForm]:
        """Return the forms with a positive score, best first. Edit distance preselects them."""
        matches = process.extract(
            self._greedy_phones,
            _encode_forms(vocabulary),
            scorer=fuzz.partial_ratio,
            score_cutoff=MIN_SIMILARITY_PERCENT,
            limit=None,
        )
        # A long match is less likely to be chance than a short one.
        matches.sort(key=lambda match: len(match[0]) * (MIN_SIMILARITY_PERCENT - match[1]))
        forms = [vocabulary.forms[index] for _, _, index in matches[:MAX_SCORED_FORMS]]
        scores = {form: self.score_phones(pronounce_text(form.spoken_text)) for form in forms}
        spotted = [form for form, score in scores.items() if score > 0]
        return sorted(spotted, key=lambda form: -scores[form])[:MAX_SPOTTED_FORMS]

    def score_phones(self, phones: Iterable[LanguagePhone]) -> float:
        """Return the CTC score of `phones` over their best interval, plus a bonus per phone."""
        forward = np.zeros_like(self._trellis.initial_forward)
        for phone in phones:
            is_english = CODE_SWITCH_LANGUAGES[phone[0]] == ENGLISH
            trellis = self._accented_trellis if is_english else self._trellis
            extended = trellis.extend_forward(forward, phone) + MAX_CTC_LOSS_PER_PHONE
            is_optional = is_english and phone[1] in OPTIONAL_PHONES
            forward = np.maximum(extended, forward) if is_optional else extended
        return float(forward.max())


@lru_cache(maxsize=50_000)
def pronounce_text(text: str) -> tuple[LanguagePhone, ...]:
    return tuple(
        phone
        for language, pronunciations in pronounce_parts(text)
        for phone in to_language_phones(language, pronunciations[0])
    )


@lru_cache(maxsize=8)
def _encode_forms(vocabulary: Vocabulary) -> list[str]:
    pronunciations = (pronounce_text(form.spoken_text) for form in vocabulary.forms)
    return [encode_phone_classes(phone[1] for phone in phones) for phones in pronunciations]
