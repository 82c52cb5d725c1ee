"""The stages from an utterance to its words: decoding, alignment and normalization."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from diglot.acoustic.utterance import Utterance
from diglot.annotation.normalization import normalize_words
from diglot.annotation.results import Alternatives, Reading, Word
from diglot.asr.fillers import restore_fillers
from diglot.asr.hotwords.replacement import apply_vocabulary
from diglot.asr.hotwords.vocabulary import compile_vocabulary
from diglot.asr.recognizer import Hypothesis, Recognizer
from diglot.decoding.config import DecodingConfig, FusionWeights
from diglot.options import Options
from diglot.pipeline.fallback import decode_with_fallback
from diglot.pipeline.words import build_placeholders, build_words
from diglot.text.languages import MIXED_LANGUAGE
from diglot.text.spacing import join_words

BEAMS_PER_ALTERNATIVE = 3  # since many hypotheses differ only in punctuation


class RecognitionResult(NamedTuple):
    """The words of an utterance, or of a part of one."""

    words: list[Word]
    alternatives: Alternatives | None = None


def build_decoding_config(options: Options, languages: tuple[str, ...]) -> DecodingConfig:
    return DecodingConfig(
        languages=languages,
        hotwords=tuple(options.vocabulary),
        beam_size=max(DecodingConfig.beam_size, BEAMS_PER_ALTERNATIVE * options.alternatives),
        weights=FusionWeights(language=options.omega),
    )


def recognize_utterance(
    utterance: Utterance, recognizer: Recognizer, config: DecodingConfig, options: Options
) -> list[RecognitionResult]:
    """Return one result, or one for each part if the fallback splits `utterance`."""
    if not (options.guess or recognizer.is_writable(utterance.language)):
        return [RecognitionResult(build_placeholders(utterance))]
    decode = partial(recognizer.decode_utterance, config=config)
    if not config.use_fallback:
        return [_build_result(utterance, decode(utterance), options)]
    return [_build_result(*part, options) for part in decode_with_fallback(utterance, decode)]


def _build_result(
    utterance: Utterance, nbest: Sequence[Hypothesis], options: Options
) -> RecognitionResult:
    vocabulary = compile_vocabulary(tuple(options.vocabulary))
    nbest = nbest if options.alternatives else nbest[:1]
    nbest = [apply_vocabulary(hypothesis, utterance, vocabulary) for hypothesis in nbest]
    if utterance.language != MIXED_LANGUAGE:
        return RecognitionResult(build_words(nbest[0], utterance, options.phones))

    def build_normalized_words(hypothesis: Hypothesis) -> list[Word]:
        if not hypothesis.word_intervals:
            hypothesis = restore_fillers(hypothesis, utterance.emissions)
        words = build_words(hypothesis, utterance, options.phones)
        return normalize_words(words, options.script, options.numbers, vocabulary.spellings)

    words = build_normalized_words(nbest[0])
    if not (words and options.alternatives):
        return RecognitionResult(words)
    readings: dict[tuple[str, ...], Reading] = {}
    for hypothesis in nbest:
        text = join_words(word.text for word in build_normalized_words(hypothesis))
        reading = Reading(text, round(hypothesis.score - nbest[0].score, 2))
        readings.setdefault(tuple(re.findall(r"\w", text.lower())), reading)
    distinct = tuple(readings.values())[: options.alternatives]
    return RecognitionResult(words, Alternatives(words[0].start, words[-1].end, distinct))
