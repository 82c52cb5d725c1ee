"""The probability that a recognized word is correct."""

import numpy as np

# A logistic regression on `compute_confidence_features`, from benchmarks/confidence.py.
COEFFICIENTS = (0.54, 0.29, 2.3, -0.18)


def compute_confidence_features(log_prob: float, phone_match: float) -> tuple[float, ...]:
    """Return the regression's inputs, from the recognizer's and the acoustic model's scores."""
    log_prob = min(log_prob, 0.0)
    return log_prob, -np.log(1e-3 - log_prob), phone_match, 1.0


def estimate_confidence(log_prob: float, phone_match: float) -> float:
    logit = np.dot(COEFFICIENTS, compute_confidence_features(log_prob, phone_match))
    return float(1 / (1 + np.exp(-logit)))
