"""Turns shapes, tables and images into files, which the library reads and checks as it does any other."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import xarray as xr

from . import _native
from ._georeference import axes_of, crs_of, transform_of


@dataclass(frozen=True)
class InlineFile:
    """A file that travels with a call, to a worker too."""

    name: str
    contents: bytes
    # GDAL's .aux.xml, which places an image.
    sidecar: str | None = None

    def path(self) -> str:
        return str(Path(_folder_with(self).name, self.name))


@lru_cache(maxsize=64)
def _folder_with(file: InlineFile) -> "tempfile.TemporaryDirectory[str]":
    """The same contents keep their path, so that what the library made of them can be reused."""
    folder = tempfile.TemporaryDirectory(prefix="ridgelight-")
    Path(folder.name, file.name).write_bytes(file.contents)
    if file.sidecar:
        Path(folder.name, f"{file.name}.aux.xml").write_text(file.sidecar, encoding="utf-8")
    return folder


def is_shapes(value: object) -> bool:
    """Whether it is GeoJSON as a dict, has `__geo_interface__`, or is a list of those."""
    if isinstance(value, list | tuple):
        return len(value) > 0 and all(map(is_shapes, value))
    return (
        hasattr(type(value), "__geo_interface__") or _has_own_interface(value) or isinstance(value, Mapping)
    )


def _has_own_interface(value: object) -> bool:
    return "__geo_interface__" in getattr(value, "__dict__", ())


def file_of(keyword: str, value: Any) -> InlineFile | None:
    """Returns `None` for a value that is not the contents of a file."""
    if is_shapes(value):
        return InlineFile(f"{keyword}.geojson", json.dumps(_collection_of(value), default=_plain).encode())
    if keyword in ("imagery", "land_cover") and hasattr(value, "shape"):
        return _image_of(keyword, value)
    if keyword == "points" and isinstance(value, list | tuple | np.ndarray):
        rows = (place if isinstance(place, str) else ",".join(map(str, place)) for place in value)
        return InlineFile("points.csv", "\n".join(rows).encode())
    if isinstance(value, pd.DataFrame):
        is_timed = isinstance(value.index, pd.DatetimeIndex)
        label = "time" if is_timed else "name"
        has_labels = is_timed or (keyword == "points" and not isinstance(value.index, pd.RangeIndex))
        text = value.to_csv(index=has_labels and label not in value.columns, index_label=label)
        return InlineFile(f"{keyword}.csv", text.encode())
    return None


def _collection_of(shapes: Any) -> dict[str, Any]:
    features: list[Any] = []
    crs_members = []
    for shape in shapes if isinstance(shapes, list | tuple) else [shapes]:
        geojson: Any = getattr(shape, "__geo_interface__", shape)
        match geojson.get("type"):
            case "FeatureCollection":
                features.extend(geojson["features"])
            case "Feature":
                features.append(geojson)
            case _:
                features.append({"type": "Feature", "properties": {}, "geometry": geojson})
        # GeoPandas leaves its CRS out of the interface.
        crs: Any = getattr(shape, "crs", None)
        name = crs.to_string() if hasattr(crs, "to_string") else crs
        crs_members.append({"type": "name", "properties": {"name": name}} if name else geojson.get("crs"))
    if any(member != crs_members[0] for member in crs_members):
        raise ValueError("the shapes of one list must be in one CRS")
    return {"type": "FeatureCollection", "features": features} | (
        {"crs": crs_members[0]} if crs_members[0] else {}
    )


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _image_of(keyword: str, image: Any) -> InlineFile:
    """Encodes imagery or land cover as a PNG. A DataArray keeps its place, and a bare array is stretched."""
    sidecar, no_data = None, None
    if isinstance(image, xr.DataArray):
        axes, no_data = axes_of(image), image.attrs.get("_FillValue")
        if transform := transform_of(image, axes):
            srs, numbers = escape(crs_of(image, axes) or ""), ",".join(map(str, transform))
            sidecar = f"<PAMDataset><SRS>{srs}</SRS><GeoTransform>{numbers}</GeoTransform></PAMDataset>"
        image = image.transpose(axes[0].name, axes[1].name, ...).values
    values = np.ma.atleast_3d(np.ma.masked_invalid(image))
    if values.ndim != 3 or values.shape[2] > (4 if keyword == "imagery" else 1):
        raise ValueError(
            f"{keyword} is rows by columns, and imagery by up to 4 bands, but this is {values.shape}"
        )
    if no_data is not None:
        values = np.ma.masked_where(
            np.broadcast_to((values == no_data).all(2, keepdims=True), values.shape), values
        )
    is_share = keyword == "imagery" and values.dtype.kind == "f" and values.max() <= 1
    values = (values * 255.0 if is_share else values).round()
    if values.min() < 0 or values.max() > 65535:
        raise ValueError(f"the values of {keyword} must be from 0 to 65535")
    stored: Any = np.uint16 if values.max() > 255 else np.uint8
    samples, is_hidden = values.filled(0).astype(stored), np.ma.getmaskarray(values).any(2)
    if is_hidden.any():
        if samples.shape[2] % 2:
            samples = np.dstack([samples, np.full(is_hidden.shape, np.iinfo(stored).max, stored)])
        samples[is_hidden, -1] = 0
    rows, columns, channels = samples.shape
    return InlineFile(
        f"{keyword}.png", _native.encode_png(samples.tobytes(), columns, rows, channels), sidecar
    )
