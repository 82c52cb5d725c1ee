"""Serialization of the language identification models, as safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save

from diglot.lid.classifier import Classifier
from diglot.lid.gmm_svm import BackgroundModel, FrameSvm, GmmSvm, MfccScorer, Svm
from diglot.lid.perceptron import Perceptron
from diglot.lid.prototypes import Prototypes

# Each table maps a stored key of format 1 to an attribute name.
PERCEPTRON_KEYS = {
    "hidden_weights": "hidden_weights",
    "hidden_bias": "hidden_bias",
    "output_weights": "output_weights",
    "output_bias": "output_bias",
}
CLASSIFIER_KEYS = {"unknown_bonuses": "unknown_bonuses"}
PROTOTYPE_KEYS = {
    "scored_range": "scored_range",
    "centre": "mean",
    "spread": "std",
    "nuisances": "nuisance_directions",
    "means": "centroids",
    "bilingual_means": "bilingual_centroids",
    "profiles": "whisper_profiles",
}
PROTOTYPE_METADATA_KEYS = {
    "languages": "languages",
    "minor": "minor_languages",
    "whisper_languages": "whisper_languages",
}
BACKGROUND_MODEL_KEYS = {"ubm_log_weights": "log_weights", "ubm_means": "means", "ubm_stds": "stds"}
PROJECTION_KEYS = {"projection": "projection"}
SVM_KEYS = {
    "vectors": "support_vectors",
    "weights": "dual_coefficients",
    "gamma": "gamma",
    "calibration": "calibration",
}
# The other tensors are stored as float32.
STORED_TYPES = {
    "scored_range": np.int32,
    "nuisances": np.float16,
    "means": np.float16,
    "bilingual_means": np.float16,
}


def load_perceptron(path: Path) -> Perceptron:
    return Perceptron(**_to_attributes(load_file(path), PERCEPTRON_KEYS))


def save_perceptron(perceptron: Perceptron, path: Path) -> None:
    path.write_bytes(save(_to_tensors(perceptron, PERCEPTRON_KEYS)))  # save_file is owner-only


def load_gmm_svm(path: Path) -> MfccScorer:
    tensors = load_file(path)
    svm = Svm(**_to_attributes(tensors, SVM_KEYS))
    if tensors.keys() == SVM_KEYS.keys():
        return FrameSvm(svm)
    background_model = BackgroundModel(**_to_attributes(tensors, BACKGROUND_MODEL_KEYS))
    return GmmSvm(background_model, svm=svm, **_to_attributes(tensors, PROJECTION_KEYS))


def save_gmm_svm(scorer: GmmSvm, path: Path) -> None:
    tensors = _to_tensors(scorer.background_model, BACKGROUND_MODEL_KEYS)
    tensors |= _to_tensors(scorer, PROJECTION_KEYS) | _to_tensors(scorer.svm, SVM_KEYS)
    path.write_bytes(save(tensors))


def load_classifier(path: Path) -> Classifier:
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    codes: dict[str, Any] = {
        name: tuple(metadata[key].split()) for key, name in PROTOTYPE_METADATA_KEYS.items()
    }
    tensors = load_file(path)
    # These are absent in release 0.1.0.
    tensors.setdefault("unknown_bonuses", np.array([[0, 1]]))
    tensors.setdefault("bilingual_means", tensors["means"][:0])
    tensors.setdefault("scored_range", np.array([0, len(tensors["centre"])]))
    prototypes = Prototypes(**codes, **_to_attributes(tensors, PROTOTYPE_KEYS))
    scorer = Perceptron(**_to_attributes(tensors, PERCEPTRON_KEYS))
    return Classifier(prototypes, scorer, **_to_attributes(tensors, CLASSIFIER_KEYS))


def save_classifier(classifier: Classifier, path: Path) -> None:
    prototypes = classifier.prototypes
    tensors = _to_tensors(classifier, CLASSIFIER_KEYS) | _to_tensors(prototypes, PROTOTYPE_KEYS)
    metadata = {
        key: " ".join(getattr(prototypes, name)) for key, name in PROTOTYPE_METADATA_KEYS.items()
    }
    path.write_bytes(save(tensors | _to_tensors(classifier.scorer, PERCEPTRON_KEYS), metadata))


def _to_attributes(tensors: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: tensors[key].astype(int if key == "scored_range" else np.float32)
        for key, name in keys.items()
    }


def _to_tensors(model: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {
        key: np.ascontiguousarray(getattr(model, name), STORED_TYPES.get(key, np.float32))
        for key, name in keys.items()
    }
