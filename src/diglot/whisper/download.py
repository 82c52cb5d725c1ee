"""Download a Whisper checkpoint from the Hugging Face Hub."""

from contextlib import suppress
from pathlib import Path

from diglot.errors import ModelError
from diglot.runtime.hub import HubRepository
from diglot.whisper.config import CONFIG_FILES
from diglot.whisper.validation import select_weight_files, validate_config

METADATA_FILES = (*CONFIG_FILES, "tokenizer.json")
# The heads and the adapter fit these weights. A new revision requires a new GRAPH_VERSION.
PINNED_REVISIONS = {
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
}


def download_checkpoint(name: str) -> Path:
    """Return the checkpoint's directory in the Hub cache.

    The file list and the configuration are validated before any weights are downloaded.
    """
    repository = HubRepository(name, PINNED_REVISIONS.get(name))
    if directory := repository.find_cached_snapshot(METADATA_FILES):
        with suppress(ModelError):  # an interrupted download is resumed below
            select_weight_files([path.name for path in directory.iterdir() if path.exists()], name)
            return directory
    weight_files = select_weight_files(repository.list_files(), name)
    validate_config(repository.download_file("config.json"), name)
    return repository.download_snapshot([*METADATA_FILES, *weight_files])
