"""Perceptron training, with input standardization folded into the weights."""

import numpy as np
import torch
from torch import nn

from diglot.lid.perceptron import Perceptron
from diglot.utils.arrays import BoolArray, FloatArray, IntArray

STEP_COUNT, BATCH_SIZE = 1000, 128
LEARNING_RATE, WEIGHT_DECAY = 0.02, 0.1


def fit_perceptron(
    inputs: FloatArray,
    targets: IntArray,
    weights: FloatArray,
    hidden_size: int,
    candidate_mask: BoolArray | None = None,
) -> Perceptron:
    """Learn to classify [examples, inputs], or to rank [examples, candidates, inputs].

    The candidates in `candidate_mask` compete with an extra class, whose logit is zero.
    A constant input gets zero weights.
    """
    rows = inputs if candidate_mask is None else inputs[candidate_mask]
    mean, std = rows.mean(axis=0), rows.std(axis=0) + 1e-2
    torch.manual_seed(0)
    hidden_layer = nn.Linear(len(mean), hidden_size)
    output_layer = nn.Linear(hidden_size, int(targets.max()) + 1 if candidate_mask is None else 1)
    optimizer = torch.optim.AdamW(
        [*hidden_layer.parameters(), *output_layer.parameters()], weight_decay=WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEP_COUNT)
    batches = np.random.default_rng(0).choice(
        len(inputs), (STEP_COUNT, BATCH_SIZE), p=weights / weights.sum()
    )
    for batch in batches:
        logits = output_layer(
            hidden_layer(torch.tensor((inputs[batch] - mean) / std).float()).tanh()
        )
        if candidate_mask is not None:
            logits = logits[..., 0].masked_fill(torch.tensor(~candidate_mask[batch]), -torch.inf)
            logits = nn.functional.pad(logits, (0, 1))
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(logits, torch.tensor(targets[batch])))
        optimizer.step()
        schedule.step()
    input_weights, bias, output_weights, output_bias = (
        each.detach().numpy() for each in (*hidden_layer.parameters(), *output_layer.parameters())
    )
    input_weights = input_weights / std * (np.ptp(rows, axis=0) > 0)
    parts = (input_weights.T, bias - input_weights @ mean, output_weights.T, output_bias)
    return Perceptron(*(np.ascontiguousarray(part, np.float32) for part in parts))
