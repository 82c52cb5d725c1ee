"""Downloads from the Hugging Face Hub. No other module opens an outgoing connection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import disable_progress_bars

from diglot.errors import ModelError
from diglot.utils.console import stderr

MAX_TIMEOUT_SECONDS = 86_400  # httpcore2 overflows on a timeout above 2**31 milliseconds

# The environment variables behind these constants override any `timeout` argument.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_TIMEOUT_SECONDS)


@dataclass(frozen=True)
class HubRepository:
    """A model repository. Every method raises `ModelError` with the cause of a failure."""

    name: str
    revision: str | None = None  # a commit hash, or None for the main branch

    def find_cached_snapshot(self, patterns: Sequence[str]) -> Path | None:
        """Return the cached directory without any connection, unless it is known to lack a file."""
        with suppress(errors.LocalEntryNotFoundError, errors.HFValidationError):
            return Path(
                huggingface_hub.snapshot_download(
                    self.name,
                    revision=self.revision,
                    allow_patterns=list(patterns),
                    local_files_only=True,
                )
            )
        return None

    def list_files(self) -> list[str]:
        with self._translate_errors():
            # Unlike `list_repo_files`, this fails at once if there is no network.
            info = huggingface_hub.model_info(
                self.name, revision=self.revision, timeout=constants.HF_HUB_ETAG_TIMEOUT
            )
        return [file.rfilename for file in info.siblings or ()]

    def download_file(self, filename: str) -> Path:
        """Return the path of one small file, without a message or a progress bar."""
        with self._translate_errors(), disable_progress_bars():
            return Path(
                huggingface_hub.hf_hub_download(self.name, filename, revision=self.revision)
            )

    def download_snapshot(self, patterns: Sequence[str]) -> Path:
        """Print the download size, and return the directory of the files matching `patterns`."""
        name, revision, patterns = self.name, self.revision, list(patterns)
        with self._translate_errors():
            with disable_progress_bars():
                files = huggingface_hub.snapshot_download(
                    name, revision=revision, allow_patterns=patterns, dry_run=True
                )
            byte_count = sum(file.file_size or 0 for file in files if file.will_download)
            stderr.print(f"Downloading {name} ({byte_count / 1e6:,.0f} MB). This happens once.")
            return Path(
                huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=patterns)
            )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.GatedRepoError as error:
            raise ModelError(
                f"{self.name} is gated: accept its terms at {constants.ENDPOINT}/{self.name},"
                " then set HF_TOKEN or run `hf auth login`"
            ) from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise ModelError(
                f"unknown model {self.name!r}: no such directory or public Hub repository."
                " Check the spelling, or set HF_TOKEN for a private repository"
            ) from error
        except Exception as error:  # the Hub client propagates each transport's own exceptions
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ModelError(
                f"cannot download {self.name} from {constants.ENDPOINT}: {cause}"
            ) from error
