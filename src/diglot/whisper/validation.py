"""Check that a directory or Hub repository is a multilingual Whisper checkpoint."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from diglot.errors import ModelError

MIN_MULTILINGUAL_VOCABULARY_SIZE = 51_865  # English-only checkpoints have 51,864 tokens
SHARD_PATTERN = re.compile(r"model-\d{5}-of-(\d{5})\.safetensors")


def select_weight_files(filenames: Collection[str], model_name: str) -> list[str]:
    """Return the safetensors among `filenames`. Raise `ModelError` if any file is missing."""
    required = ["model.safetensors"]
    shard_counts = [int(match[1]) for name in filenames if (match := SHARD_PATTERN.fullmatch(name))]
    if shard_counts and required[0] not in filenames:
        count = max(shard_counts)
        required = [f"model-{i:05}-of-{count:05}.safetensors" for i in range(1, count + 1)]
    elif required[0] not in filenames and any(name.endswith(".bin") for name in filenames):
        raise ModelError(
            f"{model_name} has only .bin weights, and diglot reads safetensors:"
            " load it with transformers and save it with `save_pretrained`"
        )
    for name in ("config.json", "tokenizer.json", *required):
        if name not in filenames:
            raise ModelError(f"{model_name} is not a Whisper checkpoint: it has no {name}")
    return required


def validate_config(config_path: Path, model_name: str) -> None:
    try:
        config = json.loads(config_path.read_bytes())
        model_type, vocabulary_size = config.get("model_type"), int(config.get("vocab_size", 0))
    except (ValueError, AttributeError, TypeError) as error:
        raise ModelError(f"{model_name} has a damaged config.json: {error}") from error
    if model_type != "whisper":
        raise ModelError(
            f"{model_name} is not a Whisper checkpoint: its model_type is {model_type!r}"
        )
    if vocabulary_size < MIN_MULTILINGUAL_VOCABULARY_SIZE:
        raise ModelError(
            f"{model_name} is English-only (vocab_size {vocabulary_size}):"
            " give a multilingual Whisper checkpoint"
        )
