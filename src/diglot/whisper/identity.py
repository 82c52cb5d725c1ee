"""Recognition of a local copy of large-v3-turbo, which alone its adapter and heads fit."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from diglot.utils.fingerprints import compute_digest
from diglot.whisper.weights import Weights

# Fine-tuning of the encoder or of the decoder changes one of these matrices.
WEIGHT_NAMES = [
    f"{layer}.self_attn.q_proj.weight" for layer in ("encoder.layers.31", "decoder.layers.3")
]
TURBO_DIGEST_PREFIX = "b289a56bb0b4fd1e"


def has_turbo_weights(directory: Path) -> bool:
    try:
        weights = Weights([directory / "model.safetensors"])
        matrices = np.array([weights[name] for name in WEIGHT_NAMES], np.float16)
    except OSError, SafetensorError, KeyError, TypeError:  # another layout, size or data type
        return False
    return compute_digest(matrices.tobytes()).startswith(TURBO_DIGEST_PREFIX)
