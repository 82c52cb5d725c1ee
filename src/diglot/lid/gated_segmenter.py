"""Segmentation on the recognizer's encoder output, with no classifier on Mandarin and English."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise, starmap

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.model import AcousticOutput, pool_encoder_layers
from diglot.acoustic.shared_model import SharedEncoderModel
from diglot.acoustic.utterance import Utterance
from diglot.audio.endpointing import SpeechChunk
from diglot.lid.identifier import LanguageIdentifier
from diglot.lid.segmenter import LanguageSegmenter, split_phrases
from diglot.text.languages import MIXED_LANGUAGE
from diglot.utils.arrays import find_runs
from diglot.utils.time_units import to_frames, to_seconds

WINDOW_FRAMES = to_frames(1.5)  # of speech
# The probability of a third language above which the classifier runs. The first chunk's is low,
# because the heads were not trained on Wu, Minnan or Hakka, and Wu resembles Mandarin.
FIRST_OTHER_LANGUAGE_THRESHOLD, OTHER_LANGUAGE_THRESHOLD = 0.008, 0.1
# Without that probability: the margins of a chunk and of its phrases, below which it runs.
MIN_CHUNK_MARGIN, MIN_PHRASE_MARGIN = 0.12, 0.03  # Wu reaches 0.11, and other languages 0.03
MIN_PHONES_PER_SECOND = 3  # of speech; conversation has about 12
MAX_SYLLABLE_PHONES = 4  # distinct ones; slow speech is sparse too, but has more
MIN_PAUSE_FRAMES = to_frames(0.08)


class GatedSegmenter(LanguageSegmenter):
    """Utterances in `MIXED_LANGUAGE` get the emissions and the encoder output of `model`."""

    def __init__(
        self,
        identifier: LanguageIdentifier,
        languages: Collection[str] | None,
        model: SharedEncoderModel,
    ) -> None:
        super().__init__(identifier, languages)
        self._model, self._is_mixed_only = model, self._candidates == [MIXED_LANGUAGE]
        # A language that the user names or has taught may be one that the heads miss.
        self._may_skip_classifier = not languages and identifier.acoustic_model.bundle.is_packaged

    def segment_chunk(self, chunk: SpeechChunk) -> list[Utterance]:
        self._identifier.acoustic_model.ensure_graphs()  # a later run may need it offline
        source = chunk.channel, chunk.speaker
        previous = self._previous_languages.get(source)
        is_mixed_expected = self._may_skip_classifier and previous in (None, MIXED_LANGUAGE)
        if not (self._is_mixed_only or is_mixed_expected):
            return [self._replace_emissions(each) for each in super().segment_chunk(chunk)]
        output = self._model.encode_waveform(chunk.waveform)
        if not self._is_mixed_only and self._needs_classifier(output, is_first=not previous):
            utterances = super().segment_chunk(chunk)
            if any(each.language != MIXED_LANGUAGE for each in utterances):
                return [self._replace_emissions(each) for each in utterances]
        if not output.has_speech:
            return []
        self._previous_languages[source] = MIXED_LANGUAGE
        return self._separate_syllables(chunk, output.emissions) or [
            Utterance.from_chunk(chunk, output)
        ]

    def _needs_classifier(self, output: AcousticOutput, is_first: bool) -> bool:
        emissions = output.emissions
        if emissions.other_language_log_probs is not None:
            threshold = FIRST_OTHER_LANGUAGE_THRESHOLD if is_first else OTHER_LANGUAGE_THRESHOLD
            return _compute_other_language_probability(emissions) > threshold
        windows = [slice(None), *split_phrases(emissions, 0, len(emissions))]
        compute_margin = self._identifier.classifier.prototypes.compute_mixed_margin
        margins = [*map(compute_margin, pool_encoder_layers(output, windows))]
        return margins[0] < MIN_CHUNK_MARGIN or min(margins) < MIN_PHRASE_MARGIN

    def _separate_syllables(self, chunk: SpeechChunk, emissions: Emissions) -> list[Utterance]:
        """Encode a repeated syllable between its pauses, since Whisper takes it for a noise."""
        speech_seconds = to_seconds(frames=int(emissions.is_speech.sum()))
        cuts = [
            (start + end) // 2
            for start, end in find_runs(~emissions.is_speech)
            if start > 0 and start + MIN_PAUSE_FRAMES <= end < len(emissions)
        ]
        phones = emissions.decode_greedy_phones()
        is_sparse = len(phones) < MIN_PHONES_PER_SECOND * speech_seconds
        if not (cuts and is_sparse and len(set(phones)) <= MAX_SYLLABLE_PHONES):
            return []
        parts = starmap(chunk.slice_frames, pairwise([0, *cuts, len(emissions)]))
        encoded = ((part, self._model.encode_waveform(part.waveform)) for part in parts)
        return [Utterance.from_chunk(part, output) for part, output in encoded if output.has_speech]

    def _replace_emissions(self, utterance: Utterance) -> Utterance:
        if utterance.language != MIXED_LANGUAGE:
            return utterance
        output = self._model.encode_waveform(utterance.waveform)
        return replace(utterance, emissions=output.emissions, encoder_output=output.encoder_output)


def _compute_other_language_probability(emissions: Emissions) -> float:
    """Return the highest mean probability of a third language over `WINDOW_FRAMES`."""
    assert emissions.other_language_log_probs is not None
    probabilities = np.exp(emissions.other_language_log_probs[emissions.is_speech, 1])
    if not (length := min(WINDOW_FRAMES, len(probabilities))):
        return 0.0
    return float(np.convolve(probabilities, np.ones(length) / length, "valid").max())
