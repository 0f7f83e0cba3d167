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


File = str | os.PathLike[str]
# Several numbers, or the text that the flag takes.
Numbers = str | Sequence[float] | NDArray[Any]
Place = str | Sequence[float | str] | NDArray[Any] | HasGeoInterface
Time = str | dt.date | np.datetime64 | pd.Period | xr.DataArray
Zone = str | dt.tzinfo
Crs = File | int | HasWkt
Shapes = File | HasGeoInterface | Mapping[str, Any] | Sequence[File | HasGeoInterface | Mapping[str, Any]]
Points = Shapes | pd.DataFrame | Sequence[Place] | NDArray[Any]
Raster = File | xr.DataArray | NDArray[Any]


class Reading(TypedDict, total=False):
    crop: Numbers
    crs: Crs
    z_unit: str
    nodata: float | str
    surface: Literal["top", "ground"]
    height_range: Numbers
    band: int
    variable: str
    zoom: int
    encoding: Literal["terrain-rgb", "terrarium", "gsi"]
    raw_size: Numbers
    raw_type: str
    big_endian: bool
    south_first: bool
    fill_value: float
    fill_voids: bool
    planet_radius: float | str
    max_download: int | str
    follow_urls: bool
    earth_url: str
    memory: int | str


class Part(TypedDict, total=False):
    window: Numbers
    bounds: Numbers
    clip: Shapes


class Objects(TypedDict, total=False):
    trees: Shapes | pd.DataFrame
    stands: Shapes
    buildings: Shapes
    objects_crs: Crs
    woods: float
    woods_height: float
    wooded_classes: Sequence[int]
    seed: int
    land_cover: Raster | Shapes
    legend: File | pd.DataFrame
    exaggeration: float


class Colors(Objects, total=False):
    colors: File
    snow_line: float
    dryness: float
    imagery: Raster | Sequence[Raster]
    blocks: float


class Surround(TypedDict, total=False):
    surround: File | xr.DataArray | HasInfo
    surround_offset: float
    adapter: str


class Site(Objects, Surround, total=False):
    above: float


class RealSun(TypedDict, total=False):
    timezone: Zone | None
    location: Place
    sun_diameter: float
    shadow_rays: int


class Steps(RealSun, total=False):
    step: str | dt.timedelta | np.timedelta64


class Map(Site, Part, total=False):
    chart: File
    max_slope: float


class Sums(Map, Steps, total=False):
    per: Literal["hour", "day", "month"] | None
    method: Literal["rays", "horizons"]


class Shadow(Map, Steps, total=False):
    sun: Numbers
    north: Literal["true", "grid"]
    start: Time
    end: Time


class SunHours(Sums, total=False):
    first_last: bool


class SkyView(Map, total=False):
    azimuths: int
    on_slope: bool


class Viewshed(Map, total=False):
    points: Points
    target_above: float
    range: float
    refraction: float


class Irradiation(Sums, total=False):
    weather: File | pd.DataFrame
    weather_stamps: Literal["start", "middle", "end"]
    weather_timezone: Zone
    linke: float | Numbers
    diffuse: Literal["perez", "isotropic"]
    albedo: float | File | xr.DataArray | HasInfo
    tilt: float
    facing: float
    crown_transmittance: float | Numbers
    components: bool
    beam_factor: bool
    min_distance: float


class Horizon(Site, total=False):
    points: Points
    min_distance: float
    azimuths: int
    north: Literal["true", "grid"]
    location: Place
    format: Literal["csv", "pvgis"]
    chart: File


class SunTimes(Site, RealSun, total=False):
    points: Points
    min_distance: float
    daily: bool


class Meshing(Colors, Part, total=False):
    format: Literal["glb", "obj", "ply", "stl", "quantized-mesh"]
    max_error: float
    max_vertices: int
    tile_size: int
    kit: File
    base: float
    low_poly: bool
    scale: float
    fit: float
    from_zero: bool
    y_up: bool
    texture_size: int


class Render(Colors, Part, Surround, Steps, total=False):
    format: Literal["png", "jpeg", "tiff", "exr"]
    layer: str | Sequence[str] | Mapping[str, File]
    stats: File
    scene: File
    unset: str | Sequence[str]
    save_scene: File
    bits: Literal[8, 16]

    relief: bool
    light: Literal["daylight", "studio"]
    bounces: int
    sky_light: float
    sun: Numbers
    time: Time
    north: Literal["true", "grid"]
    haze: float
    ground_albedo: float

    eye: Place
    look_at: Place
    bearing: float
    pitch: float
    distance: float
    fov: float
    focal_length: float
    view_distance: float
    top: bool
    orthographic: bool
    panorama: bool
    transparent: bool

    texture: float
    contours: float | str
    contour_color: str
    water_level: float
    ripples: float
    exposure: float
    fixed_exposure: bool
    background: str
    wall_color: str
    base: float

    draw: Shapes
    line_color: str
    line_width: float
    label_size: float
    font: File | Sequence[File]
    title: str | Sequence[str]
    credit: str | Sequence[str]
    scale_bar: bool
    north_arrow: bool
    compass: bool
    sun_path: bool
    clock: bool

    size: str | Sequence[int | None]
    samples: int | Literal["auto"]
    detail: float

    start: Time
    end: Time
    daylight: bool
    sun_to: Numbers
    turntable: bool
    eye_to: Place
    follow: Shapes
    frames: int
    fps: float
