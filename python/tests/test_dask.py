"""Lazy maps and time-lapses, in threads and on a cluster of two processes."""

import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dask.distributed
import numpy as np
import psutil
import pytest
import ridgelight
import shapely
import xarray as xr
from ridgelight import Terrain, _native

distributed: Any = dask.distributed
DISC = shapely.Point(502_000, 5_202_000).buffer(1500)


@pytest.fixture(scope="module")
def client() -> Iterator[Any]:
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, set_as_default=False
    ) as client:
        yield client


@pytest.mark.parametrize(
    "call",
    [
        lambda hills, chunks: hills.shadow(start="2026-12-21T09:00Z", end="2026-12-21T11:00Z", chunks=chunks),
        lambda hills, chunks: hills.sun_hours("2026-12-21", first_last=True, clip=DISC, chunks=chunks),
        lambda hills, chunks: hills.sky_view(window=(9, 7, 100, 90), chunks=chunks),
        lambda hills, chunks: hills.irradiation("2026-03-01", "2026-03-02", per="day", chunks=chunks),
        lambda hills, chunks: hills.viewshed([(502_000, 5_202_000), (501_000, 5_201_000)], chunks=chunks),
    ],
)
def test_chunks_equal_the_whole_map(
    hills: Terrain, client: Any, call: Callable[[Terrain, Any], xr.DataArray]
) -> None:
    whole, lazy = call(hills, None), call(hills, {"y": 50, "x": 64})
    assert lazy.data.npartitions >= 4
    xr.testing.assert_identical(lazy.compute(scheduler=client), whole)
    xr.testing.assert_identical(lazy.compute(scheduler="threads"), whole)


def test_chunks_equal_the_whole_time_lapse(hills: Terrain, client: Any) -> None:
    turn: Any = {"turntable": True, "frames": 5, "size": (48, 27)}
    lazy = hills.time_lapse(chunks=2, **turn)
    assert lazy.chunksizes["frame"] == (2, 2, 1)
    xr.testing.assert_identical(lazy.compute(scheduler=client), hills.time_lapse(**turn))


def test_a_terrain_pickles_as_a_reference_that_a_worker_opens_once(client: Any) -> None:
    heights = np.random.default_rng(1).uniform(0, 99, (300, 300))
    pickled = pickle.dumps(ridgelight.open(heights, 30))
    assert len(pickled) < 1000

    def use() -> tuple[int, float]:
        terrain = pickle.loads(pickled)
        return id(terrain._handle()), float(terrain.height((0, 0)))

    worker = next(iter(client.nthreads()))
    first, second = (client.submit(use, workers=[worker], pure=False).result() for _ in range(2))
    assert first == second and first[1] == pytest.approx(heights[-1, 0])


def test_a_worker_keeps_to_its_own_threads(hills: Terrain, client: Any) -> None:
    def count_threads() -> tuple[str, int]:
        hills.sky_view()
        return os.environ["LP_NUM_THREADS"], _native.limit_threads(99)

    assert client.submit(count_threads).result() == ("1", 1)


def test_a_worker_that_cannot_see_the_pyramid_says_so(dem: xr.DataArray, client: Any) -> None:
    lazy = ridgelight.build(dem, "a.pyramid").sky_view(chunks=64)
    Path("a.pyramid").unlink()
    with pytest.raises(FileNotFoundError, match=r"cannot see the terrain's pyramid, .*a\.pyramid"):
        lazy.compute(scheduler=client)
    ridgelight.build(dem + 1, "a.pyramid")
    with pytest.raises(OSError, match="sees another pyramid"):
        lazy.compute(scheduler=client)


def test_a_killed_worker_s_chunks_are_redone(hills: Terrain, client: Any) -> None:
    lazy = client.persist(hills.sun_hours("2026-12-21", chunks=32))
    first_done = next(distributed.as_completed(client.futures_of(lazy.data), loop=client.loop))
    (holder,) = client.who_has([first_done])[first_done.key]
    psutil.Process(client.run(os.getpid, workers=[holder])[holder]).kill()
    xr.testing.assert_identical(lazy.compute(scheduler=client), hills.sun_hours("2026-12-21"))
