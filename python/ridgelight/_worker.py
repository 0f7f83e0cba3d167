"""Keeps a Dask worker to its own share of the cores and the memory."""

import os
import sys
from typing import Any

from . import _native


def share_cores() -> bool:
    """Limits the library to the worker's threads, and returns whether this is a worker.

    It takes effect if it comes before the library's first call in the process.
    """
    if (worker := _current()) is not None:
        # Mesa's software driver reads the first variable.
        os.environ.setdefault("LP_NUM_THREADS", str(worker.state.nthreads))
        if "RAYON_NUM_THREADS" not in os.environ:
            _native.limit_threads(worker.state.nthreads)
    return worker is not None


def memory_budget() -> int | None:
    """Returns a budget in bytes, if the default would not leave half of the worker's memory for results."""
    limit = worker.memory_manager.memory_limit if (worker := _current()) is not None else None
    return limit // 2 if limit and limit < 2 << 30 else None


def _current() -> Any:
    """Returns the worker that runs this task, if it has a process to itself."""
    try:
        worker = sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return None
    return None if worker.address.startswith("inproc://") else worker
