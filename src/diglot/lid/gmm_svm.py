"""Zhang's language scorer: a GMM of each window's MFCCs, whose means an RBF SVM classifies."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from diglot.acoustic.emissions import SILENCE_INDEX, Emissions
from diglot.lid.mfcc import compute_mfcc, compute_moving_average
from diglot.utils.arrays import BoolArray, FloatArray, log_softmax
from diglot.utils.time_units import to_frames

WINDOW_FRAMES, HOP_FRAMES = to_frames(3.0), to_frames(0.2)  # of speech
RELEVANCE_FACTOR = 4.0  # of MAP adaptation, in frames
FRAME_SVM_SMOOTHING_WINDOW = np.hanning(to_frames(2.0) | 1)


@dataclass(frozen=True)
class BackgroundModel:
    """A universal background model: a diagonal GMM, from which each window's GMM is adapted."""

    log_weights: FloatArray  # [component_count]
    means: FloatArray  # [component_count, feature_count]
    stds: FloatArray

    def compute_supervectors(self, features: FloatArray, windows: list[slice]) -> FloatArray:
        """Fit a GMM to each window by MAP adaptation, and return its normalized mean offsets."""
        precisions = self.stds**-2
        constants = (np.square(self.means) * precisions / 2 + np.log(self.stds)).sum(axis=1)
        logits = features @ (self.means * precisions).T - np.square(features) @ precisions.T / 2
        posteriors = np.exp(log_softmax(logits + self.log_weights - constants))
        rows = []
        for window in windows:
            counts = posteriors[window].sum(axis=0)[:, None]
            sums = posteriors[window].T @ features[window] - counts * self.means
            rows.append(np.ravel(sums / (counts + RELEVANCE_FACTOR) / self.stds))
        supervectors: FloatArray = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
        return supervectors


@dataclass(frozen=True)
class Svm:
    """An SVM with an RBF kernel, for Mandarin (−1) against English (+1)."""

    support_vectors: FloatArray
    dual_coefficients: FloatArray
    gamma: FloatArray
    calibration: FloatArray  # slope and intercept, from the decision value to the logit of English

    def compute_logits(self, points: FloatArray) -> FloatArray:
        vectors, (slope, intercept) = self.support_vectors, self.calibration
        distances = np.square(points).sum(axis=1, keepdims=True) - 2 * points @ vectors.T
        kernel = np.exp(-self.gamma * (distances + np.square(vectors).sum(axis=1)))
        logits: FloatArray = slope * (kernel @ self.dual_coefficients) + intercept
        return logits


class MfccScorer(ABC):
    def __call__(self, waveform: FloatArray, emissions: Emissions) -> Emissions:
        """Return `emissions` with this scorer's language posteriors in place of the head's."""
        is_speech = emissions.is_speech
        logits = self.compute_frame_logits(compute_mfcc(waveform, is_speech), is_speech)
        conditional = -np.logaddexp(0, np.column_stack([logits, -logits]))
        speech, silence = np.hsplit(emissions.language_log_probs, [SILENCE_INDEX])
        speech = np.logaddexp.reduce(speech, axis=1, keepdims=True) + conditional
        return replace(emissions, language_log_probs=np.hstack([speech, silence], dtype=np.float32))

    @abstractmethod
    def compute_frame_logits(self, features: FloatArray, is_speech: BoolArray) -> FloatArray:
        """Return the logit of English at each frame."""


@dataclass(frozen=True)
class GmmSvm(MfccScorer):
    background_model: BackgroundModel
    projection: FloatArray  # [supervector_size, dimension]: keeps the support vectors small
    svm: Svm

    def compute_frame_logits(self, features: FloatArray, is_speech: BoolArray) -> FloatArray:
        centers = range(0, is_speech.sum() + 1, HOP_FRAMES)
        radius = WINDOW_FRAMES // 2
        windows = [slice(max(center - radius, 0), center + radius) for center in centers]
        supervectors = self.background_model.compute_supervectors(features[is_speech], windows)
        logits = self.svm.compute_logits(supervectors @ self.projection)
        return np.interp(is_speech.cumsum(), centers, logits)


@dataclass(frozen=True)
class FrameSvm(MfccScorer):
    """The scorer in Listener directories from release 0.1.0, which classifies single frames."""

    svm: Svm

    def compute_frame_logits(self, features: FloatArray, is_speech: BoolArray) -> FloatArray:
        logits = self.svm.compute_logits(features)[:, None]
        return compute_moving_average(logits, is_speech, FRAME_SVM_SMOOTHING_WINDOW)[:, 0]
