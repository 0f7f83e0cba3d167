"""Turns shapes, tables and images into files, which the library reads and checks as it does any other."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._images import png_of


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


def is_shapes(value: Any) -> bool:
    """Whether it is GeoJSON as a dict, has `__geo_interface__`, or is a sequence of those."""
    if _is_one_shape(value):
        return True
    is_sequence = isinstance(value, list | tuple) or (
        getattr(value, "ndim", 0) == 1 and str(value.dtype) in ("object", "geometry")
    )
    return is_sequence and len(value) > 0 and all(map(_is_one_shape, value))


def _is_one_shape(value: object) -> bool:
    # Asking the value itself would compute the interface, which for a large frame is slow.
    has_interface = hasattr(type(value), "__geo_interface__") or "__geo_interface__" in getattr(
        value, "__dict__", ()
    )
    return has_interface or (isinstance(value, Mapping) and "type" in value)


def file_of(keyword: str, value: Any) -> InlineFile | None:
    """Returns `None` for a value that is not the contents of a file."""
    if isinstance(value, pd.Series) and _is_one_shape(value.get("geometry")):
        properties = value.drop("geometry").to_dict()
        value = {"type": "Feature", "properties": properties, "geometry": value["geometry"].__geo_interface__}
    if is_shapes(value):
        text = json.dumps(_collection_of(value), default=_plain)
        # JSON has no NaN and no infinity, and Python writes them all the same.
        if "NaN" in text or "Infinity" in text:
            text = json.dumps(json.loads(text, parse_constant=lambda _: None))
        return InlineFile(f"{keyword}.geojson", text.encode())
    if keyword in ("imagery", "land_cover") and hasattr(value, "shape"):
        return InlineFile(f"{keyword}.png", *png_of(keyword, value))
    if keyword == "points" and isinstance(value, list | tuple | np.ndarray):
        rows = (
            place if isinstance(place, str) else ",".join(str(float(at)) for at in place) for place in value
        )
        return InlineFile("points.csv", "\n".join(rows).encode())
    if keyword == "legend" and isinstance(value, Mapping):
        value = pd.DataFrame(value.items(), columns=["class", "color"])
    if isinstance(value, pd.DataFrame) or (keyword == "weather" and isinstance(value, pd.Series)):
        return InlineFile(f"{keyword}.csv", _csv_of(keyword, pd.DataFrame(value)).encode())
    return None


def _csv_of(keyword: str, frame: pd.DataFrame) -> str:
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.to_timestamp()
    # Any column of names counts before `fid`, so the index names only the points that have no other name.
    label = "time" if isinstance(frame.index, pd.DatetimeIndex) else "fid" if keyword == "points" else None
    return frame.to_csv(index=label is not None and label not in frame.columns, index_label=label)


def _collection_of(shapes: Any) -> dict[str, Any]:
    features: list[Any] = []
    crs_members = []
    for shape in [shapes] if _is_one_shape(shapes) else shapes:
        geojson: Any = getattr(shape, "__geo_interface__", shape)
        match geojson.get("type"):
            case "FeatureCollection":
                features.extend(geojson["features"])
            case "Feature":
                features.append(geojson)
            case _:
                features.append({"type": "Feature", "properties": {}, "geometry": geojson})
        # GeoPandas leaves its CRS out of the interface.
        crs: Any = getattr(shape, "crs", None) or getattr(shapes, "crs", None)
        name = crs.to_string() if hasattr(crs, "to_string") else crs
        crs_members.append({"type": "name", "properties": {"name": name}} if name else geojson.get("crs"))
    if any(member != crs_members[0] for member in crs_members):
        raise ValueError("the shapes of one list must be in one CRS")
    return {"type": "FeatureCollection", "features": features} | (
        {"crs": crs_members[0]} if crs_members[0] else {}
    )


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
