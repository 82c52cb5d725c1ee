"""Viterbi decoding with a uniform penalty for each label change."""

import numpy as np

from diglot.utils.arrays import FloatArray, IntArray


def decode_viterbi_path(scores: FloatArray, change_costs: FloatArray | float) -> IntArray:
    """Return the best path through [steps, labels]. A change into each step has its own cost."""
    costs = np.broadcast_to(change_costs, len(scores))
    totals = np.array(scores, float)
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1], totals[step - 1].max() - costs[step])
    labels: IntArray = totals.argmax(axis=1)
    for step in range(len(totals) - 1, 0, -1):
        if totals[step - 1, labels[step]] >= totals[step - 1].max() - costs[step]:
            labels[step - 1] = labels[step]
    return labels
