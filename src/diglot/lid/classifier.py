"""The default method: an open-set classifier over language prototypes.

One perceptron scores each candidate language from the same comparison features. The candidate's
identity is not an input, so enrolling a language needs no training, and low scores for all
candidates give `und`.
"""

from dataclasses import dataclass

import numpy as np

from diglot.lid.features import LidFeatures
from diglot.lid.perceptron import Perceptron
from diglot.lid.prototypes import BEST_COSINE_COLUMN, FIRST_SCORE_COLUMN, Prototypes
from diglot.text.languages import UNKNOWN_LANGUAGE
from diglot.utils.arrays import FloatArray, log_softmax
from diglot.utils.time_units import to_frames

# A word or two is too little evidence for another language, so MIXED_LANGUAGE gets a bonus.
SHORT_SPEECH_FRAMES, SHORT_SPEECH_BONUSES = (to_frames(0.4), to_frames(1.0)), (3.0, 0.0)
# A low cosine on long speech is not sampling noise, so `Classifier.unknown_bonuses` apply.
LONG_SPEECH_FRAMES, LONG_SPEECH_WEIGHTS = (to_frames(4.0), to_frames(7.0)), (0.0, 1.0)


@dataclass(frozen=True)
class Classifier:
    prototypes: Prototypes
    scorer: Perceptron
    unknown_bonuses: FloatArray  # rows of (best cosine, logit of `und`), which are interpolated

    @property
    def uses_scores(self) -> bool:
        """Whether the scorer reads C and H, as it does in older Listener directories."""
        return bool(self.scorer.hidden_weights[FIRST_SCORE_COLUMN].any())

    def __call__(self, features: LidFeatures) -> dict[str, float]:
        """Return the log probability of each candidate, and of `und`."""
        comparisons = self.prototypes.compute_comparisons(features)
        frame_count = features.language_frame_counts.sum()
        unknown_logit = np.interp(comparisons[0, BEST_COSINE_COLUMN], *self.unknown_bonuses.T)
        unknown_logit *= np.interp(frame_count, LONG_SPEECH_FRAMES, LONG_SPEECH_WEIGHTS)
        logits = np.append(self.scorer(comparisons[:, : self.scorer.input_size]), unknown_logit)
        logits[0] += np.interp(frame_count, SHORT_SPEECH_FRAMES, SHORT_SPEECH_BONUSES)
        codes = (*self.prototypes.candidates, UNKNOWN_LANGUAGE)
        return dict(zip(codes, log_softmax(logits).tolist(), strict=True))
