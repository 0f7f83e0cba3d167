"""Reads where a DataArray lies, and places results as rioxarray expects. Neither needs rioxarray."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

# GDAL's geotransform: the X of the first pixel's outer corner, X for each column and row, and the same for Y.
Transform = tuple[float, float, float, float, float, float]

X_NAMES = {"x", "lon", "long", "longitude", "easting", "projection_x_coordinate"}
Y_NAMES = {"y", "lat", "latitude", "northing", "projection_y_coordinate"}
# A coordinate may be this share of a cell off an even spacing.
TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Axis:
    """A dimension of the DataArray that a terrain was made from. Results get its name and its coordinates."""

    name: Hashable
    coordinates: xr.Variable | None

    @property
    def scale(self) -> float:
        is_km = self.coordinates is not None and self.coordinates.attrs.get("units") in (
            "km",
            "kilometres",
            "kilometers",
        )
        return 1000.0 if is_km else 1.0

    def spacing(self) -> tuple[float, float] | None:
        """Returns the outer edge of the first cell, and the step to the next."""
        if self.coordinates is None or self.coordinates.size < 2:
            return None
        own = self.coordinates.values
        values = own.astype(np.float64) * self.scale
        step = (values[-1] - values[0]) / (len(values) - 1)
        rounding = 2 * np.spacing(np.abs(own).max()) * self.scale if own.dtype.kind == "f" else 0.0
        if (
            not np.abs(values - values[0] - step * np.arange(len(values))).max()
            <= TOLERANCE * abs(step) + rounding
        ):
            raise ValueError(f"the array's {self.name} is not evenly spaced: sort it or resample it first")
        return float(values[0] - step / 2), float(step)

    def own_coordinates(self, computed: NDArray[np.float64]) -> xr.Variable | None:
        """Returns its own coordinates in place of `computed`, since xarray aligns only equal ones."""
        if self.coordinates is None or (spacing := self.spacing()) is None:
            return None
        places = (computed - spacing[0]) / spacing[1] - 0.5
        indices = places.round().astype(np.int64)
        fits = np.abs(places - indices).max() < TOLERANCE and indices.min() >= 0
        return self.coordinates[indices] if fits and indices.max() < self.coordinates.size else None


Axes = tuple[Axis, Axis]
PLAIN_AXES: Axes = (Axis("y", None), Axis("x", None))


def axes_of(array: xr.DataArray) -> Axes:
    """Returns the axes of Y and of X. Where nothing says which is which, they are the last two dimensions."""

    def find(names: set[str]) -> Hashable | None:
        for dimension in array.dims:
            attrs = array[dimension].attrs
            if names & {
                str(text).lower() for text in (dimension, attrs.get("axis"), attrs.get("standard_name"))
            }:
                return dimension
        return None

    y, x = find(Y_NAMES), find(X_NAMES)
    if y is None or x is None:
        long = [dimension for dimension in array.dims if array.sizes[dimension] > 1]
        if len(long) < 2:
            raise ValueError(f"the array needs rows and columns, and its shape is {array.shape}")
        y, x = long[-2:]
    y_axis, x_axis = (Axis(name, array[name].variable if name in array.coords else None) for name in (y, x))
    return y_axis, x_axis


def transform_of(array: xr.DataArray, axes: Axes) -> Transform | None:
    y, x = (axis.spacing() for axis in axes)
    if y and x:
        return x[0], x[1], 0.0, y[0], 0.0, y[1]
    # rioxarray gives a rotated grid these coordinates. Unlike its GeoTransform, they follow a slice.
    if {"xc", "yc"} <= array.coords.keys() and min(array["xc"].shape) > 1:
        corners = (array[name].transpose(axes[0].name, axes[1].name).values[:2, :2] for name in ("xc", "yc"))
        rows = (
            (2 * first - (right + below) / 2, right - first, below - first)
            for (first, right), (below, _) in corners
        )
        return to_transform([number for row in rows for number in row])
    stated = _grid_mapping(array).get("GeoTransform")
    return to_transform(stated.split()) if stated else None


def to_transform(value: Any) -> Transform:
    """Converts rasterio's `Affine`, or six numbers in GDAL's order or in its own."""
    numbers = value.to_gdal() if hasattr(value, "to_gdal") else value
    if len(numbers) != 6:
        raise ValueError("a transform is an Affine, or the six numbers of a GDAL geotransform")
    a, b, c, d, e, f = map(float, numbers)
    # In GDAL's order, the second number is the width of a cell.
    if b == d == 0 and not hasattr(value, "to_gdal"):
        return c, a, b, f, d, e
    return a, b, c, d, e, f


def crs_of(array: xr.DataArray, axes: Axes) -> str | None:
    mapping = _grid_mapping(array)
    stated = mapping.get("crs_wkt") or mapping.get("spatial_ref") or array.attrs.get("crs")
    # rioxarray also understands a projection that is given by CF's parameters.
    stated = stated or getattr(getattr(array, "rio", None), "crs", None)
    if stated:
        return str(stated.to_wkt() if hasattr(stated, "to_wkt") else stated)
    return "EPSG:4326" if str(axes[0].name).lower() in ("lat", "latitude") else None


def _grid_mapping(array: xr.DataArray) -> dict[Any, Any]:
    names = (array.encoding.get("grid_mapping"), array.attrs.get("grid_mapping"), "spatial_ref", "crs")
    return next((array.coords[name].attrs for name in names if name in array.coords), {})


def placed(result: xr.DataArray, placement: dict[str, Any], axes: Axes) -> xr.DataArray:
    """Gives coordinates and a CRS to a result whose dimensions include `y` and `x`.

    `placement` has the CRS, and the affine transform from a column and a row to the X and Y of their sample.
    Its `first` is the result's first column and row.
    """
    first = placement["first"]
    (x_per_column, y_per_column), (x_per_row, y_per_row), (x, y) = placement["to_xy"]
    column, row = first[0] - 0.5, first[1] - 0.5
    corner_x, corner_y = (
        x + column * x_per_column + row * x_per_row,
        y + column * y_per_column + row * y_per_row,
    )
    transform = (corner_x, x_per_column, x_per_row, corner_y, y_per_column, y_per_row)
    crs = dict.fromkeys(("crs_wkt", "spatial_ref"), placement["wkt"]) if placement["wkt"] else {}
    coordinates: dict[Hashable, xr.Variable] = {
        "spatial_ref": xr.Variable((), 0, crs | {"GeoTransform": " ".join(map(str, transform))})
    }
    lines = (("y", y, y_per_row, first[1]), ("x", x, x_per_column, first[0]))
    for axis, (name, origin, step, start) in zip(axes, lines, strict=True):
        if x_per_row == 0 and y_per_column == 0:
            computed = origin + step * np.arange(start, start + result.sizes[name], dtype=np.float64)
            own = axis.own_coordinates(computed)
            values, attrs = (computed, {}) if own is None else (own.values, own.attrs)
            coordinates[axis.name] = xr.Variable(axis.name, values, placement[name] | attrs)
    names = {plain: axis.name for plain, axis in zip("yx", axes, strict=True) if axis.name != plain}
    result = result.rename(names).assign_coords(coordinates)
    result.encoding["grid_mapping"] = "spatial_ref"
    return result
