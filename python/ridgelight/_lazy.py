"""Spreads a command's work over Dask's tasks."""

import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _calls
from ._arguments import Arguments, with_absolute_paths
from ._handle import Handle, Reference, shared

# Each task uses all of its process's threads and its whole memory budget, so they take turns.
_running = threading.Lock()

# Computes a part of the library's answer: the ranges of indices along each dimension.
ComputePart = Callable[[Any, Sequence[range]], NDArray[Any]]


@dataclass(frozen=True)
class Job:
    """All that a worker needs to plan the same map or time-lapse."""

    terrain: Reference
    command: str
    flags: Arguments
    # It makes a worker plan again for each new call, since the files that the flags name may have changed.
    token: str


@lru_cache(maxsize=4)
def _plan(job: Job) -> Any:
    return job.terrain.open().run(job.command, job.flags, is_quiet=True)


def _run_task(
    job: Job, compute: ComputePart, edges: Sequence[Sequence[int]], block_id: tuple[int, ...]
) -> NDArray[Any]:
    earlier_interruptions = _calls.interruptions
    with _running:
        if _calls.interruptions != earlier_interruptions:
            raise CancelledError
        return compute(
            _plan(job), [range(own[n], own[n + 1]) for own, n in zip(edges, block_id, strict=True)]
        )


@cache
def _stop_tasks_on_ctrl_c() -> None:
    """Dask's local schedulers return on Ctrl+C, and would leave the tasks that they have started running."""

    def finish(*_: object) -> None:
        _calls.interruptions += isinstance(sys.exception(), KeyboardInterrupt)

    import_module("dask.callbacks").Callback(finish=finish).register()


def lazy_array(
    call: tuple[Handle, str, Arguments],
    compute: ComputePart,
    shape: Sequence[int],
    chunks: Any,
    dtype: DTypeLike,
) -> Any:
    """Returns a Dask array whose tasks each `compute` one chunk of the answer to `call`."""
    try:
        dask: Any = import_module("dask")
        import_module("dask.array")
    except ImportError as error:
        raise ImportError("chunks needs Dask: pip install 'ridgelight[dask]'") from error
    _stop_tasks_on_ctrl_c()
    handle, command, flags = call
    flags = Arguments(flags=with_absolute_paths(command, flags.flags))
    job = Job(shared(handle), command, flags, uuid.uuid4().hex)
    sizes = dask.array.core.normalize_chunks(chunks, tuple(shape))
    return dask.array.map_blocks(
        _run_task,
        # As a task of its own, the job is sent once to each worker.
        dask.delayed(job, name=f"ridgelight-job-{job.token}", traverse=False),
        compute,
        tuple(tuple(np.cumsum([0, *own]).tolist()) for own in sizes),
        name=f"{command}-{job.token}",
        chunks=sizes,
        meta=np.empty((0,) * len(shape), dtype),
    )
