"""Array types and numerical helpers used by several stages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]


def log_softmax(logits: FloatArray) -> FloatArray:
    """Normalize the last axis to log probabilities."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    normalized: FloatArray = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return normalized


def find_runs(mask: BoolArray) -> list[tuple[int, int]]:
    """Return the half-open index range of each run of true values in `mask`."""
    boundaries = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(boundaries[::2], boundaries[1::2], strict=True))


def shuffle_items[T](items: Sequence[T], random: np.random.Generator) -> list[T]:
    return [items[index] for index in random.permutation(len(items)).tolist()]
