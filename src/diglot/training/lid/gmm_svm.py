"""Training of Zhang's scorer: a background GMM, and an SVM on the means adapted to windows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.lid.gmm_svm import WINDOW_FRAMES, BackgroundModel, GmmSvm, Svm
from diglot.lid.mfcc import compute_mfcc
from diglot.manifests.clip import Clip
from diglot.text.languages import CODE_SWITCH_LANGUAGES, ENGLISH
from diglot.training.data.augmentation import Augmenter
from diglot.training.data.split import is_held_out_speaker
from diglot.training.data.utterances import LabeledUtterance
from diglot.training.lid.examples import split_windows
from diglot.utils.arrays import BoolArray, FloatArray

MAX_CLIPS_PER_LANGUAGE = 600
MAX_BACKGROUND_FRAMES = 40_000
COMPONENT_COUNT = 128
PROJECTION_DIMENSION = 4


class FeatureSequence(NamedTuple):
    features: FloatArray  # the MFCCs of the speech frames
    is_english: bool
    is_held_out: bool


def fit_gmm_svm(clips: Sequence[Clip], augmenter: Augmenter) -> GmmSvm:
    """Fit the scorer to a clean and an augmented copy of the monolingual `clips`.

    The held-out speakers calibrate it, if they cover both languages.
    """
    sequences = list(_read_sequences(clips, augmenter))
    background_model = _fit_background_model(np.concatenate([each.features for each in sequences]))
    blocks = [
        background_model.compute_supervectors(features, split_windows(len(features), WINDOW_FRAMES))
        for features, _, _ in sequences
    ]
    flags = [(each.is_english, each.is_held_out) for each in sequences]
    is_english, is_held_out = np.repeat(flags, [len(block) for block in blocks], axis=0).T
    supervectors, is_training = np.concatenate(blocks), ~is_held_out
    if not (
        _has_both_classes(is_english[is_held_out]) and _has_both_classes(is_english[is_training])
    ):
        is_training = is_held_out = np.ones_like(is_english)

    pls = PLSRegression(PROJECTION_DIMENSION, scale=False)
    projection = pls.fit(supervectors[is_training], is_english[is_training]).x_rotations_
    points = supervectors @ projection
    gamma = 1 / (PROJECTION_DIMENSION * points.var(axis=0).sum())
    svc = SVC(gamma=gamma, class_weight="balanced").fit(
        points[is_training], is_english[is_training]
    )
    svm = Svm(svc.support_vectors_, svc.dual_coef_[0], np.array([gamma]), np.array([1.0, 0.0]))
    regression = LogisticRegression(class_weight="balanced")
    regression.fit(svm.compute_logits(points[is_held_out])[:, None], is_english[is_held_out])
    calibration = np.r_[regression.coef_[0], regression.intercept_]
    return GmmSvm(background_model, projection, replace(svm, calibration=calibration))


def _read_sequences(clips: Sequence[Clip], augmenter: Augmenter) -> Iterator[FeatureSequence]:
    random = np.random.default_rng(0)
    for language in CODE_SWITCH_LANGUAGES:
        language_clips = [clip for clip in clips if clip.languages == (language,)]
        for clip in language_clips[:: len(language_clips) // MAX_CLIPS_PER_LANGUAGE + 1]:
            clean = LabeledUtterance.read(clip)
            for utterance in (clean, clean.augment(augmenter, random)):
                is_speech = utterance.labels != SILENCE_INDEX
                features = compute_mfcc(utterance.samples, is_speech)[is_speech]
                yield FeatureSequence(features, language == ENGLISH, is_held_out_speaker(clip))


def _fit_background_model(frames: FloatArray) -> BackgroundModel:
    mixture = GaussianMixture(
        min(COMPONENT_COUNT, len(frames) // 50),
        covariance_type="diag",
        init_params="random_from_data",
        reg_covar=0.01,
        tol=0.05,
        random_state=0,
    ).fit(frames[:: len(frames) // MAX_BACKGROUND_FRAMES + 1])
    parameters = (np.log(mixture.weights_), mixture.means_, np.sqrt(mixture.covariances_))
    return BackgroundModel(*(each.astype(np.float32) for each in parameters))


def _has_both_classes(labels: BoolArray) -> bool:
    return bool(labels.any() and not labels.all())
