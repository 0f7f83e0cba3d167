"""The examples run, and make what they say."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import rioxarray
import xarray as xr
from ridgelight import Terrain


def run(name: str, *arguments: Path) -> str:
    script = Path(__file__).parents[1] / "examples" / name
    return subprocess.run(
        [sys.executable, script, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_the_relief_lines_up_with_its_terrain(dem: xr.DataArray, dem_file: Path) -> None:
    run("relief.py", dem_file)
    relief: Any = rioxarray.open_rasterio("relief.tif")
    assert relief.shape == (1, *dem.shape) and relief.rio.bounds() == dem.rio.bounds() and relief.std() > 10


def test_the_roof_is_shaded_and_yields_what_panels_do() -> None:
    _, kwh, loss_percent = map(int, re.findall(r"\d+", run("rooftop.py")))
    assert 1400 < kwh / 5 < 2200 and 5 < loss_percent < 40


def test_the_year_s_months_add_up(hills: Terrain, dem_file: Path) -> None:
    run("year_on_dask.py", dem_file)
    months = xr.open_zarr("year.zarr", consolidated=False, decode_coords="all")["irradiation"]
    assert months.sizes["time"] == 12 and months.rio.crs.to_epsg() == 32632
    year = hills.irradiation("2026-01-01", "2026-12-31", timezone="UTC")
    assert abs(months.sum("time") / year - 1).mean() < 0.005
