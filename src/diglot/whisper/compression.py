"""Training-free compression of an encoder layer, from its weights and a small plan.

Whisper's query, key and first feed-forward matrices are close to low rank, so they are factored.
Many feed-forward neurons are inactive or nearly linear, so one linear bypass replaces them.
"""

from dataclasses import dataclass

import numpy as np

from diglot.utils.arrays import BoolArray, FloatArray, IntArray

type Tensors = dict[str, FloatArray]  # of one layer, by names such as `fc1.weight`

QUERY, KEY, VALUE = (f"self_attn.{part}_proj" for part in "qkv")


@dataclass(frozen=True)
class LayerPlan:
    """The statistics of a layer's activations on speech, and the sizes to compress it to."""

    attention_moments: FloatArray  # [2, width]: the mean and standard deviation of the input
    feed_forward_moments: FloatArray
    sensitivities: FloatArray  # [neuron_count]: the RMS derivative of each neuron's GELU
    slopes: FloatArray  # of the least-squares line from each neuron's input to its output
    mean_activations: FloatArray
    is_retained: BoolArray
    ranks: IntArray  # of the query and key matrices, and of the first feed-forward matrix


def compress_layer(tensors: Tensors, plan: LayerPlan) -> Tensors:
    """Return `tensors`, with the linear layers `self_attn.basis`, `basis` and `bypass` added.

    A basis projects the normalized input to a lower rank. It is absent at full rank.
    In float32, BLAS rounding would make the int8 weights depend on the thread count.
    """
    tensors = {name: tensor.astype(np.float64) for name, tensor in tensors.items()}
    tensors = compress_feed_forward(compress_attention(tensors, plan), plan)
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def compress_attention(tensors: Tensors, plan: LayerPlan) -> Tensors:
    linears = QUERY, KEY, VALUE
    tensors = _standardize_input(tensors, "self_attn_layer_norm", linears, plan.attention_moments)
    rows = np.vstack([tensors[f"{QUERY}.weight"], tensors[f"{KEY}.weight"]])
    return _project_input(tensors, "self_attn.basis", (QUERY, KEY), rows, plan.ranks[0])


def compress_feed_forward(tensors: Tensors, plan: LayerPlan) -> Tensors:
    tensors = _standardize_input(tensors, "final_layer_norm", ("fc1",), plan.feed_forward_moments)
    first, second = tensors["fc1.weight"], tensors["fc2.weight"]
    retained, removed = plan.is_retained, ~plan.is_retained
    rows = first * (plan.sensitivities * np.linalg.norm(second, axis=0))[:, None]
    tensors |= {
        "fc1.weight": first[retained],
        "fc1.bias": tensors["fc1.bias"][retained],
        "fc2.weight": second[:, retained],
    }
    if removed.any():
        tensors["bypass.weight"] = (second * plan.slopes)[:, removed] @ first[removed]
        tensors["bypass.bias"] = second @ (plan.mean_activations * removed)
    linears = ("fc1", "bypass") if removed.any() else ("fc1",)
    return _project_input(tensors, "basis", linears, rows, plan.ranks[1])


def _standardize_input(
    tensors: Tensors, norm: str, linears: tuple[str, ...], moments: FloatArray
) -> Tensors:
    """Give the output of `norm` zero mean and unit variance, and compensate in `linears`."""
    mean, deviation = moments
    changed = {
        f"{norm}.weight": tensors[f"{norm}.weight"] / deviation,
        f"{norm}.bias": (tensors[f"{norm}.bias"] - mean) / deviation,
    }
    for name in linears:
        weight = tensors[f"{name}.weight"]
        changed[f"{name}.weight"] = weight * deviation
        if f"{name}.bias" in tensors:  # keys have none, since softmax would ignore it
            changed[f"{name}.bias"] = tensors[f"{name}.bias"] + weight @ mean
    return tensors | changed


def _project_input(
    tensors: Tensors, basis_name: str, linears: tuple[str, ...], rows: FloatArray, rank: int
) -> Tensors:
    """Restrict the input of `linears` to the `rank` principal directions of `rows`."""
    if rank == rows.shape[1]:
        return tensors
    directions = np.linalg.eigh(rows.T @ rows).eigenvectors[:, -rank:]
    directions *= np.sign(directions.sum(axis=0))  # LAPACK's signs are arbitrary
    # A random rotation equalizes the components' ranges, which share one quantization scale.
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((rank, rank))).Q
    basis = (directions @ rotation).astype(rows.dtype)
    projected = {f"{name}.weight": tensors[f"{name}.weight"] @ basis for name in linears}
    bias = np.zeros(rank, np.float32)
    return tensors | projected | {f"{basis_name}.weight": basis.T, f"{basis_name}.bias": bias}
