"""Estimation of a model bundle's n-gram models from text files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from diglot.errors import UsageError
from diglot.lexicon.english import get_dictionary_pronunciations
from diglot.lexicon.mandarin import to_pinyin_syllables
from diglot.lm.estimation import estimate_ngram_model
from diglot.lm.ngrams import NGramModel
from diglot.text.mandarin import to_script
from diglot.text.units import UNIT_PATTERN, get_unit_language, split_words
from diglot.training.data.split import is_held_out
from diglot.utils.text_files import read_lines

NGRAM_ORDER = 3
CONVERSATION_WEIGHT = 3  # the count of each sentence of conversational text


def estimate_bundle_models(text_paths: Sequence[Path]) -> dict[str, NGramModel]:
    """Return models of English words, Mandarin words, pinyin syllables and mixed units.

    The prefix of each file name gives its language: `zh.`, `en.` or `zh-en.`.
    """
    corpora: dict[str, list[list[str]]] = {"zh": [], "en": [], "zh-en": []}
    for path in text_paths:
        language = path.name.partition(".")[0]
        if language not in corpora:
            raise UsageError(f"{path}: a text file's name must start with zh., en. or zh-en.")
        weight = CONVERSATION_WEIGHT if "conversation" in path.name else 1
        corpora[language] += read_sentences(path, is_held_out) * weight
    if not (corpora["zh"] and corpora["en"]):
        raise UsageError("training needs a Mandarin text, zh.*, and an English one, en.*")

    english = [
        [word if get_dictionary_pronunciations(word) else "" for word in sentence]
        for sentence in corpora["en"]
    ]
    mandarin = [
        [word if get_unit_language(word) == "zh" else "" for word in sentence]
        for sentence in corpora["zh"] + corpora["zh-en"]
    ]
    pinyin = [
        [syllable for word in sentence for syllable in to_pinyin_syllables(word)]
        for sentence in mandarin
    ]
    units = [to_units(sentence) for corpus in corpora.values() for sentence in corpus]
    return {
        "en": estimate_ngram_model(english, NGRAM_ORDER, max_vocabulary_size=20_000),
        "zh": estimate_ngram_model(mandarin, NGRAM_ORDER, max_vocabulary_size=25_000),
        "pinyin": estimate_ngram_model(pinyin, NGRAM_ORDER, max_vocabulary_size=1_000),
        "mixed": estimate_ngram_model(units, NGRAM_ORDER, max_vocabulary_size=25_000, min_count=3),
    }


def to_units(sentence: Sequence[str]) -> list[str]:
    return UNIT_PATTERN.findall(" ".join(sentence))


def read_sentences(path: Path, is_excluded: Callable[[str], bool] | None = None) -> list[list[str]]:
    """Return the lowercase, simplified words of each distinct line that is not excluded."""
    lines = dict.fromkeys(read_lines(path))
    text = "\n".join(line for line in lines if not (is_excluded and is_excluded(line)))
    text = to_script(text.lower().replace("’", "'"), "simplified")
    return [words for line in text.split("\n") if (words := split_words(line))]
