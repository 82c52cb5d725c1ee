"""N-gram model estimation from tokenized sentences."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from diglot.lm.ngrams import END_ID, SPECIAL_WORDS, START_ID, UNKNOWN_ID, NGram, NGramModel

DISCOUNT = 0.8


def estimate_ngram_model(
    sentences: Sequence[Sequence[str]], order: int, max_vocabulary_size: int, min_count: int = 2
) -> NGramModel:
    """Estimate a model by interpolated absolute discounting, in back-off form.

    The vocabulary is the `max_vocabulary_size` most frequent words; an empty string is an unknown
    word. N-grams with a count below `min_count` are pruned, and their mass goes to back-off.
    """
    frequencies = Counter(word for sentence in sentences for word in sentence if word)
    words = [*SPECIAL_WORDS, *(word for word, _ in frequencies.most_common(max_vocabulary_size))]
    word_ids = {word: word_id for word_id, word in enumerate(words, start=1)}
    sequences = [
        (START_ID, *(word_ids.get(word, UNKNOWN_ID) for word in sentence), END_ID)
        for sentence in sentences
    ]

    # Kneser-Ney unigrams: each word's count of distinct predecessors.
    bigrams = {ids[index : index + 2] for ids in sequences for index in range(len(ids) - 1)}
    continuation_counts = Counter(word_id for _, word_id in bigrams)
    continuation_counts[UNKNOWN_ID] = 0  # one unknown word is as rare as the rarest known word
    total = continuation_counts.total() + len(words)
    log_probs: dict[NGram, float] = {
        (word_id,): math.log((continuation_counts[word_id] + 1) / total)
        for word_id in word_ids.values()
    }
    backoffs: dict[NGram, float] = {}

    for history_length in range(1, order):
        lower_model = NGramModel.from_ngrams(words, log_probs, backoffs)
        counts: dict[NGram, Counter[int]] = defaultdict(Counter)
        for ids in sequences:
            for index in range(history_length, len(ids)):
                counts[ids[index - history_length : index]][ids[index]] += 1
        for history, successor_counts in counts.items():
            total = successor_counts.total()
            discounted = {
                word_id: (count - DISCOUNT) / total
                for word_id, count in successor_counts.items()
                if count >= min_count and word_id != UNKNOWN_ID
            }
            if discounted:
                backoff_mass = 1 - sum(discounted.values())
                backoffs[history] = math.log(backoff_mass)
                for word_id, probability in discounted.items():
                    lower_probability = math.exp(lower_model.get_log_prob(history[1:], word_id))
                    log_probs[(*history, word_id)] = math.log(
                        probability + backoff_mass * lower_probability
                    )
    return NGramModel.from_ngrams(words, log_probs, backoffs)
