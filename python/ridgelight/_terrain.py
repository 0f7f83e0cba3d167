"""`Terrain`, whose methods are the commands, and the functions that open one."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack, overload

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from . import _calls, _frames, _maps, _native, _tables
from . import _keywords as kw
from ._arguments import READING_COMMAND, Arguments, flags_for, keywords_of, path_text
from ._georeference import PLAIN_AXES, Axes
from ._handle import Handle, Reference, shared
from ._maps import Chunks
from ._mesh import Mesh
from ._picture import Picture
from ._places import is_one_place, positions_of
from ._sources import open_source

COMMANDS = (
    "render",
    "shadow",
    "sun-hours",
    "sky-view",
    "irradiation",
    "viewshed",
    "horizon",
    "sun-times",
    "mesh",
)

Source = kw.File | Iterable[kw.File] | xr.DataArray | xr.Dataset | ArrayLike


class Terrain:
    """A height field from `ridgelight.open`. It pickles as a reference to its pyramid, never as its heights.

    Each method is a command, and its keywords are the command's flags. With `output`, it writes that file
    as the command does, and returns its path. A map is a DataArray, which `chunks` makes lazy. With `zones`,
    it is a DataFrame.
    """

    __module__ = "ridgelight"

    def __init__(self, terrain: Handle | Reference, axes: Axes = PLAIN_AXES) -> None:
        self._terrain, self._axes = terrain, axes

    @property
    def info(self) -> dict[str, Any]:
        """The terrain's size, heights, CRS and notices, as `ridgelight info --json` gives them.

        >>> terrain.info["crs"]
        'EPSG:4326'
        """
        if (info := self._handle().info) is None:
            raise ValueError(
                "it covers the world, so open it with a place or a crop, as in earth:45.976N,7.658E"
            )
        return dict(info)

    @overload
    def height(self, at: str | tuple[float, float]) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def height(self, at: kw.Place | Sequence[kw.Place] | ArrayLike) -> NDArray[np.float64]: ...
    def height(self, at: Any) -> Any:
        """Returns the ground's height in metres at one place or many, and NaN where there is none.

        A place is text, or X and Y in the terrain's CRS. An array has those along its last dimension.

        >>> terrain.height([(-84.2, 36.6), (-84.3, 36.6)]).shape
        (2,)
        """
        handle, (positions, shape) = self._handle(), positions_of(at)
        heights_m = _calls.run(lambda call: call.heights(handle.native, positions))
        return heights_m.reshape(shape)[()]

    @overload
    def render(self, **keywords: Unpack[kw.Render]) -> Picture: ...
    @overload
    def render(self, *, output: kw.File, **keywords: Unpack[kw.Render]) -> Path: ...
    def render(self, **keywords: Any) -> Any:
        """Renders a picture. With `output`, it also makes films.

        >>> terrain.render(sun=(255, 8), size=(320, 180), colors="atlas")
        <ridgelight.Picture of 320 x 180>
        """
        answer, _ = self._run("render", keywords)
        if not isinstance(answer, _native.Frames):
            return answer
        if len(answer.times_s) > 1:
            raise ValueError(
                "these keywords make a time-lapse: give an output such as 'day.gif', or call time_lapse"
            )
        return _frames.first_picture(answer, self._axes)

    def time_lapse(self, *, chunks: int | str | None = None, **keywords: Unpack[kw.Render]) -> xr.DataArray:
        """Renders frames, with the dimensions frame, band, y and x. `chunks` is the frames of each Dask task.

        >>> terrain.time_lapse(sun=(90, 10), sun_to=(270, 10), frames=3, size=(64, 36)).shape
        (3, 3, 36, 64)
        """
        if refused := {"output", "layer"} & keywords.keys():
            raise TypeError(f"time_lapse takes no {refused.pop()}: render writes a time-lapse's files")
        return _frames.data_array(
            *self._run("render", dict(keywords), is_lazy=chunks is not None), self._axes, chunks
        )

    @overload
    def shadow(
        self, time: kw.Time | None = None, *, chunks: Chunks | None = None, **keywords: Unpack[kw.Shadow]
    ) -> xr.DataArray: ...
    @overload
    def shadow(
        self, time: kw.Time | None = None, *, zones: kw.Shapes, **keywords: Unpack[kw.Shadow]
    ) -> pd.DataFrame: ...
    @overload
    def shadow(
        self,
        time: kw.Time | None = None,
        *,
        output: kw.File,
        zones: kw.Shapes | None = None,
        **keywords: Unpack[kw.Shadow],
    ) -> Path: ...
    def shadow(self, time: kw.Time | None = None, **keywords: Any) -> Any:
        """Maps the visible share of the sun's disc: at a `time`, for a `sun`, or from `start` to `end`.

        >>> float(terrain.shadow(sun=(255, 6)).max())
        1.0
        """
        return self._measure("shadow", keywords, time=time)

    @overload
    def sun_hours(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        chunks: Chunks | None = None,
        **keywords: Unpack[kw.SunHours],
    ) -> xr.DataArray: ...
    @overload
    def sun_hours(
        self, start: kw.Time, end: kw.Time | None = None, *, zones: kw.Shapes, **keywords: Unpack[kw.SunHours]
    ) -> pd.DataFrame: ...
    @overload
    def sun_hours(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        output: kw.File,
        zones: kw.Shapes | None = None,
        **keywords: Unpack[kw.SunHours],
    ) -> Path: ...
    def sun_hours(self, start: kw.Time, end: kw.Time | None = None, **keywords: Any) -> Any:
        """Maps the hours of direct sun. A date as `end` is included, and a date alone is that day.

        >>> terrain.sun_hours("2026-12-20", "2026-12-21", per="day", window=(0, 0, 64, 32)).shape
        (2, 32, 64)
        """
        return self._measure("sun-hours", keywords, start=start, end=end)

    @overload
    def sky_view(self, *, chunks: Chunks | None = None, **keywords: Unpack[kw.SkyView]) -> xr.DataArray: ...
    @overload
    def sky_view(self, *, zones: kw.Shapes, **keywords: Unpack[kw.SkyView]) -> pd.DataFrame: ...
    @overload
    def sky_view(
        self, *, output: kw.File, zones: kw.Shapes | None = None, **keywords: Unpack[kw.SkyView]
    ) -> Path: ...
    def sky_view(self, **keywords: Any) -> Any:
        """Maps the sky view factor, from 0 to 1.

        >>> terrain.sky_view(azimuths=16, window=(0, 0, 64, 32)).attrs["units"]
        '1'
        """
        return self._measure("sky-view", keywords)

    @overload
    def irradiation(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        chunks: Chunks | None = None,
        **keywords: Unpack[kw.Irradiation],
    ) -> xr.DataArray: ...
    @overload
    def irradiation(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        zones: kw.Shapes,
        **keywords: Unpack[kw.Irradiation],
    ) -> pd.DataFrame: ...
    @overload
    def irradiation(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        at: kw.Place | kw.Points,
        **keywords: Unpack[kw.Irradiation],
    ) -> pd.DataFrame: ...
    @overload
    def irradiation(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        points: kw.Points,
        **keywords: Unpack[kw.Irradiation],
    ) -> pd.DataFrame: ...
    @overload
    def irradiation(
        self,
        start: kw.Time,
        end: kw.Time | None = None,
        *,
        output: kw.File,
        zones: kw.Shapes | None = None,
        at: kw.Place | None = None,
        points: kw.Points | None = None,
        **keywords: Unpack[kw.Irradiation],
    ) -> Path: ...
    def irradiation(self, start: kw.Time, end: kw.Time | None = None, **keywords: Any) -> Any:
        """Maps solar energy in kWh/m². For `at` or `points`, it gives irradiance in W/m² under pvlib's names.

        >>> terrain.irradiation("2026-06-21", components=True, window=(0, 0, 8, 8)).band.values.tolist()
        ['global', 'beam', 'diffuse', 'reflected']
        >>> len(terrain.irradiation("2026-06-21", at="36.6N,84.2W", tilt=30, facing=180)["poa_global"])
        24
        """
        return self._measure("irradiation", keywords, start=start, end=end)

    @overload
    def viewshed(
        self,
        at: kw.Place | kw.Points | None = None,
        *,
        chunks: Chunks | None = None,
        **keywords: Unpack[kw.Viewshed],
    ) -> xr.DataArray: ...
    @overload
    def viewshed(
        self, at: kw.Place | kw.Points | None = None, *, zones: kw.Shapes, **keywords: Unpack[kw.Viewshed]
    ) -> pd.DataFrame: ...
    @overload
    def viewshed(
        self,
        at: kw.Place | kw.Points | None = None,
        *,
        output: kw.File,
        zones: kw.Shapes | None = None,
        **keywords: Unpack[kw.Viewshed],
    ) -> Path: ...
    def viewshed(self, at: kw.Place | kw.Points | None = None, **keywords: Any) -> Any:
        """Maps how many eyes see each sample.

        >>> float(terrain.viewshed("36.6N,84.2W", above=30).max())
        1.0
        """
        return self._measure("viewshed", keywords, at=at)

    @overload
    def horizon(
        self, at: kw.Place | kw.Points | None = None, **keywords: Unpack[kw.Horizon]
    ) -> pd.DataFrame: ...
    @overload
    def horizon(
        self, at: kw.Place | kw.Points | None = None, *, output: kw.File, **keywords: Unpack[kw.Horizon]
    ) -> Path: ...
    def horizon(self, at: kw.Place | kw.Points | None = None, **keywords: Any) -> Any:
        """Gives the horizon all round one place or many, in degrees, with its distance in metres.

        >>> terrain.horizon("36.6N,84.2W", above=2).columns.tolist()
        ['azimuth', 'elevation', 'distance']
        """
        return self._measure("horizon", keywords, at=at)

    @overload
    def sun_times(
        self,
        at: kw.Place | kw.Points | None = None,
        start: kw.Time | None = None,
        end: kw.Time | None = None,
        **keywords: Unpack[kw.SunTimes],
    ) -> pd.DataFrame: ...
    @overload
    def sun_times(
        self,
        at: kw.Place | kw.Points | None = None,
        start: kw.Time | None = None,
        end: kw.Time | None = None,
        *,
        output: kw.File,
        **keywords: Unpack[kw.SunTimes],
    ) -> Path: ...
    def sun_times(
        self,
        at: kw.Place | kw.Points | None = None,
        start: kw.Time | None = None,
        end: kw.Time | None = None,
        **keywords: Any,
    ) -> Any:
        """Tells when the sun reaches one place or many, with a row for each spell of sun.

        >>> len(terrain.sun_times("36.6N,84.2W", "2026-12-01", "2026-12-31", daily=True))
        31
        """
        return self._measure("sun-times", keywords, at=at, start=start, end=end)

    @overload
    def mesh(self, **keywords: Unpack[kw.Meshing]) -> Mesh: ...
    @overload
    def mesh(self, *, output: kw.File, **keywords: Unpack[kw.Meshing]) -> Path: ...
    def mesh(self, **keywords: Any) -> Any:
        """Makes a light mesh with a guaranteed error. With `output`, it also makes tiles.

        >>> len(terrain.mesh(max_vertices=500).positions)
        500
        """
        answer, _ = self._run("mesh", keywords)
        return Mesh(answer) if isinstance(answer, _native.Mesh) else answer

    def __reduce__(self) -> tuple[type["Terrain"], tuple[Reference, Axes]]:
        return Terrain, (self._reference(), self._axes)

    def __repr__(self) -> str:
        info = self._terrain.info if isinstance(self._terrain, Handle) else None
        if not info or info["endless"]:
            return "<ridgelight.Terrain>"
        return f"<ridgelight.Terrain of {info['width']} x {info['height']} samples, CRS {info['crs']}>"

    def _handle(self) -> Handle:
        return self._terrain if isinstance(self._terrain, Handle) else self._terrain.open()

    def _reference(self) -> Reference:
        return shared(self._terrain) if isinstance(self._terrain, Handle) else self._terrain

    def _measure(self, command: str, keywords: dict[str, Any], **positional: Any) -> Any:
        keywords = {name: value for name, value in (keywords | positional).items() if value is not None}
        if "at" in keywords and "points" not in keywords and not is_one_place(keywords["at"]):
            keywords["points"] = keywords.pop("at")
        chunks, tabular = keywords.pop("chunks", None), () if command == "viewshed" else ("at", "points")
        if chunks is not None and (others := keywords.keys() & {"zones", "output", *tabular}):
            raise ValueError(f"chunks makes a lazy map, so it cannot go with {others.pop()}")
        answer, call = self._run(command, keywords, is_lazy=chunks is not None)
        if isinstance(answer, _native.Map):
            return _maps.data_array(answer, call, self._axes, chunks)
        return _tables.data_frame(answer, keywords) if isinstance(answer, _native.Table) else answer

    def _run(
        self, command: str, keywords: dict[str, Any], *, is_lazy: bool = False
    ) -> tuple[Any, tuple[Handle, str, Arguments]]:
        """Returns the command's answer or the path of its output, and the call that gave it."""
        rasters = {
            name: raster
            for name in ("surround", "albedo")
            if (raster := _as_terrain(name, keywords.get(name)))
        }
        inputs = {
            name: raster._reference().arguments.inputs[0] if is_lazy else raster._handle().input
            for name, raster in rasters.items()
        }
        handle, flags = self._handle(), Arguments(flags=flags_for(command, keywords | inputs))
        handles = [handle, *(raster._handle() for raster in rasters.values())]
        if flags.has("save-scene") and (flags.inline_files() or any(one.is_temporary for one in handles)):
            raise ValueError(
                "a scene can only name files: save shapes and images, and give an array to ridgelight.build"
            )
        answer, output = handle.run(command, flags), keywords.get("output")
        return answer if output is None else Path(path_text(output)), (handle, command, flags)


def _as_terrain(keyword: str, value: object) -> Terrain | None:
    """The library reads a surround and a raster of albedo as terrains."""
    if isinstance(value, xr.DataArray) and value.ndim >= 2:
        return open(value.assign_attrs(units="") if keyword == "albedo" else value)
    return value if isinstance(value, Terrain) else None


def open(
    source: Source,
    cell_size: kw.Number | None = None,
    *,
    transform: Any = None,
    **keywords: Unpack[kw.Reading],
) -> Terrain:
    """Opens what the command takes, such as files, a URL or `earth`, or else a DataArray or a 2D array.

    An array's first row is its northern one, unless its coordinates or a `transform` say otherwise. That is
    rasterio's `Affine`, or a GDAL geotransform. NaN and masked values are no data.

    >>> ridgelight.open(np.zeros((40, 60)), cell_size=30)
    <ridgelight.Terrain of 60 x 40 samples, CRS None>
    """
    return Terrain(*open_source(source, None, transform, {"cell_size": cell_size, **keywords}))


def build(
    source: Source,
    output: kw.File,
    cell_size: kw.Number | None = None,
    *,
    transform: Any = None,
    **keywords: Unpack[kw.Reading],
) -> Terrain:
    """As `open`, but keeps the pyramid at `output` and not in the cache, such as on a cluster's shared disk.

    >>> ridgelight.build(np.zeros((40, 60)), "flat.pyramid", cell_size=30).info["width"]
    60
    """
    return Terrain(*open_source(source, path_text(output), transform, {"cell_size": cell_size, **keywords}))


def _list_keywords(function: Callable[..., Any], command: str) -> None:
    """Adds the command's own help for its flags to a docstring."""
    lines = (
        textwrap.fill(f"{keyword}: {flag.help}", 110, initial_indent="    ", subsequent_indent="        ")
        for keyword, flag in keywords_of(command).items()
    )
    function.__doc__ = inspect.cleandoc(function.__doc__ or "") + "\n\nKeywords:\n" + "\n".join(lines)


for _command in COMMANDS:
    _list_keywords(getattr(Terrain, _command.replace("-", "_")), _command)
_list_keywords(open, READING_COMMAND)
