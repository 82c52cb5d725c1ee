"""Training of Lim's perceptron on the C and H scores."""

from collections.abc import Sequence

import numpy as np

from diglot.evaluation.languages import to_three_way
from diglot.lid.identifier import LVCSR_CLASSES
from diglot.lid.perceptron import Perceptron
from diglot.text.languages import DIALECTS, MANDARIN, MIXED_LANGUAGE
from diglot.training.lid.examples import LidExample
from diglot.training.lid.perceptron import fit_perceptron

HIDDEN_SIZE = 8
SESSION_COUNT = 6000
EXAMPLES_PER_SESSION = 3
MAX_MANDARIN_WEIGHT = 0.6  # in a session that simulates a dialect close to Mandarin
# The fraction of the sessions in each group. The first three have a class of their own.
PRIORS = {"zh": 0.25, "en": 0.25, "other": 0.25, "dialect": 0.25}


def fit_lvcsr(examples: Sequence[LidExample]) -> Perceptron:
    """Fit the perceptron on sessions of several examples, from the corpora with open terms.

    Few dialects have such corpora, so their scores are also interpolated toward Mandarin's.
    """
    examples = [each for each in examples if each.is_open and each.language != MIXED_LANGUAGE]
    scores = np.array([each.features.scores for each in examples])
    frame_counts = np.array([each.features.language_frame_counts.sum() for each in examples])
    languages = np.array([each.language for each in examples])
    sources = np.array([f"{each.language} {each.corpus}" for each in examples])
    groups = np.array([_get_group(code) for code in languages])
    weights = np.array([PRIORS[group] / (groups == group).sum() for group in groups])

    random = np.random.default_rng(0)
    first_indices = random.choice(len(examples), SESSION_COUNT, p=weights / weights.sum())
    sessions = []
    for first in first_indices:
        indices = random.choice(np.flatnonzero(sources == sources[first]), EXAMPLES_PER_SESSION)
        session = np.average(scores[indices], axis=0, weights=frame_counts[indices])
        if groups[first] == "dialect":
            mandarin = random.choice(scores[languages == MANDARIN])
            session += random.uniform(0, MAX_MANDARIN_WEIGHT) * (mandarin - session)
        sessions.append(session)
    targets = [LVCSR_CLASSES.index(to_three_way(code)) for code in languages[first_indices]]
    return fit_perceptron(
        np.array(sessions), np.array(targets), np.ones(SESSION_COUNT), HIDDEN_SIZE
    )


def _get_group(language: str) -> str:
    return "dialect" if language in DIALECTS else to_three_way(language)
