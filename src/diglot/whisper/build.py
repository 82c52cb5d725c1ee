"""Convert a checkpoint's safetensors to a directory of ONNX graphs."""

import shutil
from pathlib import Path

from safetensors import SafetensorError

from diglot.errors import ModelError
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.console import stderr
from diglot.whisper.adapter import AdaptedWeights, load_adapter
from diglot.whisper.architecture import (
    build_cross_attention_projection,
    build_decoder,
    build_encoder,
)
from diglot.whisper.config import CONFIG_FILES, Config
from diglot.whisper.encoder import Encoder
from diglot.whisper.identity import has_turbo_weights
from diglot.whisper.precision import Float16GraphBuilder, Int8GraphBuilder
from diglot.whisper.validation import select_weight_files, validate_config
from diglot.whisper.weights import Weights, load_turbo_plans

BUILDERS = {"cpu": Int8GraphBuilder, "cuda": Float16GraphBuilder}


def build_graphs(source: Path, target: Path, model_name: str, runtime: RuntimeConfig) -> None:
    """Write the graphs, configuration and tokenizer of the checkpoint in `source` to `target`."""
    weight_files = select_weight_files([path.name for path in source.iterdir()], model_name)
    validate_config(source / "config.json", model_name)
    stderr.print(f"Building graphs for {model_name}. This happens once.")
    try:
        _write_graphs(source, weight_files, target, runtime)
    except (SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{model_name} is damaged: {type(error).__name__}: {error}") from error


def _write_graphs(
    source: Path, weight_files: list[str], target: Path, runtime: RuntimeConfig
) -> None:
    config = Config.read(source)
    graphs = {
        "encoder": build_encoder,
        "memory": build_cross_attention_projection,
        "decoder": build_decoder,
    }
    for name in (*CONFIG_FILES, "tokenizer.json"):
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)
    paths = [source / name for name in weight_files]
    is_turbo = has_turbo_weights(source)
    weights = (
        AdaptedWeights(paths, load_turbo_plans(), load_adapter()) if is_turbo else Weights(paths)
    )
    for name, build_graph in graphs.items():
        build_graph(config, BUILDERS[runtime.device](weights)).save(target / f"{name}.onnx")
    Encoder(target, runtime).write_padding_cache()
