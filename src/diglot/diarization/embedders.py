"""The speaker embedding protocol, and the choice of its implementation."""

import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from diglot.acoustic.speaker_head import SpeakerHead
from diglot.diarization.clustering import ClusteringConfig
from diglot.diarization.onnx_embedder import OnnxEmbedder
from diglot.errors import ModelError
from diglot.options import SpeakerModel
from diglot.runtime.cache import get_cache_root
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.arrays import FloatArray
from diglot.utils.console import report_warning
from diglot.utils.storage import write_file_atomically

# sherpa-onnx's export of 3D-Speaker's Chinese-English CAM++.
CAMPPLUS_REPOSITORY = "csukuangfj/speaker-embedding-models"
CAMPPLUS_FILENAME = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
DOWNLOAD_FAILURE_FILENAME = "campplus-download-failed"
DOWNLOAD_RETRY_SECONDS = 86_400
# The first is tuned for CAM++, and also serves other ONNX models.
ONNX_CLUSTERING = ClusteringConfig(session_variability=0.38, sampling_seconds=1.8, wccn_weight=8)
BUILTIN_CLUSTERING = ClusteringConfig(
    session_variability=0.17, sampling_seconds=2.8, wccn_weight=20
)


class SpeakerEmbedder(Protocol):
    def embed_waveform(self, waveform: FloatArray) -> FloatArray:
        """Return the embedding of one window of 16 kHz speech."""


@lru_cache(maxsize=4)
def load_embedder(
    speaker_model: SpeakerModel, bundle_directory: Path, runtime: RuntimeConfig
) -> SpeakerEmbedder:
    """Load `campplus`, `builtin` or an ONNX file. None means CAM++ if it is available."""
    if speaker_model is None:
        try:
            path = _find_campplus() or _download_campplus_with_backoff()
        except ModelError as error:
            report_warning(
                f"using the less accurate builtin speaker model: {error}."
                " --speaker-model campplus retries the download"
            )
            return SpeakerHead(bundle_directory, runtime)
    elif speaker_model == "builtin":
        return SpeakerHead(bundle_directory, runtime)
    elif speaker_model == "campplus":
        path = _find_campplus() or _download_campplus()
    elif not (path := Path(speaker_model)).is_file():
        raise ModelError(
            f"speaker_model must be campplus, builtin or an ONNX file, got {str(path)!r}"
        )
    return OnnxEmbedder(path, runtime)


def get_clustering_config(embedder: SpeakerEmbedder) -> ClusteringConfig:
    return BUILTIN_CLUSTERING if isinstance(embedder, SpeakerHead) else ONNX_CLUSTERING


def _find_campplus() -> Path | None:
    """Return the model's path in the Hub cache, without a connection."""
    from diglot.runtime.hub import HubRepository  # slow to import

    directory = HubRepository(CAMPPLUS_REPOSITORY).find_cached_snapshot([CAMPPLUS_FILENAME])
    return path if directory and (path := directory / CAMPPLUS_FILENAME).is_file() else None


def _download_campplus() -> Path:
    from diglot.runtime.hub import HubRepository

    directory = HubRepository(CAMPPLUS_REPOSITORY).download_snapshot([CAMPPLUS_FILENAME])
    if not (path := directory / CAMPPLUS_FILENAME).is_file():
        raise ModelError(f"cannot download {CAMPPLUS_FILENAME} from {CAMPPLUS_REPOSITORY}")
    return path


def _download_campplus_with_backoff() -> Path:
    """After a failure, raise for `DOWNLOAD_RETRY_SECONDS` without waiting for a connection."""
    marker_path = get_cache_root() / DOWNLOAD_FAILURE_FILENAME
    with suppress(OSError):
        if time.time() - marker_path.stat().st_mtime < DOWNLOAD_RETRY_SECONDS:
            raise ModelError("a recent download of CAM++ failed")
    try:
        return _download_campplus()
    except ModelError:
        with suppress(OSError):  # the cache may be read-only
            write_file_atomically(marker_path, b"")
        raise
