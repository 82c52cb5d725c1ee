"""Locating, downloading and identifying the files of a sherpa-onnx model."""

from pathlib import Path

from diglot.asr.sherpa.catalog import FAMILIES, PUBLISHED_MODELS, ModelFamily
from diglot.errors import ModelError
from diglot.utils.console import stderr

UNQUANTIZED_GRAPH = "conv_frontend"  # the published models have every other graph in int8


def has_sherpa_layout(directory: Path) -> bool:
    return any(directory.glob("*.onnx")) and any(
        (directory / family.tokenizer_files[0]).exists() for family in FAMILIES
    )


def find_loader_paths(family: ModelFamily, directory: Path) -> dict[str, Path] | None:
    """Return the path for each file argument of the loader, or None if a file is missing."""
    paths = {}
    for argument, stem in family.graphs.items():
        quantized = directory / f"{stem}.int8.onnx"
        paths[argument] = quantized if quantized.exists() else directory / f"{stem}.onnx"
    required = [*paths.values(), *(directory / name for name in family.tokenizer_files)]
    paths[family.tokenizer_argument] = directory / Path(family.tokenizer_files[0]).parts[0]
    return paths if all(path.is_file() for path in required) else None


def download_model(name: str) -> Path:
    """Return the directory of a published model. Print its license if it must be downloaded."""
    from diglot.runtime.hub import HubRepository  # slow to import

    model = PUBLISHED_MODELS[name]
    repository, stems = HubRepository(model.repository), model.family.graphs.values()
    graphs = [f"{stem}{'' if stem == UNQUANTIZED_GRAPH else '.int8'}.onnx" for stem in stems]
    filenames = [*graphs, *model.family.tokenizer_files]
    directory = repository.find_cached_snapshot(filenames)
    if directory and find_loader_paths(model.family, directory):
        return directory
    stderr.print(f"The license of {name} is {model.license}.")
    return repository.download_snapshot(filenames)


def identify_family(directory: Path) -> ModelFamily:
    """Return the family whose files, metadata and input count match `directory`."""
    for family in FAMILIES:
        if paths := find_loader_paths(family, directory):
            keys, input_count = _read_signature(next(iter(paths.values())))
            if keys >= set(family.metadata_keys.split()) and family.input_count in (
                None,
                input_count,
            ):
                return family
    raise ModelError(
        f"{directory} is not a complete SenseVoice, Paraformer, FireRedASR (AED), Qwen3-ASR or"
        " wav2vec 2.0 CTC model in sherpa-onnx's layout"
    )


def _read_signature(path: Path) -> tuple[set[str], int]:
    """Return the metadata keys and the input count of an ONNX graph."""
    import onnx  # slow to import
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load(path, load_external_data=False)
    except (DecodeError, OSError) as error:
        raise ModelError(f"cannot read {path}: {error}") from error
    return {entry.key for entry in model.metadata_props}, len(model.graph.input)
