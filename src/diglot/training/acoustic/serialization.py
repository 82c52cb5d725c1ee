"""Export of the frame heads to the ONNX graph of a model bundle, and import from it."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from diglot.acoustic.heads import OUTPUT_NAMES
from diglot.training.acoustic.network import HeadsNetwork
from diglot.training.data.features import QUANTIZATION_STEPS, FeatureStatistics

# Attribute names, and their spelling in the initializer names of bundle format 1.
STORED_NAMES = {
    "network": "heads",
    "feature_mean": "centre",
    "feature_std": "spread",
    "projection": "project",
    "blocks": "body",
    "feed_forward": "mix",
    "phone_head": "phones",
    "language_head": "labels",
}
FLOAT16_SUFFIX = ".half"
MAX_STANDARD_SCORE = 127 / QUANTIZATION_STEPS  # the range of the int8 training features


class _StandardizedNetwork(nn.Module):
    """`HeadsNetwork` with the standardization of its input."""

    def __init__(self, network: HeadsNetwork, statistics: FeatureStatistics) -> None:
        super().__init__()
        self.network = network
        self.feature_mean, self.feature_std = map(torch.tensor, statistics)

    def forward(self, layers: Tensor) -> tuple[Tensor, Tensor]:
        features = (layers - self.feature_mean) / self.feature_std
        return self.network.forward(features.clamp(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE))


def export_heads(
    network: HeadsNetwork,
    statistics: FeatureStatistics,
    output_names: Sequence[str] = OUTPUT_NAMES[:2],
) -> bytes:
    """Return an ONNX graph from encoder layers to the heads, with matrices stored as float16."""
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _StandardizedNetwork(network, statistics).eval(),
            (torch.zeros(100, len(statistics.mean)),),
            input_names=["layers"],
            output_names=output_names,
            dynamic_shapes=[{0: "frames"}],
            verbose=False,
        )
    assert program
    for value in list(program.model.graph.initializers.values()):
        value.name = _to_stored_name(str(value.name))
    model = program.model_proto
    graph = model.graph
    for weight in graph.initializer:
        if len(weight.dims) == 2:
            name, matrix = weight.name, onnx.numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(onnx.numpy_helper.from_array(matrix, name + FLOAT16_SUFFIX))
            graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=1))
    # The exporter records the source path of every node.
    for proto in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        proto.ClearField("metadata_props")
    return bytes(model.SerializeToString())


def import_heads(path: Path) -> tuple[HeadsNetwork, FeatureStatistics]:
    """Read a graph that `export_heads` wrote."""
    initializers = {
        weight.name.removesuffix(FLOAT16_SUFFIX): onnx.numpy_helper.to_array(weight)
        for weight in onnx.load(path).graph.initializer
    }
    mean, std = (initializers[STORED_NAMES[name]] for name in ("feature_mean", "feature_std"))
    network = HeadsNetwork(len(mean))
    network.load_state_dict(
        {
            name: torch.tensor(initializers[_to_stored_name(f"network.{name}")])
            for name in network.state_dict()
        }
    )
    return network, FeatureStatistics(mean, std)


def _to_stored_name(name: str) -> str:
    return ".".join(STORED_NAMES.get(part, part) for part in name.split("."))
