"""Create ONNX Runtime sessions, and divide the CPU cores among them."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import onnxruntime

from diglot.errors import ModelError
from diglot.options import Device

type Session = onnxruntime.InferenceSession

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
MAX_WORKER_COUNT = 8  # bounds memory: each search holds its own attention caches

onnxruntime.disable_telemetry_events()  # for a process that imported onnxruntime before diglot


@dataclass(frozen=True)
class RuntimeConfig:
    threads: int = 0  # 0 selects all cores that are available to the process
    device: Device = "cpu"

    @property
    def core_count(self) -> int:
        return self.threads or _count_available_cores()

    @property
    def worker_count(self) -> int:
        """The number of concurrent searches. A decoder step is too small to use many cores."""
        return min(self.core_count, max(2, self.core_count // 2), MAX_WORKER_COUNT)

    @property
    def per_worker(self) -> Self:
        """The configuration with one worker's fraction of the cores."""
        return replace(self, threads=self.core_count // self.worker_count)

    def validate_device(self) -> None:
        if PROVIDERS[self.device] not in onnxruntime.get_available_providers():
            raise ModelError(
                "device 'cuda' requires an NVIDIA GPU, and onnxruntime-gpu instead of onnxruntime"
            )

    def create_session(self, graph: Path | bytes, spin: bool = False) -> Session:
        """Load `graph`. With `spin`, threads busy-wait during a run, which suits small kernels."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.core_count
        options.log_severity_level = 3
        # Input lengths vary, so a memory pattern would never be reused.
        options.enable_mem_pattern = False
        # All sessions use the same cores, so a spinning thread slows the other sessions.
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(graph, options, providers=[PROVIDERS[self.device]])
        if PROVIDERS[self.device] not in session.get_providers():  # the CPU fallback is silent
            raise ModelError("CUDA failed to initialize: check the GPU, its driver, CUDA and cuDNN")
        return session


@cache
def _count_available_cores() -> int:
    """Count physical cores within the affinity mask and cgroup quota, or up to two logical ones."""
    if (count := os.process_cpu_count() or 1) <= 2:
        return count
    from loky import cpu_count  # the standard library ignores cgroup quotas and hyperthreads

    logical_count: int = cpu_count()
    return logical_count if logical_count <= 2 else max(2, cpu_count(only_physical_cores=True))
