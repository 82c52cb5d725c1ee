"""Language identification of a recording, from sampled windows with early stopping."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.acoustic.bundle import CLASSIFIER_FILENAME, GMM_SVM_FILENAME, PERCEPTRON_FILENAME
from diglot.acoustic.emissions import Emissions
from diglot.acoustic.model import AcousticModel, AcousticOutput, pool_encoder_layers
from diglot.annotation.results import Identification
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.recording import Recording
from diglot.errors import UsageError
from diglot.lexicon.phones import PHONES
from diglot.lid.classifier import Classifier
from diglot.lid.features import LidFeatureExtractor, to_named_scores
from diglot.lid.gmm_svm import MfccScorer
from diglot.lid.perceptron import Perceptron
from diglot.lid.sampling import sample_windows
from diglot.lid.serialization import load_classifier, load_gmm_svm, load_perceptron
from diglot.options import Method
from diglot.runtime.parallel import locked_cached_property
from diglot.text.languages import (
    CODE_SWITCH_LANGUAGES,
    MANDARIN,
    MIXED_LANGUAGE,
    NO_SPEECH,
    OTHER_LANGUAGE,
    UNKNOWN_LANGUAGE,
    to_name,
)
from diglot.utils.arrays import FloatArray, log_softmax

LVCSR_CLASSES = (*CODE_SWITCH_LANGUAGES, OTHER_LANGUAGE)
PAIR_EXPONENT = 3.0  # a frame ratio of 2 between Mandarin and English gives odds of 8
MIN_WINDOW_COUNT = 6
MIN_LEAD_STANDARD_ERRORS = 3.0  # of the best class over the second, to stop early
MIN_REPORTED_PROBABILITY = 1e-4
# Above this cosine margin, the encoder alone identifies MIXED_LANGUAGE, with this probability.
EARLY_EXIT_MARGIN, EARLY_EXIT_PROBABILITY = 0.08, 0.995


@dataclass(frozen=True)
class Classification:
    log_probs: Mapping[str, float]  # of each of the classifier's candidates, and of `und`
    nearest_language: str = MANDARIN  # among those that Whisper has a token for


@dataclass(frozen=True)
class WindowPosterior:
    """The class probabilities and WFST scores of one window."""

    probabilities: Mapping[str, float]
    scores: FloatArray
    frame_count: float


class LanguageIdentifier:
    def __init__(self, acoustic_model: AcousticModel) -> None:
        self.acoustic_model = acoustic_model
        self.extract_features = LidFeatureExtractor(acoustic_model)

    @locked_cached_property
    def classifier(self) -> Classifier:
        return self.acoustic_model.bundle.read_file(CLASSIFIER_FILENAME, load_classifier)

    @locked_cached_property
    def perceptron(self) -> Perceptron:
        return self.acoustic_model.bundle.read_file(PERCEPTRON_FILENAME, load_perceptron)

    @locked_cached_property
    def gmm_svm(self) -> MfccScorer:
        return self.acoustic_model.bundle.read_file(GMM_SVM_FILENAME, load_gmm_svm)

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes that the default method can return for speech."""
        return (
            *CODE_SWITCH_LANGUAGES,
            *self.classifier.prototypes.candidates[1:],
            UNKNOWN_LANGUAGE,
        )

    def validate_languages(self, languages: Collection[str]) -> None:
        for code in languages:
            if code not in self.languages:
                raise UsageError(
                    f"diglot does not know the language {to_name(code)!r}: `diglot languages` lists"
                    " those that it knows, and `diglot teach` can add it"
                )

    def classify_windows(
        self, output: AcousticOutput, windows: Sequence[slice], allow_early_exit: bool = True
    ) -> list[Classification]:
        """Classify `windows` of `output`, of which the first contains the others.

        The early exit skips Whisper's decoder if all of them are clearly `MIXED_LANGUAGE`.
        """
        prototypes = self.classifier.prototypes
        margins = [*map(prototypes.compute_mixed_margin, pool_encoder_layers(output, windows))]
        if allow_early_exit and margins[0] > EARLY_EXIT_MARGIN and min(margins) > 0:
            codes = (*prototypes.candidates, UNKNOWN_LANGUAGE)
            log_probs = dict.fromkeys(
                codes, math.log((1 - EARLY_EXIT_PROBABILITY) / (len(codes) - 1))
            )
            log_probs[MIXED_LANGUAGE] = math.log(EARLY_EXIT_PROBABILITY)
            return [Classification(log_probs)] * len(windows)
        return [
            Classification(
                self.classifier(features),
                prototypes.whisper_languages[features.whisper_probabilities.argmax()],
            )
            for features in self.extract_features(output, windows, self.classifier.uses_scores)
        ]

    def __call__(
        self, recording: Recording, languages: Collection[str] | None, method: Method
    ) -> Identification:
        if languages and method == "lvcsr":
            languages = {
                code if code in CODE_SWITCH_LANGUAGES else OTHER_LANGUAGE for code in languages
            }
        elif languages:
            self.validate_languages(languages)
        posteriors: list[WindowPosterior] = []
        for waveform in sample_windows(detect_speech_chunks(recording)):
            output = self.acoustic_model.encode_waveform(waveform)
            if output.has_speech:
                posteriors.append(self._compute_posterior(output, languages, method))
                if _has_converged(posteriors):
                    break
        posteriors = posteriors or [self._build_no_speech_posterior()]
        weights = [posterior.frame_count for posterior in posteriors]
        means = np.average(_stack_probabilities(posteriors), axis=0, weights=weights).tolist()
        ranked = sorted(
            zip(posteriors[0].probabilities, means, strict=True), key=lambda item: -item[1]
        )
        reported = {
            code: round(probability, 4)
            for code, probability in ranked
            if languages or probability > MIN_REPORTED_PROBABILITY
        }
        scores = np.average([posterior.scores for posterior in posteriors], axis=0, weights=weights)
        return Identification(
            audio=recording.name,
            duration=recording.duration,
            language=ranked[0][0],
            warnings=tuple(recording.warnings),
            probability=reported[ranked[0][0]],
            languages=reported,
            scores=to_named_scores(scores),
        )

    def _compute_posterior(
        self, output: AcousticOutput, languages: Collection[str] | None, method: Method
    ) -> WindowPosterior:
        frame_counts = output.emissions.language_frame_counts
        scores = self.extract_features.compute_scores(output.emissions)
        if method == "lvcsr":
            logits = dict(zip(LVCSR_CLASSES, self.perceptron(scores), strict=True))
        else:
            (classification,) = self.classify_windows(output, [slice(None)], not languages)
            logits = dict(classification.log_probs)
            pair_log_probs = logits.pop(MIXED_LANGUAGE) + log_softmax(
                PAIR_EXPONENT * np.log(frame_counts + 1)
            )
            logits |= zip(CODE_SWITCH_LANGUAGES, pair_log_probs, strict=True)
        codes = [code for code in logits if not languages or code in languages]
        probabilities = np.exp(log_softmax(np.array([logits[code] for code in codes])))
        return WindowPosterior(
            dict(zip(codes, probabilities, strict=True)), scores, float(frame_counts.sum())
        )

    def _build_no_speech_posterior(self) -> WindowPosterior:
        empty = Emissions(np.zeros((0, len(PHONES)), np.float32), np.zeros((0, 0), np.float32))
        return WindowPosterior({NO_SPEECH: 1.0}, self.extract_features.compute_scores(empty), 1.0)


def _stack_probabilities(posteriors: Sequence[WindowPosterior]) -> FloatArray:
    return np.array([list(posterior.probabilities.values()) for posterior in posteriors])


def _has_converged(posteriors: Sequence[WindowPosterior]) -> bool:
    """Whether more windows are unlikely to change the best class."""
    if len(posteriors) < MIN_WINDOW_COUNT:
        return False
    table = np.pad(_stack_probabilities(posteriors), [(0, 0), (0, 1)])  # in case of a single class
    second, best = table.mean(axis=0).argsort()[-2:]
    leads = table[:, best] - table[:, second]
    return bool(leads.mean() > MIN_LEAD_STANDARD_ERRORS * leads.std(ddof=1) / np.sqrt(len(leads)))
