"""The scorer's training episodes: held-out examples, in and out of set, with domain shift."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from diglot.lid.features import ZERO_SCORES, LidFeatures
from diglot.lid.prototypes import PAIR_SIZE, Prototypes
from diglot.text.languages import (
    CANTONESE,
    CODE_SWITCH_LANGUAGES,
    DIALECTS,
    ENGLISH,
    MAIN_LANGUAGES,
    MIXED_LANGUAGE,
    UNKNOWN_LANGUAGE,
)
from diglot.training.data.augmentation import Random
from diglot.training.lid.examples import LidExample
from diglot.utils.arrays import FloatArray

# The prior of each kind of episode, which calibrates the posteriors.
PRIORS = {
    "mixed": 0.45,
    "dialect": 0.27,
    "main": 0.13,
    "minor": 0.05,
    "token_only": 0.04,
    "unknown_dialect": 0.07,
    "unknown": 0.02,
}
COPY_COUNT = 3  # of each example: one unchanged, and the others with domain shift
CODE_SWITCH_COPY_COUNT = 2  # of each Cantonese example, mixed with English
CODE_SWITCH_WEIGHT_RANGE = (0.1, 0.5)
MAX_MIXUP_WEIGHT, MAX_ACCENT_MIXUP_WEIGHT = 0.35, 0.55


class Episode(NamedTuple):
    kind: str  # a key of PRIORS
    comparisons: FloatArray  # [candidate_count, comparison_count]
    target_index: int  # -1 for `und`


def get_class(example: LidExample) -> str:
    return MIXED_LANGUAGE if example.language in CODE_SWITCH_LANGUAGES else example.language


def build_episodes(
    examples: Sequence[LidExample], prototypes: Prototypes, random: Random
) -> Iterator[Episode]:
    """Yield episodes for `examples`, which `prototypes` were not fitted on."""
    ablated = {code: prototypes.remove_language(code) for code in prototypes.languages[PAIR_SIZE:]}
    english = [each.features for each in examples if each.language in (ENGLISH, MIXED_LANGUAGE)]
    for example in examples:
        code = get_class(example)
        if code == CANTONESE and code in prototypes.languages and english:
            for row in random.integers(len(english), size=CODE_SWITCH_COPY_COUNT):
                features = _mix_embeddings(example.features, english[row], random)
                yield _build_episode("dialect", prototypes, features, code)
        for index in range(COPY_COUNT):
            other = examples[int(random.integers(len(examples)))]
            features = example.features
            if index:
                features = _shift_domain(features, other.features, code == MIXED_LANGUAGE, random)
            if code != MIXED_LANGUAGE:
                yield from _build_other_episodes(code, features, prototypes, ablated.get(code))
                continue
            # Whisper can take an accent for a language that has no prototype.
            enrolled = ablated.get(other.language) if random.random() < 0.5 else None
            yield _build_episode("mixed", enrolled or prototypes, features, code)


def _build_other_episodes(
    code: str, features: LidFeatures, prototypes: Prototypes, ablated: Prototypes | None
) -> Iterator[Episode]:
    """Yield `features` in set, without the prototype of `code`, and without its token as well."""
    if ablated:
        kind = "dialect" if code in DIALECTS else "main" if code in MAIN_LANGUAGES else "minor"
        yield _build_episode(kind, prototypes, features, code)
        prototypes = ablated
    if code in prototypes.whisper_languages:
        yield _build_episode("token_only", prototypes, features, code)
        masked = features.whisper_probabilities * (np.array(prototypes.whisper_languages) != code)
        features = replace(features, whisper_probabilities=masked / masked.sum())
    kind = "unknown_dialect" if code in DIALECTS else "unknown"
    yield _build_episode(kind, prototypes, features, UNKNOWN_LANGUAGE)


def _shift_domain(
    features: LidFeatures, other: LidFeatures, has_accent: bool, random: Random
) -> LidFeatures:
    """Simulate an unseen corpus by interpolation toward `other`, as in mixup.

    With `has_accent`, Whisper's posterior can move all the way.
    """
    weight = random.uniform(0, MAX_ACCENT_MIXUP_WEIGHT if has_accent else MAX_MIXUP_WEIGHT)
    weights = {
        "whisper_probabilities": random.beta(1, 0.5) if has_accent else weight,
        "language_frame_counts": 0,
    }
    values = {}
    for name in (field.name for field in fields(LidFeatures)):
        start, end = getattr(features, name), getattr(other, name)
        values[name] = start + weights.get(name, weight) * (end - start)
    return LidFeatures(**values)


def _mix_embeddings(features: LidFeatures, english: LidFeatures, random: Random) -> LidFeatures:
    """Simulate code-switching, since the embedding is close to a mean over time."""
    shift = random.uniform(*CODE_SWITCH_WEIGHT_RANGE) * (english.embedding - features.embedding)
    return replace(features, embedding=features.embedding + shift)


def _build_episode(
    kind: str, prototypes: Prototypes, features: LidFeatures, target: str
) -> Episode:
    index = -1 if target == UNKNOWN_LANGUAGE else prototypes.candidates.index(target)
    # C and H are masked: they are as poor on accented conversation as on another language.
    masked = replace(features, scores=ZERO_SCORES)
    return Episode(kind, prototypes.compute_comparisons(masked), index)
