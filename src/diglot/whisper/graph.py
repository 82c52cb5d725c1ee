"""A builder of ONNX graphs over a checkpoint's named weights."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from diglot.utils.arrays import FloatArray
from diglot.whisper.weights import Weights

CONTRIB_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention"}


class GraphBuilder(ABC):
    """Each method adds nodes, and takes and returns the names of graph values."""

    compressed_dtype: type

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph([], "whisper", [], [])
        self._model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        self._graph = self._model.graph

    def add_input(self, name: str, shape: Sequence[int | str], dtype: type = np.float32) -> str:
        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def add_output(self, name: str, value: str, dtype: type = np.float32) -> None:
        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, element_type, None))

    def add_constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add_scalar(self, value: float) -> str:
        return self.add_constant(np.float32(value))

    def add_weight(self, name: str) -> str:
        return self.add_constant(self.weights[name])

    def add_node(
        self, operator: str, output_count: int, *inputs: str, **attributes: Any
    ) -> list[str]:
        outputs = [f"{operator}{len(self._graph.node)}.{index}" for index in range(output_count)]
        domain = "com.microsoft" if operator in CONTRIB_OPERATORS else ""
        node = helper.make_node(operator, inputs, outputs, domain=domain, **attributes)
        self._graph.node.append(node)
        return outputs

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add a node with one output."""
        return self.add_node(operator, 1, *inputs, **attributes)[0]

    def apply_layer_norm(self, value: str, name: str) -> str:
        scale, bias = self.add_weight(f"{name}.weight"), self.add_weight(f"{name}.bias")
        return self.apply("LayerNormalization", value, scale, bias, epsilon=1e-5)

    def normalize_peak(self, value: str, axes: str, peak: float) -> tuple[str, str]:
        """Return `value` scaled to a maximum of `peak` along `axes`, and the inverse scales."""
        maximum = self.apply("ReduceMax", self.apply("Abs", value), axes)
        maximum = self.apply("Max", maximum, self.add_scalar(1e-6))
        scale = self.apply("Div", maximum, self.add_scalar(peak))
        return self.apply("Div", value, scale), scale

    @abstractmethod
    def multiply_weight(
        self, value: str, weight: FloatArray, bias: FloatArray | None = None
    ) -> str:
        """Multiply `value` by a `weight` of shape [output_width, input_width]."""

    @abstractmethod
    def compress_value(self, value: str, axes: str) -> tuple[str, str]:
        """Return `value` in `compressed_dtype`, and its scales, which are shared along `axes`."""

    @abstractmethod
    def multiply_compressed(self, value: str, compressed: str) -> str: ...

    def average_compressed(self, probabilities: str, compressed: str) -> str:
        """Like `multiply_compressed`, for rows that sum to one."""
        return self.multiply_compressed(probabilities, compressed)

    def apply_linear(self, value: str, *names: str) -> list[str]:
        """Apply the linear layers `names` as one matrix product."""
        weights = [self.weights[f"{name}.weight"] for name in names]
        biases = [
            np.zeros_like(weight[:, 0]) if name.endswith("k_proj") else self.weights[f"{name}.bias"]
            for name, weight in zip(names, weights, strict=True)
        ]
        product = self.multiply_weight(value, np.concatenate(weights), np.concatenate(biases))
        if len(names) == 1:
            return [product]
        widths = self.add_constant([len(weight) for weight in weights])
        return self.add_node("Split", len(names), product, widths, axis=-1)

    def apply_row_scaled_linear(self, value: str, name: str) -> str:
        """Apply a linear layer to GELU outputs, with each row scaled to its own maximum.

        Outlier frames have activations hundreds of times larger than the rest, which a
        per-tensor quantization scale would round to zero.
        """
        scale = self.apply("ReduceMax", value, self.add_constant([-1]))
        scale = self.apply("Max", scale, self.add_scalar(0.1))
        weight = self.weights[f"{name}.weight"]
        product = self.multiply_weight(self.apply("Div", value, scale), weight)
        return self.apply("Add", self.apply("Mul", product, scale), self.add_weight(f"{name}.bias"))

    def apply_residual_linear(self, residual: str, value: str, name: str) -> str:
        return self.apply("Add", residual, *self.apply_linear(value, name))

    def save(self, path: Path) -> None:
        """Write the graph, with its weights as external data that ONNX Runtime memory-maps."""
        onnx.save(self._model, path, save_as_external_data=True, location=f"{path.stem}.weights")
