"""A multilayer perceptron with one tanh hidden layer."""

from dataclasses import dataclass

import numpy as np

from diglot.utils.arrays import FloatArray


@dataclass(frozen=True)
class Perceptron:
    hidden_weights: FloatArray  # [input_size, hidden_size]
    hidden_bias: FloatArray
    output_weights: FloatArray  # [hidden_size, output_size]
    output_bias: FloatArray

    @property
    def input_size(self) -> int:
        return len(self.hidden_weights)

    def __call__(self, inputs: FloatArray) -> FloatArray:
        """Return the logits of `inputs`, whose last axis holds the features."""
        hidden = np.tanh(inputs @ self.hidden_weights + self.hidden_bias)
        logits: FloatArray = hidden @ self.output_weights + self.output_bias
        return logits
