"""Segmentation of speech into utterances, each in `MIXED_LANGUAGE` or in one other language."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.model import AcousticOutput
from diglot.acoustic.utterance import Utterance
from diglot.audio.endpointing import SpeechChunk
from diglot.decoding.viterbi import decode_viterbi_path
from diglot.lid.identifier import Classification, LanguageIdentifier
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MIXED_LANGUAGE, is_writable
from diglot.utils.arrays import FloatArray, find_runs
from diglot.utils.time_units import to_frames

MIN_PHRASE_FRAMES, MAX_PHRASE_FRAMES = to_frames(1), to_frames(3)
MIN_LONG_PAUSE_FRAMES = to_frames(0.8)
# In log probability. A false alarm of another language corrupts the whole utterance.
MIXED_LANGUAGE_BONUS = 1.5
MONOLINGUAL_CLASSIFIER_BONUS = 3.0  # replaces it if the classifier saw no code-switching corpus
# The bonus of the previous language, interpolated over the speech frame count.
CONTINUATION_FRAMES, CONTINUATION_BONUSES = (to_frames(1), to_frames(4)), (2.5, 0.5)
CHANGE_PENALTY = 2.0
PLACEHOLDER_PENALTY = 2.5  # after MIXED_LANGUAGE, since far-field Mandarin resembles the dialects


class LanguageSegmenter:
    """The state of one recording, whose languages are among `languages`, or any if None."""

    def __init__(self, identifier: LanguageIdentifier, languages: Collection[str] | None) -> None:
        if languages and not set(languages) <= set(CODE_SWITCH_LANGUAGES):
            identifier.validate_languages(languages)
        codes = languages or identifier.languages
        self._candidates = list(
            dict.fromkeys(
                MIXED_LANGUAGE if code in CODE_SWITCH_LANGUAGES else code for code in codes
            )
        )
        self._identifier = identifier
        self._previous_languages: dict[tuple[int | None, str | None], str] = {}

    def __call__(self, chunks: Iterable[SpeechChunk]) -> Iterator[Utterance]:
        for chunk in chunks:
            yield from self.segment_chunk(chunk)

    def segment_chunk(self, chunk: SpeechChunk) -> list[Utterance]:
        """Return the utterances of `chunk`, in time order. Callers may skip any chunks."""
        encode_waveform = self._identifier.acoustic_model.encode_waveform
        output = encode_waveform(chunk.waveform)
        if not output.has_speech:
            return []
        if self._candidates == [MIXED_LANGUAGE]:
            return [Utterance.from_chunk(chunk, output)]
        phrases = split_phrases(output.emissions, 0, len(output.emissions))
        whole, *parts = self._classify_windows(output, phrases if len(phrases) > 1 else [])
        if not (boundaries := self._find_boundaries(output.emissions, phrases, parts)):
            return [self._label_utterance(chunk, output, whole)]
        # Each part is encoded again, since self-attention mixes the languages of one input.
        utterances = []
        for start, end in pairwise([0, *boundaries, len(output.emissions)]):
            part = chunk.slice_frames(start, end)
            if (part_output := encode_waveform(part.waveform)).has_speech:
                (classification,) = self._classify_windows(part_output, [])
                utterances.append(self._label_utterance(part, part_output, classification))
        if {utterance.language for utterance in utterances} == {MIXED_LANGUAGE}:
            probability = min(utterance.language_probability for utterance in utterances)
            return [replace(Utterance.from_chunk(chunk, output), language_probability=probability)]
        return utterances

    def _classify_windows(
        self, output: AcousticOutput, phrases: list[slice]
    ) -> list[Classification]:
        """Classify the whole of `output`, and then each of `phrases`."""
        allow_early_exit = MIXED_LANGUAGE in self._candidates
        return self._identifier.classify_windows(output, [slice(None), *phrases], allow_early_exit)

    def _find_boundaries(
        self, emissions: Emissions, phrases: list[slice], classifications: list[Classification]
    ) -> list[int]:
        """Return the frames at which the language may change.

        The phrases of one encoder output resemble each other. So next to a language other than
        `MIXED_LANGUAGE`, a long pause is a boundary even if their labels agree.
        """
        if not classifications:
            return []
        scores = np.array([self._score_candidates(each) for each in classifications])
        codes = [self._candidates[label] for label in decode_viterbi_path(scores, CHANGE_PENALTY)]
        is_long_pause = np.zeros(len(emissions), bool)
        for start, end in find_runs(~emissions.is_speech):
            is_long_pause[start:end] = end - start >= MIN_LONG_PAUSE_FRAMES
        return [
            phrase.start
            for phrase, (previous, code) in zip(phrases[1:], pairwise(codes), strict=True)
            if code != previous or (code != MIXED_LANGUAGE and is_long_pause[phrase.start])
        ]

    def _score_candidates(self, classification: Classification) -> FloatArray:
        is_bilingual = len(self._identifier.classifier.prototypes.bilingual_centroids) > 0
        bonus = MIXED_LANGUAGE_BONUS if is_bilingual else MONOLINGUAL_CLASSIFIER_BONUS
        log_probs = classification.log_probs
        return np.array([log_probs[c] + bonus * (c == MIXED_LANGUAGE) for c in self._candidates])

    def _label_utterance(
        self, chunk: SpeechChunk, output: AcousticOutput, classification: Classification
    ) -> Utterance:
        """Choose the language, with a bonus for the speaker's previous one on short speech."""
        scores, source = self._score_candidates(classification), (chunk.channel, chunk.speaker)
        if previous := self._previous_languages.get(source):
            frame_count = output.emissions.is_speech.sum()
            bonus = np.interp(frame_count, CONTINUATION_FRAMES, CONTINUATION_BONUSES)
            scores[self._candidates.index(previous)] += bonus
            if previous == MIXED_LANGUAGE:
                scores -= [PLACEHOLDER_PENALTY * (not is_writable(c)) for c in self._candidates]
        language = self._previous_languages[source] = self._candidates[scores.argmax()]
        return replace(
            Utterance.from_chunk(chunk, output),
            language=language,
            nearest_language=classification.nearest_language,
            language_probability=math.exp(classification.log_probs[language]),
        )


def split_phrases(emissions: Emissions, start: int, end: int) -> list[slice]:
    """Split recursively at the longest pause, down to `MAX_PHRASE_FRAMES` of speech."""
    is_speech = emissions.is_speech[start:end]
    speech_counts = is_speech.cumsum()
    pauses = [
        (last - first, start + (first + last) // 2)
        for first, last in find_runs(~is_speech)
        if MIN_PHRASE_FRAMES <= speech_counts[first] <= speech_counts[-1] - MIN_PHRASE_FRAMES
    ]
    pause_length, boundary = max(pauses, default=(0, 0))
    is_short = speech_counts[-1] <= MAX_PHRASE_FRAMES and pause_length < MIN_LONG_PAUSE_FRAMES
    if is_short or not pauses:
        return [slice(start, end)]
    return split_phrases(emissions, start, boundary) + split_phrases(emissions, boundary, end)
