"""Static linear interpolation of back-off n-gram models."""

import math
from collections import defaultdict
from collections.abc import Sequence

from diglot.lm.ngrams import UNKNOWN_ID, NGram, NGramModel

MIN_BACKOFF_MASS = 1e-3  # stored probabilities are quantized, so their sum can reach 1


def interpolate_models(models: Sequence[NGramModel], weights: Sequence[float]) -> NGramModel:
    """Return a model that gives each n-gram of `models` the mean probability under `weights`."""
    words = list(dict.fromkeys(word for model in models for word in model.words))
    word_ids = {word: word_id for word_id, word in enumerate(words, start=1)}
    successors: dict[NGram, set[int]] = defaultdict(set)
    for model in models:
        for ngram, _ in model.iterate_ngrams():
            *context, last_id = (word_ids[model.words[word_id - 1]] for word_id in ngram)
            successors[tuple(context)].add(last_id)
    id_maps = [[0, *map(model.get_word_id, words)] for model in models]

    def compute_probability(history: NGram, word_id: int) -> float:
        return sum(
            weight
            * math.exp(model.get_log_prob(tuple(map(id_map.__getitem__, history)), id_map[word_id]))
            for model, weight, id_map in zip(models, weights, id_maps, strict=True)
            if word_id == UNKNOWN_ID or id_map[word_id] != UNKNOWN_ID
        )

    log_probs: dict[NGram, float] = {
        (word_id,): math.log(compute_probability((), word_id)) for word_id in successors[()]
    }
    backoffs: dict[NGram, float] = {}
    for history_length in range(1, max(model.order for model in models)):
        lower_model = NGramModel.from_ngrams(words, log_probs, backoffs)
        for history in (history for history in successors if len(history) == history_length):
            mass = lower_mass = 0.0
            for word_id in successors[history]:
                probability = compute_probability(history, word_id)
                log_probs[(*history, word_id)] = math.log(probability)
                mass += probability
                lower_mass += math.exp(lower_model.get_log_prob(history[1:], word_id))
            backoffs[history] = math.log(
                max(1 - mass, MIN_BACKOFF_MASS) / max(1 - lower_mass, MIN_BACKOFF_MASS)
            )
    return NGramModel.from_ngrams(words, log_probs, backoffs)
