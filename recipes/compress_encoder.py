"""Measure the activations of turbo's encoder on speech, and write its compression plans.

    python recipes/compress_encoder.py SPEECH src/diglot/whisper/turbo-plans.npz

SPEECH holds train.jsonl and noise.jsonl. Each layer gets the sizes that minimize its cost plus its
error on held-out speech, so that `--error-per-cost` trades accuracy for speed in all layers alike.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from diglot.audio.endpointing import read_speech
from diglot.audio.features import compute_log_mel
from diglot.manifests.read import read_manifest
from diglot.training.data.augmentation import Augmenter
from diglot.utils.time_units import to_samples
from diglot.whisper.checkpoint import SHORT_NAMES
from diglot.whisper.compression import (
    KEY,
    QUERY,
    VALUE,
    LayerPlan,
    compress_attention,
    compress_feed_forward,
)
from diglot.whisper.config import Config
from diglot.whisper.download import download_checkpoint
from diglot.whisper.weights import Weights, save_plans

SPEECH_SECONDS = (27, 29, 29, 29, 29, 29, 29, 18, 6)  # of each 30 s window; the first is held out
MAX_EXCERPT_SECONDS = 2.5
RANK_FRACTIONS = (0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 1)
BLOCK_NEURON_COUNT = 128
HEAD_WIDTH = 64


def sample_windows(speech_directory):
    """Yield windows of excerpts, half of them in Mandarin or English."""
    random = np.random.default_rng(0)
    augment = Augmenter(read_manifest(speech_directory / "noise.jsonl"))
    clips = [c for c in read_manifest(speech_directory / "train.jsonl") if c.terms == "open"]
    languages = sorted({clip.languages for clip in clips})
    for seconds in SPEECH_SECONDS:
        excerpts = []
        while sum(map(len, excerpts)) < to_samples(seconds):
            choices = languages if random.random() < 0.5 else [("zh",), ("en",)]
            language = choices[random.integers(len(choices))]
            clip = random.choice([clip for clip in clips if clip.languages == language])
            waveform = read_speech(clip.audio)[: to_samples(MAX_EXCERPT_SECONDS)]
            excerpts.append(augment(waveform, random) if len(waveform) else waveform)
        speech = np.concatenate(excerpts)[: to_samples(seconds)]
        yield np.pad(speech, (0, to_samples(30) - len(speech)))


def apply_linear(tensors, name, value):
    """Apply the layer `name`. A basis that the layer lacks is the identity."""
    weight, bias = (tensors.get(f"{name}.{kind}") for kind in ("weight", "bias"))
    if weight is None:
        return value
    return value @ torch.as_tensor(weight).T + (0 if bias is None else torch.as_tensor(bias))


def apply_norm(tensors, name, value):
    weight, bias = (torch.as_tensor(tensors[f"{name}.{kind}"]) for kind in ("weight", "bias"))
    return functional.layer_norm(value, weight.shape, weight, bias)


def apply_attention(tensors, hidden):
    normed = apply_norm(tensors, "self_attn_layer_norm", hidden)
    reduced = apply_linear(tensors, "self_attn.basis", normed)
    inputs = {QUERY: reduced, KEY: reduced, VALUE: normed}
    projections = (apply_linear(tensors, name, value) for name, value in inputs.items())
    heads = (each.unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2) for each in projections)
    attended = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    return apply_linear(tensors, "self_attn.out_proj", attended)


def compute_moments(windows, weights):
    mean = weights @ windows.flatten(0, 1)
    deviation = (weights @ (windows.flatten(0, 1) - mean).square()).sqrt()
    return torch.stack([mean, deviation.clamp(min=0.1 * deviation.median())]).numpy()


def measure_layer(tensors, hidden):
    """Return the layer's output, its plan at full size, its neurons by importance, and errors.

    The errors are by rank for the attention, and by rank and neuron count for the feed-forward.
    """
    width = hidden.shape[2]
    attention = apply_attention(tensors, hidden)
    normed = apply_norm(tensors, "final_layer_norm", hidden + attention)
    inputs = apply_linear(tensors, "fc1", normed)
    activations = functional.gelu(inputs)
    feed_forward = apply_linear(tensors, "fc2", activations)
    output = hidden + attention + feed_forward
    # Errors are relative to each row's norm, since attention sinks are far larger than other rows.
    row_weights = 1 / (output - output.flatten(0, 1).median(0).values).square().sum(2)
    weights = row_weights[1:].flatten() / row_weights[1:].sum()
    means = weights @ activations[1:].flatten(0, 1)
    centered = weights @ inputs[1:].flatten(0, 1) - inputs[1:].flatten(0, 1)
    deviations = means - activations[1:].flatten(0, 1)
    slopes = weights @ (centered * deviations) / (weights @ centered.square())
    residuals = weights @ (deviations - slopes * centered).square()
    second = torch.as_tensor(tensors["fc2.weight"])
    order = (residuals * second.square().sum(0)).argsort(descending=True)
    derivatives = torch.ops.aten.gelu_backward(torch.ones_like(inputs[1:3]), inputs[1:3])
    plan = LayerPlan(
        compute_moments(apply_norm(tensors, "self_attn_layer_norm", hidden[1:]), weights),
        compute_moments(normed[1:], weights),
        derivatives.square().mean((0, 1)).sqrt().numpy(),
        slopes.numpy(),
        means.numpy(),
        is_retained=np.ones(len(order), bool),
        ranks=np.array([width, width]),
    )

    def compute_error(difference):
        return (difference.square().sum(-1) * row_weights[0]).mean().item()

    attention_errors, feed_forward_errors = {}, {}
    for rank in (round(fraction * width / 32) * 32 for fraction in RANK_FRACTIONS):
        reduced_plan = replace(plan, ranks=np.array([rank, rank]))
        if rank < 2 * width / 3 or rank == width:  # otherwise the factors would cost more
            approximation = apply_attention(compress_attention(tensors, reduced_plan), hidden[:1])
            attention_errors[rank] = compute_error(approximation - attention[0])
        reduced = compress_feed_forward(tensors, reduced_plan)
        rows = apply_norm(reduced, "final_layer_norm", hidden[0] + attention[0])
        inputs = apply_linear(reduced, "fc1", apply_linear(reduced, "basis", rows))
        linear = means + slopes * (inputs - torch.as_tensor(reduced["fc1.bias"]))
        difference = apply_linear(tensors, "fc2", linear) - feed_forward[0]
        nonlinear = functional.gelu(inputs) - linear
        for count, block in enumerate(order.split(BLOCK_NEURON_COUNT), 1):
            difference += nonlinear[:, block] @ second[:, block].T
            feed_forward_errors[rank, count * BLOCK_NEURON_COUNT] = compute_error(difference)
    return output, (plan, order.numpy(), attention_errors, feed_forward_errors)


def select_sizes(plan, order, attention_errors, feed_forward_errors, error_per_cost):
    """Return `plan` with its sizes, and its cost. The unit of cost is a square matrix."""
    width = plan.ranks[0]

    def compute_attention_cost(rank):
        return 2 + (3 * rank / width if rank < width else 2)

    def compute_feed_forward_cost(size):
        rank, count = size
        square_count = (rank < width) + (count < len(order))  # the basis and the bypass
        return (square_count * rank * width + count * (rank + width)) / width**2

    def select_size(errors, compute_cost):
        return min(errors, key=lambda size: errors[size] + error_per_cost * compute_cost(size))

    rank = select_size(attention_errors, compute_attention_cost)
    size = select_size(feed_forward_errors, compute_feed_forward_cost)
    plan = replace(plan, is_retained=order.argsort() < size[1], ranks=np.array([rank, size[0]]))
    return plan, compute_attention_cost(rank) + compute_feed_forward_cost(size)


@torch.no_grad()
def measure_encoder(speech_directory):
    """Yield the measurements of each layer."""
    source = download_checkpoint(SHORT_NAMES["turbo"])
    config, weights = Config.read(source), Weights([source / "model.safetensors"])
    mels = [compute_log_mel(each, config.mel_bands) for each in sample_windows(speech_directory)]
    hidden = torch.tensor(np.array(mels))
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        parameters = (torch.tensor(weights[f"{name}.{kind}"]) for kind in ("weight", "bias"))
        hidden = functional.gelu(functional.conv1d(hidden, *parameters, stride, 1))
    hidden = hidden.mT + torch.tensor(weights["encoder.embed_positions.weight"])
    for index in range(config.encoder_layers):
        hidden, measurements = measure_layer(weights.read_encoder_layer(index), hidden)
        yield measurements


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--error-per-cost", type=float, default=1e-4)
    args = parser.parse_args()
    plans = []
    for measurements in measure_encoder(args.speech):
        plan, cost = select_sizes(*measurements, args.error_per_cost)
        print(f"ranks {plan.ranks}, {plan.is_retained.sum()} neurons: cost {cost:.1f} of 12")
        plans.append(plan)
    save_plans(plans, args.output)


if __name__ == "__main__":
    main()
