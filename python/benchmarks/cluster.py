"""Compares the processor time of a year's energy in one process and on two Dask workers: cluster.py [SIDE]"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask.distributed
import numpy as np
import psutil
import ridgelight
import xarray as xr

distributed: Any = dask.distributed
CELL_M = 10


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


def measure(name: str, work: Callable[[], Any], peer_s: float | None = None) -> tuple[Any, float]:
    before_s, started = processor_seconds(), time.perf_counter()
    result, spent_s = work(), processor_seconds() - before_s
    ratio = f", {spent_s / peer_s:.2f} x" if peer_s else ""
    print(
        f"{name:28} {time.perf_counter() - started:6.1f} s, {spent_s:6.1f} s of processor{ratio}", flush=True
    )
    return result, spent_s


if __name__ == "__main__":
    warnings.simplefilter("ignore", ridgelight.Notice)
    terrain = mountains(int(sys.argv[1]) if len(sys.argv) > 1 else 4096)
    year = partial(terrain.irradiation, "2026-01-01", "2026-12-31", per="month")
    whole, whole_s = measure("one process", year)
    with (
        distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None),
        tempfile.TemporaryDirectory() as folder,
    ):
        for side in (1024, 512):
            lazy = year(chunks=side)
            store = Path(folder, f"{side}.zarr")
            measure(f"chunks of {side}, to Zarr", partial(lazy.to_zarr, store, consolidated=False), whole_s)
            assert whole.equals(xr.open_zarr(store, consolidated=False, decode_coords="all")["irradiation"])
        stored = sum(file.stat().st_size for file in store.rglob("*"))
        print(f"{whole.shape} takes {stored / whole.nbytes:.2f} of its size in Zarr")
