"""Run a job on Ray Data. Workers read the files, and the driver writes the results."""

import logging
import os
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray._private import ray_constants
from ray._private.node import Node

from diglot.annotation.results import Result
from diglot.batch.failures import INPUT_ERRORS, Outcome
from diglot.batch.inputs import STDIN_PATH, Input
from diglot.batch.job import Job
from diglot.errors import DiglotError, UsageError

CORES_PER_WORKER = 2


class Worker:
    """An actor that keeps the models loaded. If it dies, Ray restarts it and retries its file."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __call__(self, row: Mapping[str, Any]) -> dict[str, Any]:
        try:
            outcome = self._job.process_file(row["path"])
        except DiglotError as error:
            outcome = error
        return {"index": row["index"], "outcome": pickle.dumps(outcome)}


def run_on_ray(job: Job, inputs: Sequence[Input], address: str) -> Iterator[tuple[Input, Outcome]]:
    """Yield outcomes in input order. Every node must have the files at the same paths."""
    if any(source.path == STDIN_PATH for source in inputs):
        raise UsageError("--ray cannot read standard input: give a file path")
    listener = job.listener and job.listener.resolve()
    job = replace(job, threads=job.threads or CORES_PER_WORKER, listener=listener)
    try:
        with _confine_to_loopback() if address == "local" else nullcontext():
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # Ray raises the base class for a startup timeout
        error_type = UsageError if isinstance(error, ValueError) else DiglotError
        raise error_type(f"cannot connect to Ray at {address}: {error}") from error
    if job.device == "cuda" and not ray.cluster_resources().get("GPU"):
        ray.shutdown()
        raise UsageError(f"Ray at {address} has no GPU")
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)

    paths = [str(Path(source.path).absolute()) for source in inputs]
    rows = [{"index": index, "path": path} for index, path in enumerate(paths)]
    outcomes = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        Worker,
        fn_constructor_args=[job],
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=len(rows)),
        num_cpus=min(job.threads, ray.cluster_resources().get("CPU", job.threads)),
        num_gpus=int(job.device == "cuda"),
    )
    try:
        for row in outcomes.iter_rows():
            source, outcome = inputs[row["index"]], pickle.loads(row["outcome"])
            if isinstance(outcome, Result):
                yield source, replace(outcome, audio=source.path)
            elif isinstance(outcome, INPUT_ERRORS):
                yield source, type(outcome)(str(outcome).replace(paths[row["index"]], source.path))
            else:
                raise outcome
    finally:
        ray.shutdown()


@contextmanager
def _confine_to_loopback() -> Iterator[None]:
    """Keep a cluster that starts in the block from binding or connecting to other addresses.

    Ray has no option to omit its API server, which queries cloud metadata services even if
    the dashboard and usage statistics are disabled.
    """
    os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"  # inherited by Ray's processes
    with (
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(Node, "start_api_server"),
    ):
        yield
