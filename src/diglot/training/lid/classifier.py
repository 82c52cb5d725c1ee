"""Training of the open-set classifier."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from diglot.lid.classifier import Classifier
from diglot.lid.perceptron import Perceptron
from diglot.lid.prototypes import Prototypes
from diglot.text.languages import CODE_SWITCH_LANGUAGES, DIALECTS, MAIN_LANGUAGES, MIXED_LANGUAGE
from diglot.training.lid.episodes import PRIORS, Episode, build_episodes, get_class
from diglot.training.lid.examples import FOLD_COUNT, LidExample
from diglot.training.lid.perceptron import fit_perceptron
from diglot.utils.arrays import FloatArray

# The embedding's blocks are encoder layers 7, 10 and 12, and decoder layers 12, 3, 6 and 9. The two
# last layers rank the candidates, since the others encode the corpus more than the dialect.
BLOCK_COUNT, SCORED_BLOCK_RANGE = 7, (2, 4)
NUISANCE_DIRECTION_COUNT = 64
HIDDEN_SIZE = 12
# Training has too few corpora of each dialect to learn the cosines of an unseen one.
UNKNOWN_BONUSES = np.array([(0.2, 3.6), (0.36, 0.5)])


def fit_classifier(
    examples: Sequence[LidExample], whisper_languages: tuple[str, ...]
) -> Classifier:
    """Fit prototypes, and a scorer on corpora and languages that are held out from them."""
    scorer = fit_scorer(cross_validate_prototypes(examples, whisper_languages))
    return Classifier(fit_prototypes(examples, whisper_languages), scorer, UNKNOWN_BONUSES)


def cross_validate_prototypes(
    examples: Sequence[LidExample], whisper_languages: tuple[str, ...]
) -> list[Episode]:
    folds, random = _assign_folds(examples), np.random.default_rng(0)
    episodes: list[Episode] = []
    for fold in range(FOLD_COUNT):
        training = [each for each, index in zip(examples, folds, strict=True) if index != fold]
        held_out = [each for each, index in zip(examples, folds, strict=True) if index == fold]
        if {each.language for each in training} >= set(CODE_SWITCH_LANGUAGES):
            episodes += build_episodes(
                held_out, fit_prototypes(training, whisper_languages), random
            )
    return episodes


def fit_scorer(episodes: Sequence[Episode]) -> Perceptron:
    sizes = np.array([len(each.comparisons) for each in episodes])
    candidate_mask = np.arange(sizes.max()) < sizes[:, None]
    inputs = np.zeros((*candidate_mask.shape, episodes[0].comparisons.shape[1]), np.float32)
    inputs[candidate_mask] = np.concatenate([each.comparisons for each in episodes])
    targets = np.array([each.target_index for each in episodes]) % (sizes.max() + 1)
    counts = Counter(each.kind for each in episodes)
    weights = np.array([PRIORS[each.kind] / counts[each.kind] for each in episodes])
    return fit_perceptron(inputs, targets, weights, HIDDEN_SIZE, candidate_mask)


def fit_prototypes(
    examples: Sequence[LidExample], whisper_languages: tuple[str, ...]
) -> Prototypes:
    """Fit prototypes. A language outside `whisper_languages` and `DIALECTS` stays out of set."""
    groups = defaultdict(list)
    for example in examples:
        groups[example.language].append(example)
    others = groups.keys() & {*whisper_languages, *DIALECTS} - set(CODE_SWITCH_LANGUAGES)
    languages = (*CODE_SWITCH_LANGUAGES, *sorted(others))
    embeddings = [_stack_embeddings(groups[code]) for code in languages]
    means = np.array([each.mean(axis=0) for each in embeddings])
    residuals = np.concatenate([each - each.mean(axis=0) for each in embeddings])
    std = residuals.std(axis=0) + 1e-4
    # Shrink each principal direction of within-class variance to the variance of the last.
    _, singular_values, directions = randomized_svd(
        residuals / std, NUISANCE_DIRECTION_COUNT, n_iter=2, random_state=0
    )
    mixed_class = [each for each in examples if get_class(each) == MIXED_LANGUAGE]
    bilingual_means = [
        _stack_embeddings([each for each in mixed_class if each.corpus == corpus]).mean(axis=0)
        for corpus in sorted({each.corpus for each in groups[MIXED_LANGUAGE]})
    ]
    profiles = [[e.features.whisper_probabilities for e in groups[code]] for code in languages]
    raw = Prototypes(
        languages=languages,
        minor_languages=tuple(code for code in languages if code not in MAIN_LANGUAGES),
        whisper_languages=whisper_languages,
        scored_range=np.multiply(SCORED_BLOCK_RANGE, len(std) // BLOCK_COUNT),
        mean=means.mean(axis=0),
        std=std,
        nuisance_directions=np.sqrt(1 - singular_values[-1] / singular_values)[:, None]
        * directions,
        centroids=means,
        bilingual_centroids=np.array(bilingual_means, np.float32).reshape(-1, len(std)),
        whisper_profiles=np.array([np.mean(each, axis=0) for each in profiles]),
    )
    return replace(
        raw,
        centroids=raw.project_embeddings(means),
        bilingual_centroids=raw.project_embeddings(raw.bilingual_centroids),
    )


def _stack_embeddings(examples: Sequence[LidExample]) -> FloatArray:
    windows = (each for e in examples for each in (e.features, *e.subwindow_features))
    return np.array([features.embedding for features in windows])


def _assign_folds(examples: Sequence[LidExample]) -> list[int]:
    """Return a fold per example: by corpus if its language has several, else by speaker."""
    corpora = defaultdict(set)
    for example in examples:
        corpora[example.language].add(example.corpus)
        corpora[get_class(example)].add(example.corpus)
    return [
        sorted(corpora[get_class(example)]).index(example.corpus) % FOLD_COUNT
        if len(corpora[example.language]) > 1
        else example.fold
        for example in examples
    ]
