"""Each kind of result equals the command's, and is labelled as xarray, rioxarray and pandas expect."""

import io
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import ridgelight
import rioxarray
import xarray as xr
from ridgelight import Terrain

Command = Callable[[str], str]
PLACE = (502_000, 5_202_000)


def read(path: str) -> Any:
    return rioxarray.open_rasterio(path, masked=True)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("shadow --sun 200,15", lambda hills: hills.shadow(sun=(200, 15))),
        ("sun-hours --from 2026-12-21 --above 2", lambda hills: hills.sun_hours("2026-12-21", above=2)),
        (
            "sky-view --on-slope --window 7,3,40,50",
            lambda hills: hills.sky_view(on_slope=True, window=(7, 3, 40, 50)),
        ),
        ("irradiation --from 2026-03-01 --linke 2", lambda hills: hills.irradiation("2026-03-01", linke=2)),
        ("viewshed --at 502000,5202000 --above 90", lambda hills: hills.viewshed(PLACE, above=90)),
    ],
)
def test_a_map_is_the_commands(
    hills: Terrain, command: Command, line: str, call: Callable[[Terrain], Any]
) -> None:
    command(f"{line} -o a.tif")
    found, expected = call(hills), read("a.tif").squeeze("band", drop=True)
    xr.testing.assert_equal(found.reset_coords(drop=True), expected.reset_coords(drop=True))
    assert (found.rio.crs, found.rio.transform()) == (expected.rio.crs, expected.rio.transform())
    assert found.std() > 0 and found.attrs["units"]


def test_periods_and_quantities_lie_along_their_own_axes(hills: Terrain, command: Command) -> None:
    span = "--from 2026-03-28 --to 2026-03-30 --timezone Europe/Zurich"
    command(f"irradiation {span} --per day --components -o a.tif")
    days = hills.irradiation("2026-03-28", "2026-03-30", timezone="Europe/Zurich", per="day", components=True)
    assert days.dims == ("time", "band", "y", "x")
    np.testing.assert_array_equal(days.isel(time=1).sel(band="diffuse"), read("a.tif")[6])
    assert (days.end_time - days.time).dt.total_seconds().values.tolist() == [86400, 23 * 3600, 86400]
    assert days.time[0] == np.datetime64("2026-03-27T23") and days.local_time[0] == np.datetime64(
        "2026-03-28"
    )
    assert hills.sun_hours("2026-03-28", per="day").sizes["time"] == 1


def test_a_map_keeps_its_place_through_rioxarray(hills: Terrain, dem: xr.DataArray) -> None:
    hills.sun_hours("2026-12-20", "2026-12-21", per="day").rio.to_raster("a.tif")
    written = read("a.tif")
    assert written.rio.crs == dem.rio.crs and written.rio.bounds() == dem.rio.bounds()
    np.testing.assert_array_equal(written[1].isnull(), dem.isnull())


def test_axes_are_in_the_crs_s_own_unit() -> None:
    feet = ridgelight.open(np.zeros((4, 4)), crs=2263, transform=(1e6, 3, 0, 2e5, 0, -3), z_unit="m")
    assert feet.sky_view().x.attrs["units"].startswith("0.3048")


def test_a_table_is_the_commands(hills: Terrain, command: Command) -> None:
    expected = pd.read_csv(io.StringIO(command("horizon --at 502000,5202000 --azimuths 36")))
    pd.testing.assert_frame_equal(hills.horizon(PLACE, azimuths=36), expected)
    assert hills.horizon(PLACE, azimuths=36, format="pvgis").shape == (36, 1)

    line = "irradiation --at 502000,5202000 --from 2026-06-21 --timezone Europe/Zurich"
    expected = pd.read_csv(io.StringIO(command(line)), index_col="time")
    series = hills.irradiation("2026-06-21", at=PLACE, timezone="Europe/Zurich")
    np.testing.assert_array_equal(series, expected)
    assert str(series.index[13]) == "2026-06-21 13:00:00+02:00"


def test_sun_times_are_times_and_names_stay_text(hills: Terrain) -> None:
    places = pd.DataFrame({"x": PLACE[0], "y": PLACE[1]}, index=["007", "NA", "=1+1"])
    days = hills.sun_times(places, "2026-06-21", daily=True)
    assert days["name"].tolist() == ["007", "NA", "=1+1"]
    assert (days["end"] - days["start"]).dt.total_seconds()[0] / 3600 == pytest.approx(
        days["hours"][0], abs=0.01
    )
    polar_night = ridgelight.open(np.zeros((3, 3)), 1).sun_times((1, 1), "2026-12-21", location="80N,0E")
    assert polar_night.empty and polar_night["start"].dtype.kind == "M"
    assert "'=1+1" in hills.sun_times(places, "2026-06-21", output="a.csv").read_text()


def test_heights_keep_the_shape_of_their_places(hills: Terrain, dem: xr.DataArray) -> None:
    places = np.stack(np.meshgrid(dem.x[20:30], dem.y[20:25]), axis=-1)
    np.testing.assert_allclose(hills.height(places), dem[20:25, 20:30], atol=1e-3)
    assert hills.height("502000,5202000") == hills.height(PLACE)
    with pytest.warns(ridgelight.Notice, match="outside the terrain"):
        assert np.isnan(hills.height((0, 0)))


def test_a_picture_is_the_commands(hills: Terrain, command: Command) -> None:
    command("render --top --sun 200,15 --colors atlas -o a.tif --layer sun=sun.tif")
    picture = hills.render(top=True, sun=(200, 15), colors="atlas", format="tiff", layer="sun")
    expected: Any = rioxarray.open_rasterio("a.tif")
    np.testing.assert_array_equal(picture.to_xarray(), expected)
    np.testing.assert_array_equal(picture.layers["sun"], read("sun.tif")[0])
    assert picture.to_xarray().rio.transform() == expected.rio.transform()
    assert picture.save("b.tif").read_bytes() == Path("a.tif").read_bytes()


def test_a_picture_and_a_map_in_degrees_align() -> None:
    terrain, window = ridgelight.open("sample:jacksboro"), (7, 9, 80, 60)
    picture = terrain.render(top=True, format="tiff", window=window).to_xarray()
    assert (picture * terrain.sky_view(window=window, azimuths=4)).shape == (3, 60, 80)


def test_pixels_are_lent_and_outlive_their_picture(hills: Terrain) -> None:
    picture = hills.render(size=(48, 27), bits=16)
    pixels, copy = np.asarray(picture), np.array(picture)
    assert (
        pixels.dtype == np.uint16 and np.shares_memory(pixels, picture.pixels) and not pixels.flags.writeable
    )
    restored = pickle.loads(pickle.dumps(picture))
    assert restored._repr_png_() == picture._repr_png_() == picture.save("a.png").read_bytes()
    del picture
    hills.render(size=(48, 27), bits=16, sun=(90, 40))
    np.testing.assert_array_equal(pixels, copy)


def test_a_time_lapse_has_each_frame_s_picture(hills: Terrain) -> None:
    span: Any = {"start": "2026-06-21T06:00Z", "end": "2026-06-21T09:00Z", "step": "1h", "size": (48, 27)}
    frames = hills.time_lapse(**span)
    assert frames.time.dt.hour.values.tolist() == [6, 7, 8]
    np.testing.assert_array_equal(
        frames[2], hills.render(time="2026-06-21T08:00Z", size=(48, 27)).to_xarray()
    )
    assert hills.render(output="a.gif", **span).read_bytes().startswith(b"GIF")
    with pytest.raises(ValueError, match="time_lapse"):
        hills.render(**span)


def test_a_mesh_is_the_commands(hills: Terrain, command: Command) -> None:
    printed, mesh = command("mesh --max-error 5 -o a.ply"), hills.mesh(max_error=5)
    assert printed.startswith(f"{len(mesh.positions)} vertices, {len(mesh.triangles)} triangles")
    assert mesh.triangles.max() == len(mesh.normals) - 1 and mesh.georeference["crs"] == "EPSG:32632"
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(mesh)).positions, mesh.positions)
    assert mesh.save("b.ply").read_bytes() == Path("a.ply").read_bytes()


def test_no_output_replaces_an_input(hills: Terrain, dem_file: Path) -> None:
    with pytest.raises((OSError, ValueError), match="input"):
        hills.sky_view(output=dem_file)
    with pytest.raises((OSError, ValueError), match="input"):
        hills.render(size=(16, 16)).save(dem_file)
