"""A resumable cache of encoded training examples."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from diglot.training.data.augmentation import Random
from diglot.utils.console import track_progress
from diglot.utils.storage import replace_atomically

type Arrays = dict[str, NDArray[Any]]


def cache_examples[T](
    directory: Path, plans: Sequence[T], build_example: Callable[[T, Random], Arrays], seed: int
) -> list[Path]:
    """Return a safetensors file for each of `plans`, and build the missing ones in parallel."""

    def ensure_example(index: int) -> Path:
        path = directory / f"{index:06}.safetensors"
        if not path.exists():
            arrays = build_example(plans[index], np.random.default_rng([seed, index]))
            with replace_atomically(path) as temporary_path:
                save_file(arrays, temporary_path)
        return path

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        paths = pool.map(ensure_example, range(len(plans)))
        return list(track_progress(paths, f"Encoding {directory.name}", len(plans)))
