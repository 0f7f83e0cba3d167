"""Arrays, times, shapes and tables give what the same data gives as files and text."""

import datetime as dt
import json
import os
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import geopandas
import numpy as np
import pandas as pd
import pytest
import ridgelight
import rioxarray
import shapely
import xarray as xr
from ridgelight import Terrain

SUN = (200, 15)
BOX = shapely.box(501_000, 5_201_000, 502_000, 5_202_000)


@pytest.mark.parametrize("dtype", ["u1", "i2", ">i4", "u8", "f2", ">f4", "f8", "g"])
def test_an_array_may_have_any_type_and_order(dtype: str) -> None:
    heights = np.arange(12).reshape(3, 4).astype(dtype)
    for array in (heights, np.asfortranarray(heights), np.repeat(heights, 2, 1)[:, ::2], heights[None]):
        assert ridgelight.open(array, 10).height([(0, 20), (30, 20), (10, 0)]).tolist() == [0, 3, 9]


def test_masks_and_markers_are_holes() -> None:
    heights = np.array([[1, 2, 3], [4, 5, 77]], np.int16)
    marked = xr.DataArray(heights, attrs={"_FillValue": 77, "scale_factor": 2.0, "units": "ft"})
    for terrain in (
        ridgelight.open(np.ma.masked_equal(heights, 77), 1),
        ridgelight.open(heights, 1, nodata=77),
    ):
        assert (terrain.info["max"], terrain.info["has_holes"]) == (5, True)
    assert ridgelight.open(marked, 1).info["max"] == pytest.approx(10 * 0.3048)
    with pytest.warns(ridgelight.Notice, match="-9999"):
        assert ridgelight.open([[1, 2, 3], [4, 5, -9999]], 1).info["min"] == 1


def test_a_data_array_s_result_has_its_own_axes(hills: Terrain, dem: xr.DataArray, dem_file: Path) -> None:
    expected, back = hills.shadow(sun=SUN), slice(None, None, -1)
    unread: Any = rioxarray.open_rasterio(dem_file)
    for array in (dem, dem.T, dem.isel(y=back), dem.isel(x=back), dem.to_dataset(name="z"), unread):
        found = ridgelight.open(array).shadow(sun=SUN)
        assert found.y.values.tolist() == array.y.values.tolist() and found.rio.crs == dem.rio.crs
        xr.testing.assert_allclose(
            found.reindex_like(expected).reset_coords(drop=True), expected.reset_coords(drop=True), atol=2e-3
        )


def test_latitudes_of_32_bits_are_kept_exactly() -> None:
    lat, lon = (np.float32(first + np.arange(40) / 1200) for first in (46, 7))
    grid = xr.DataArray(np.zeros((40, 40)), {"lat": lat, "lon": lon})
    assert (ridgelight.open(grid).render(top=True, format="tiff").to_xarray() * grid).shape == (3, 40, 40)
    found = ridgelight.open(grid).sky_view(window=(5, 6, 10, 10))
    assert (
        found.dims == ("lat", "lon") and (found + grid).shape == (10, 10) and found.rio.crs.to_epsg() == 4326
    )


def test_a_lazy_array_is_computed_once_and_a_part_at_a_time(hills: Terrain, dem: xr.DataArray) -> None:
    computed: list[tuple[int, ...]] = []

    def count(block: Any) -> Any:
        computed.append(block.shape)
        return block

    lazy = dem.chunk(50)
    terrain = ridgelight.open(lazy.copy(data=lazy.data.map_blocks(count, meta=lazy.data._meta)))
    assert len(computed) == 9
    xr.testing.assert_equal(terrain.shadow(sun=SUN), hills.shadow(sun=SUN))
    with pytest.raises(ZeroDivisionError):
        ridgelight.open(lazy.data.map_blocks(lambda _: 1 // 0, meta=lazy.data._meta), 30)


def test_an_array_s_pyramid_goes_with_its_terrain(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("RIDGELIGHT_CACHE", str(tmp_path))
    terrain = ridgelight.open(np.zeros((2, 2)), 1)
    terrain.sky_view(surround=xr.DataArray(np.zeros((4, 4))))
    assert len(os.listdir()) == 1
    del terrain
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(9), "rows and columns"),
        (np.zeros((3, 4, 5)), "rows and columns"),
        (np.zeros((0, 4)), "4 x 0"),
        (np.full((3, 3), np.nan), "no-data"),
        (np.zeros((3, 3), complex), "complex"),
        (xr.DataArray(np.zeros((2, 3, 3)), dims=("time", "y", "x")), "along time"),
        (xr.DataArray(np.zeros((3, 3)), {"y": [0, 1, 5], "x": [0, 1, 2]}), "not evenly spaced"),
    ],
)
def test_an_array_that_is_no_terrain_is_refused(array: Any, cause: str) -> None:
    with pytest.raises((ValueError, TypeError), match=cause):
        ridgelight.open(array, 1)


def test_every_kind_of_time_means_the_same(hills: Terrain) -> None:
    zone = ZoneInfo("Europe/Zurich")
    spans: list[dict[str, Any]] = [
        {"start": dt.date(2026, 3, 29), "timezone": zone},
        {
            "start": np.datetime64("2026-03-29"),
            "end": np.datetime64("2026-03-29"),
            "timezone": "Europe/Zurich",
        },
        {"start": pd.Period("2026-03-29"), "timezone": zone},
        {"start": pd.Timestamp("2026-03-29", tz="Europe/Zurich")},
        {"start": dt.datetime(2026, 3, 29, tzinfo=zone), "end": dt.datetime(2026, 3, 30, tzinfo=zone)},
        {"start": pd.Timestamp("2026-03-29"), "end": np.datetime64("2026-03-30T00:00"), "timezone": zone},
    ]
    expected = hills.sun_hours("2026-03-29", timezone="Europe/Zurich", step="20m", window="0,0,8,8")
    for span in spans:
        xr.testing.assert_identical(
            hills.sun_hours(**span, step=pd.Timedelta("20min"), window=np.array([0, 0, 8, 8])), expected
        )
    assert hills.sun_hours(pd.Period("2026-02"), per="day", window=(0, 0, 2, 2)).sizes["time"] == 28
    assert hills.shadow(expected.time).time == expected.time


def test_every_kind_of_shape_means_the_same(hills: Terrain) -> None:
    frame = geopandas.GeoDataFrame({"name": ["roof"]}, geometry=[BOX], crs=32632)
    Path("a.geojson").write_text(frame.to_crs(4326).to_json())
    expected = hills.sky_view(clip="a.geojson")
    for shapes in (
        frame,
        frame.to_crs(2056),
        frame.geometry,
        BOX,
        [BOX],
        json.loads(frame.to_crs(4326).to_json()),
    ):
        xr.testing.assert_equal(hills.sky_view(clip=shapes), expected)
    zones = hills.sky_view(zones=frame)
    assert zones["name"].tolist() == ["roof"] and zones["mean"][0] == pytest.approx(
        float(expected.mean()), abs=0.01
    )
    for places in (BOX.centroid, [(501_500, 5_201_500)], frame.centroid):
        assert hills.horizon(places)["elevation"].equals(hills.horizon((501_500, 5_201_500))["elevation"])


def test_weather_and_albedo_may_be_in_memory(hills: Terrain, dem: xr.DataArray) -> None:
    hours = pd.date_range("2026-06-21", periods=24, freq="h", tz="Europe/Zurich")
    weather = pd.DataFrame({"ghi": np.where(np.abs(hours.hour - 13) < 6, 100.0, 0.0)}, hours).assign(dni=0)
    wall: Any = {"at": (502_000, 5_202_000), "weather": weather, "tilt": 90, "facing": 0}
    reflected = hills.irradiation("2026-06-21", albedo=xr.full_like(dem, 0.6), **wall)["poa_ground_diffuse"]
    assert reflected[hours[13]] > 29
    np.testing.assert_allclose(
        reflected, hills.irradiation("2026-06-21", albedo=0.6, **wall)["poa_ground_diffuse"]
    )


def test_a_surround_may_be_a_terrain(hills: Terrain, dem: xr.DataArray) -> None:
    part = ridgelight.open(dem[40:80, 40:80])
    whole = hills.shadow(sun=SUN, window=(40, 40, 40, 40))
    assert (
        abs(part.shadow(sun=SUN, surround=hills) - whole).mean()
        < 0.01
        < abs(part.shadow(sun=SUN) - whole).mean()
    )


def test_imagery_and_land_cover_may_be_arrays(hills: Terrain, dem: xr.DataArray) -> None:
    def middle_of_each_half(**keywords: Any) -> Any:
        return (
            hills.render(top=True, size=(60, None), sun=(0, 90), **keywords)
            .pixels[24, [15, 45], :3]
            .argmax(1)
            .tolist()
        )

    west = dem[:, :75].notnull().expand_dims(band=3) * xr.DataArray([1.0, 0, 0], dims="band")
    assert middle_of_each_half(imagery=west, colors="#0000ff") == [0, 2]
    assert middle_of_each_half(imagery=np.array([[[0, 255, 0]] * 4 + [[255, 0, 0]] * 4] * 8, np.uint8)) == [
        1,
        0,
    ]
    legend = pd.DataFrame({"class": [311, 512], "color": ["#00ff00", "#ff0000"]})
    assert middle_of_each_half(land_cover=np.array([[311] * 4 + [512] * 4] * 8), legend=legend) == [1, 0]


def test_objects_follow_their_file_from_call_to_call(hills: Terrain) -> None:
    def lit_share(height_m: int) -> float:
        Path("a.geojson").write_text(
            geopandas.GeoDataFrame({"height": [height_m]}, geometry=[BOX.buffer(-400)], crs=32632).to_json(
                to_wgs84=True
            )
        )
        return float(hills.shadow(sun=(200, 40), buildings="a.geojson").mean())

    assert lit_share(400) < lit_share(10) == lit_share(10)


def test_a_time_in_a_data_array_has_a_zone_only_if_it_says_so(hills: Terrain) -> None:
    corner: Any = {"timezone": "Asia/Tokyo", "window": (0, 0, 2, 2)}
    days = hills.sun_hours("2026-06-21", "2026-06-22", per="day", **corner)
    naive = xr.DataArray(np.datetime64("2026-06-22T00:00", "s"))
    for time in (days.time[1], days.local_time[1], naive):
        assert hills.shadow(time, **corner).time == np.datetime64("2026-06-21T15:00")
    assert hills.sun_hours(pd.Timestamp("2026-06-21", tz="UTC"), **corner).time == np.datetime64("2026-06-21")
    assert hills.sun_hours(np.datetime64("2026-02"), per="day", **corner).sizes["time"] == 28


def test_irradiance_joins_weather_that_is_stamped_at_the_end() -> None:
    hours = pd.date_range("2026-06-21 01:00", periods=24, freq="h", tz="Etc/GMT-1")
    weather = pd.DataFrame({"ghi": np.clip(200 - 30 * np.abs(hours.hour - 13), 0, None), "dni": 0}, hours)
    level = ridgelight.open(np.zeros((3, 3)), 1)
    series = level.irradiation(
        "2026-06-21", at=(1, 1), location="47N,9E", weather=weather, weather_stamps="end", diffuse="isotropic"
    )
    np.testing.assert_allclose(series.join(weather)["poa_global"], weather["ghi"], atol=0.1)
    with pytest.raises(ValueError, match="cannot read the weather given"):
        level.irradiation("2026-06-21", location="47N,9E", weather=weather[["dni"]])


def test_attributes_that_change_heights_get_a_notice() -> None:
    for name, value, notice in [("units", "ft", "converted from"), ("scale_factor", 0.5, "scale of 0.5")]:
        with pytest.warns(ridgelight.Notice, match=notice):
            ridgelight.open(xr.DataArray(np.ones((2, 2)), attrs={name: value}), 1)


def test_a_rotated_grid_is_placed_after_a_slice() -> None:
    rows, columns = np.mgrid[:9, :9]
    places = {"xc": (("y", "x"), 8.0 * columns + 6 * rows), "yc": (("y", "x"), 6.0 * columns - 8 * rows)}
    part = xr.DataArray(10.0 * rows + columns, places, ("y", "x"))[3:, 4:]
    assert ridgelight.open(part).height((part.xc[2, 1], part.yc[2, 1])) == pytest.approx(55)


def test_variables_bands_and_transforms_are_chosen_as_for_files(dem: xr.DataArray) -> None:
    expected, transform = ridgelight.open(dem).info, dem.rio.transform()
    both = xr.Dataset({"error": dem * 0, "z": dem})
    for terrain in (
        ridgelight.open(both, variable="z"),
        ridgelight.open(both.to_dataarray(), band=2),
        ridgelight.open(dem.values, crs=dem.rio.crs, transform=transform),
        ridgelight.open(dem.values, crs=32632, transform=transform[:6]),
    ):
        assert terrain.info == expected


def test_points_are_named_by_a_column_or_else_by_their_index(hills: Terrain, dem: xr.DataArray) -> None:
    table = pd.DataFrame(
        {"x": [501_000, 502_000, 503_000], "y": 5_202_000, "site": list("abc"), "q": np.inf}
    ).iloc[1:]
    frame = geopandas.GeoDataFrame(table, geometry=geopandas.points_from_xy(table.x, table.y), crs=32632)
    for places in (table, frame):
        assert hills.horizon(places, azimuths=1)["name"].tolist() == ["b", "c"]
        assert hills.horizon(places.drop(columns="site"), azimuths=1)["name"].tolist() == ["1", "2"]
    assert [
        len(hills.horizon(places, azimuths=1))
        for places in (frame.geometry.values, frame.iloc[0], (dem.x[40], dem.y[30]))
    ] == [2, 1, 1]
    np.testing.assert_allclose(hills.height(frame.to_crs(2056)), hills.height(table[["x", "y"]]), atol=0.01)


def test_reflectances_past_one_are_clipped(hills: Terrain) -> None:
    image = np.full((3, 8, 8), 0.5)
    image[:, 0, :2] = -0.01, 1.2
    with pytest.warns(ridgelight.Notice, match="clipped"):
        assert hills.render(top=True, size=(32, None), imagery=image).pixels[..., :3].mean() > 60


def test_a_scene_file_never_names_a_temporary_file(hills: Terrain, dem: xr.DataArray) -> None:
    for terrain, draw in [(hills, BOX), (ridgelight.open(dem), None)]:
        with pytest.raises(ValueError, match="only name files"):
            terrain.render(draw=draw, output="a.png", save_scene="a.toml")
