"""The fixtures of the tests, and the names that the docstrings' examples use."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import ridgelight
import rioxarray  # noqa: F401 (it adds `.rio`)
import xarray as xr


@pytest.fixture(scope="session", autouse=True)
def _cache(tmp_path_factory: pytest.TempPathFactory) -> None:
    os.environ["RIDGELIGHT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c() -> None:
    """A shell starts a background job with SIGINT ignored, and the tests of Ctrl+C would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, doctest_namespace: dict[str, Any]) -> None:
    monkeypatch.chdir(tmp_path)
    doctest_namespace.update(np=np, ridgelight=ridgelight, terrain=ridgelight.open("sample:jacksboro"))


@pytest.fixture(scope="session")
def dem() -> xr.DataArray:
    """Steep hills of 150 x 120 samples near 47°N, 9°E, with a few holes."""
    x, y = 500_015 + 30.0 * np.arange(150), 5_203_585 - 30.0 * np.arange(120)
    heights = 1000 + 300 * np.sin(x / 310) * np.cos(y[:, None] / 270) + 0.05 * (y[:, None] - y[-1])
    heights[5:8, 10:14] = np.nan
    grid: xr.DataArray = xr.DataArray(heights.astype(np.float32), {"y": y, "x": x}).rio.write_crs(32632)
    return grid


@pytest.fixture(scope="session")
def dem_file(dem: xr.DataArray, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("dem") / "-a dem; $(x).tif"
    dem.rio.to_raster(path)
    return path


@pytest.fixture(scope="session")
def hills(dem_file: Path) -> ridgelight.Terrain:
    return ridgelight.open(dem_file)


@pytest.fixture
def command(dem_file: Path) -> Callable[[str], str]:
    """Runs the package's `ridgelight` on the hills, and returns what it prints."""

    def run(line: str) -> str:
        words = [sys.executable, "-m", "ridgelight", *line.split(), str(dem_file)]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
