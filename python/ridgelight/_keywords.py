"""The types of the keywords, for editors and type checkers. A test keeps their names equal to the flags'."""

import datetime as dt
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray


class HasGeoInterface(Protocol):
    @property
    def __geo_interface__(self) -> Mapping[str, Any]: ...


class HasWkt(Protocol):
    def to_wkt(self) -> str: ...


class HasInfo(Protocol):
    """A `Terrain`, which this file cannot import."""

    @property
    def info(self) -> dict[str, Any]: ...


Number = float | np.floating[Any] | np.integer[Any]
File = str | os.PathLike[str]
# Several numbers, or the text that the flag takes.
Numbers = str | Sequence[Number] | NDArray[Any] | pd.Series
Place = str | Sequence[Number | str | xr.DataArray] | NDArray[Any] | HasGeoInterface
Time = str | dt.date | np.datetime64 | pd.Period | xr.DataArray
Zone = str | int | dt.tzinfo
Crs = File | int | HasWkt
Shapes = File | HasGeoInterface | Mapping[str, Any] | Sequence[File | HasGeoInterface | Mapping[str, Any]]
Points = Shapes | pd.DataFrame | Sequence[Place] | NDArray[Any]
Raster = File | xr.DataArray | NDArray[Any]


class Reading(TypedDict, total=False):
    crop: Numbers | None
    crs: Crs | None
    z_unit: str | None
    nodata: Number | str | None
    surface: Literal["top", "ground"] | None
    height_range: Numbers | None
    band: int | None
    variable: str | None
    zoom: int | None
    encoding: Literal["terrain-rgb", "terrarium", "gsi"] | None
    raw_size: Numbers | None
    raw_type: str | None
    big_endian: bool
    south_first: bool
    fill_value: Number | None
    fill_voids: bool
    planet_radius: Number | str | None
    max_download: int | str | None
    follow_urls: bool
    earth_url: str | None
    memory: int | str | None


class Part(TypedDict, total=False):
    window: Numbers | None
    bounds: Numbers | None
    clip: Shapes | None


class Objects(TypedDict, total=False):
    trees: Shapes | pd.DataFrame | Sequence[pd.DataFrame] | None
    stands: Shapes | None
    buildings: Shapes | None
    objects_crs: Crs | None
    woods: Number | None
    woods_height: Number | None
    wooded_classes: Sequence[int] | None
    seed: int | None
    land_cover: Raster | Shapes | None
    legend: File | Mapping[int, str] | pd.DataFrame | None
    exaggeration: Number | None


class Colors(Objects, total=False):
    colors: File | None
    snow_line: Number | None
    dryness: Number | None
    imagery: Raster | Sequence[Raster] | None
    blocks: Number | None


class Surround(TypedDict, total=False):
    surround: File | xr.DataArray | HasInfo | None
    surround_offset: Number | None
    adapter: str | None


class Site(Objects, Surround, total=False):
    above: Number | None


class RealSun(TypedDict, total=False):
    timezone: Zone | None
    location: Place | None
    sun_diameter: Number | None
    shadow_rays: int | None


class Steps(RealSun, total=False):
    step: str | dt.timedelta | np.timedelta64 | pd.offsets.Tick | None


class Map(Site, Part, total=False):
    chart: File | None
    max_slope: Number | None


class Sums(Map, Steps, total=False):
    per: Literal["hour", "day", "month"] | None
    method: Literal["rays", "horizons"] | None


class Shadow(Map, Steps, total=False):
    sun: Numbers | None
    north: Literal["true", "grid"] | None
    start: Time | None
    end: Time | None


class SunHours(Sums, total=False):
    first_last: bool


class SkyView(Map, total=False):
    azimuths: int | None
    on_slope: bool


class Viewshed(Map, total=False):
    points: Points | None
    target_above: Number | None
    range: Number | None
    refraction: Number | None


class Irradiation(Sums, total=False):
    weather: File | pd.DataFrame | None
    weather_stamps: Literal["start", "middle", "end"] | None
    weather_timezone: Zone | None
    linke: Number | Numbers | None
    diffuse: Literal["perez", "isotropic"] | None
    albedo: Number | File | xr.DataArray | HasInfo | None
    tilt: Number | None
    facing: Number | None
    crown_transmittance: Number | Numbers | None
    components: bool
    beam_factor: bool
    min_distance: Number | None


class Horizon(Site, total=False):
    points: Points | None
    min_distance: Number | None
    azimuths: int | None
    north: Literal["true", "grid"] | None
    location: Place | None
    format: Literal["csv", "pvgis"] | None
    chart: File | None


class SunTimes(Site, RealSun, total=False):
    points: Points | None
    min_distance: Number | None
    daily: bool


class Meshing(Colors, Part, total=False):
    format: Literal["glb", "obj", "ply", "stl", "quantized-mesh"] | None
    max_error: Number | None
    max_vertices: int | None
    tile_size: int | None
    kit: File | None
    base: Number | None
    low_poly: bool
    scale: Number | None
    fit: Number | None
    from_zero: bool
    y_up: bool
    texture_size: int | None


class Render(Colors, Part, Surround, Steps, total=False):
    format: Literal["png", "jpeg", "tiff", "exr"] | None
    layer: str | Sequence[str] | Mapping[str, File] | None
    stats: File | None
    scene: File | None
    unset: str | Sequence[str] | None
    save_scene: File | None
    bits: Literal[8, 16] | None

    relief: bool
    light: Literal["daylight", "studio"] | None
    bounces: int | None
    sky_light: Number | None
    sun: Numbers | None
    time: Time | None
    north: Literal["true", "grid"] | None
    haze: Number | None
    ground_albedo: Number | None

    eye: Place | None
    look_at: Place | None
    bearing: Number | None
    pitch: Number | None
    distance: Number | None
    fov: Number | None
    focal_length: Number | None
    view_distance: Number | None
    top: bool
    orthographic: bool
    panorama: bool
    transparent: bool

    texture: Number | None
    contours: Number | str | None
    contour_color: str | None
    water_level: Number | None
    ripples: Number | None
    exposure: Number | None
    fixed_exposure: bool
    background: str | None
    wall_color: str | None
    base: Number | None

    draw: Shapes | None
    line_color: str | None
    line_width: Number | None
    label_size: Number | None
    font: File | Sequence[File] | None
    title: str | Sequence[str] | None
    credit: str | Sequence[str] | None
    scale_bar: bool
    north_arrow: bool
    compass: bool
    sun_path: bool
    clock: bool

    size: str | Sequence[int | None] | None
    samples: int | Literal["auto"] | None
    detail: Number | None

    start: Time | None
    end: Time | None
    daylight: bool
    sun_to: Numbers | None
    turntable: bool
    eye_to: Place | None
    follow: Shapes | None
    frames: int | None
    fps: Number | None
