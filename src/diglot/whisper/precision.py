"""The matrix products of a graph: int8 for a CPU, or float16 for a GPU."""

import numpy as np
from onnx import TensorProto

from diglot.utils.arrays import FloatArray
from diglot.whisper.graph import GraphBuilder

# Seven bits, because AVX2's 8-bit multiply-add saturates with eight.
MAX_QUANTIZED_WEIGHT = 63
SMALL_PROBABILITY = 1 / 64


class Int8GraphBuilder(GraphBuilder):
    compressed_dtype = np.int8

    def multiply_weight(
        self, value: str, weight: FloatArray, bias: FloatArray | None = None
    ) -> str:
        """Quantize `weight` with one scale per output channel."""
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-8) / MAX_QUANTIZED_WEIGHT
        quantized = np.rint(weight / scale[:, None]).astype(np.int8).T
        inputs = [value, self.add_constant(quantized), self.add_constant(scale)]
        if bias is not None:
            inputs += ["", self.add_constant(bias)]
        return self.apply("DynamicQuantizeMatMul", *inputs)

    def compress_value(self, value: str, axes: str) -> tuple[str, str]:
        value, scale = self.normalize_peak(value, axes, MAX_QUANTIZED_WEIGHT)
        zero_point = self.add_constant(np.int8(0))
        return self.apply("QuantizeLinear", value, self.add_scalar(1), zero_point), scale

    def multiply_compressed(self, value: str, compressed: str) -> str:
        return self.apply("DynamicQuantizeMatMul", value, compressed, self.add_scalar(1))

    def average_compressed(self, probabilities: str, compressed: str) -> str:
        """Put small probabilities in rescaled rows, since eight bits would round them to zero."""
        threshold = self.add_scalar(SMALL_PROBABILITY)
        small = self.apply("Min", probabilities, threshold)
        rows = self.apply("Sub", probabilities, small), self.apply("Div", small, threshold)
        product = self.multiply_compressed(self.apply("Concat", *rows, axis=-2), compressed)
        large, small = self.add_node("Split", 2, product, axis=-2, num_outputs=2)
        return self.apply("Add", large, self.apply("Mul", small, threshold))


class Float16GraphBuilder(GraphBuilder):
    """The residual stream stays in float32, since Whisper's approaches the float16 maximum."""

    compressed_dtype = np.float16

    def multiply_weight(
        self, value: str, weight: FloatArray, bias: FloatArray | None = None
    ) -> str:
        product = self.multiply_compressed(value, self.add_constant(weight.T.astype(np.float16)))
        return product if bias is None else self.apply("Add", product, self.add_constant(bias))

    def compress_value(self, value: str, axes: str) -> tuple[str, str]:
        value, scale = self.normalize_peak(value, axes, 1)
        return self.apply("Cast", value, to=TensorProto.FLOAT16), scale

    def multiply_compressed(self, value: str, compressed: str) -> str:
        half = self.apply("Cast", value, to=TensorProto.FLOAT16)
        return self.apply("Cast", self.apply("MatMul", half, compressed), to=TensorProto.FLOAT)
