"""Compares a year's processor time in one process and on two Dask workers: cluster.py [SIDE CHUNKS]"""

import statistics
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask.distributed
import numpy as np
import psutil
import ridgelight

distributed: Any = dask.distributed
CELL_M = 10
# The runs alternate, because a shared machine's speed drifts.
ROUNDS = 3


def mountains(side: int) -> ridgelight.Terrain:
    """The built-in Rainier, resampled to 10 m and mirrored to `side` samples each way."""
    rainier = ridgelight.open("sample:rainier")
    west, south, east, north = rainier.info["bounds"]
    places = np.stack(np.meshgrid(np.arange(west, east, CELL_M), np.arange(north, south, -CELL_M)), axis=-1)
    heights = np.pad(rainier.height(places), ((0, side), (0, side)), mode="reflect")[:side, :side]
    return ridgelight.open(heights, crs=rainier.info["crs"], transform=(west, CELL_M, 0, north, 0, -CELL_M))


def processor_seconds() -> float:
    """Counts this process, which is also the scheduler, and its workers."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return float(sum(sum(process.cpu_times()[:2]) for process in processes))


def measure(work: Callable[[], Any]) -> tuple[Any, float]:
    before_s = processor_seconds()
    return work(), processor_seconds() - before_s


def on_cluster(work: Callable[[], Any]) -> tuple[Any, float]:
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        return measure(work)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ridgelight.Notice)
    side, chunks = (int(word) for word in (sys.argv[1:] or (2048, 1024)))
    year = partial(mountains(side).irradiation, "2026-01-01", "2026-12-31", per="month")
    ratios = []
    for _ in range(ROUNDS):
        (whole, whole_s), (joined, chunked_s) = measure(year), on_cluster(year(chunks=chunks).compute)
        assert joined.equals(whole)
        ratios.append(chunked_s / whole_s)
        print(f"one process {whole_s:.1f} s, two workers {chunked_s:.1f} s, {ratios[-1]:.2f} x", flush=True)
    print(f"the median is {statistics.median(ratios):.2f} x")
    with tempfile.TemporaryDirectory() as folder:
        _, writing_s = measure(partial(whole.to_zarr, folder, consolidated=False))
        stored = sum(file.stat().st_size for file in Path(folder).rglob("*"))
    print(f"writing Zarr takes {writing_s:.1f} s, and {stored / whole.nbytes:.2f} of the values' size")
