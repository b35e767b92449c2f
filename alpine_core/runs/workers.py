"""Where a sweep's runs are trained. A worker takes a spec and gives back the run's files."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from alpine_core.errors import InputError, require
from alpine_core.runs.execute import execute
from alpine_core.runs.record import Files
from alpine_core.runs.spec import RunSpec
from alpine_core.runs.store import Store
from alpine_core.training import choose_device

GPU_WORKERS = 4  # one small model leaves most of a card idle

Make = Callable[[RunSpec, bool, Path], Files]
"""(spec, whether to keep weights, checkpoint) -> files. It blocks, and is called from several threads."""


def _start_worker(lifeline: Connection) -> None:
    """A worker trains on one thread, and ends as soon as its sweep does, however that ends."""

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    torch.set_num_threads(1)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_workers(workers: int | None, device: str) -> Iterator[tuple[int, Make]]:
    """Processes on this machine: (how many, how to use one). loky's do not run the caller's script again."""
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    on_gpu = has_card(device)
    lifeline, held = multiprocessing.Pipe(duplex=False)
    pools: dict[int, ProcessPoolExecutor] = {}  # one each, since a killed process breaks its whole pool

    def make(spec: RunSpec, weights: bool, checkpoint: Path) -> Files:
        thread = threading.get_ident()
        if thread not in pools:
            pools[thread] = ProcessPoolExecutor(1, initializer=_start_worker, initargs=(lifeline,))
        try:
            return pools[thread].submit(execute, spec, device, weights, checkpoint).result()
        except BrokenProcessPool:
            del pools[thread]
            raise RuntimeError("its process was killed, perhaps for want of memory") from None

    with lifeline, held:
        yield workers or (GPU_WORKERS if on_gpu else torch.get_num_threads()), make


def _execute_remotely(spec: RunSpec, device: str, weights: bool) -> Files:
    """The checkpoint is in the worker's own store, so a run goes on if it comes back to the same machine."""
    torch.set_num_threads(1)
    with Store().workspace(spec, "remote") as checkpoint:
        return execute(spec, device, weights, checkpoint)


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install alpine-core with its [cluster] extra") from None
    try:
        return Client(scheduler, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None


def has_card(device: str, scheduler: str | None = None) -> bool:
    """Whether `device` means a GPU: on this machine, or on every worker of a Dask scheduler."""
    if scheduler is None:
        return choose_device(device).type == "cuda"
    with _client(scheduler) as client:
        return set(client.run(has_card, device).values()) == {True}


@contextmanager
def cluster_workers(scheduler: str, workers: int | None, device: str) -> Iterator[tuple[int, Make]]:
    """The workers of a Dask scheduler: (how many, how to use one)."""

    def make(spec: RunSpec, weights: bool, _: Path) -> Files:
        return client.submit(_execute_remotely, spec, device, weights, key=f"{spec.name}-{weights}").result()

    with _client(scheduler) as client:
        slots = workers or sum(client.nthreads().values())
        require(slots, f"the Dask scheduler at {scheduler} has no workers")
        yield slots, make
