"""Tells one place from many, and gathers many for a query."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._inline_files import is_shapes


def is_one_place(value: Any) -> bool:
    """Whether it is text or an X and a Y, and not a list, a table, a file's path or shapes."""
    if is_shapes(value) or isinstance(value, pd.DataFrame):
        return False
    return isinstance(value, str) or (np.iterable(value) and all(map(_is_number, value)))


def _is_number(value: Any) -> bool:
    return np.ndim(value) == 0 and np.asarray(value).dtype.kind in "iuf"


def positions_of(places: Any) -> tuple[NDArray[np.float64] | list[str], tuple[int, ...]]:
    """Returns rows of X and Y or a list of texts, and the shape of one value for each."""
    if hasattr(type(places), "__geo_interface__"):
        places = getattr(places, "geometry", places)
        if getattr(places, "crs", None) is not None:
            lon_lat = places.to_crs(4326)
            return [_text_of(x, y) for x, y in zip(lon_lat.x, lon_lat.y, strict=True)], (len(places),)
        places = np.stack([places.x, places.y], axis=-1)
    array = np.asarray(places)
    if array.dtype.kind in "UTO" and all(isinstance(place, str) for place in array.flat):
        return array.ravel().tolist(), array.shape
    if array.dtype.kind not in "iuf" or array.shape[-1:] != (2,):
        raise ValueError("places are texts such as '45.976N,7.658E', or pairs of X and Y")
    return np.ascontiguousarray(array, np.float64).reshape(-1, 2), array.shape[:-1]


def _text_of(lon: float, lat: float) -> str:
    return f"{abs(lat):.9f}{'NS'[lat < 0]},{abs(lon):.9f}{'EW'[lon < 0]}"
