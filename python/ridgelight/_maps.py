"""Makes a DataArray of a map that the library has planned."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _calls, _native
from ._arguments import Arguments
from ._georeference import Axes, placed
from ._handle import Handle
from ._lazy import lazy_array
from ._times import times_of

Chunks = int | str | Sequence[int | tuple[int, ...]] | Mapping[Any, int | tuple[int, ...]]

# The library computes a whole map in squares of this side, so such chunks cost no more.
BEST_CHUNK_SIDE = 1024
LARGEST_AUTO_CHUNK_BYTES = 256 << 20
ARRAY_PYRAMID = re.compile(r"array(-[0-9a-f]{16}){2}\.pyramid")


def data_array(
    planned: _native.Map, call: tuple[Handle, str, Arguments], axes: Axes, chunks: Chunks | None
) -> xr.DataArray:
    about = json.loads(planned.description)
    (*first, columns, rows), quantities, intervals_s = (
        about["window"],
        about["quantities"],
        about["intervals_s"],
    )
    outer = {"time": len(intervals_s)} if about["has_time_axis"] else {}
    outer |= {"band": len(quantities)} if len(quantities) > 1 else {}
    shape = (*outer.values(), rows, columns)
    if chunks is None:
        values = _values(first, False, planned, [range(size) for size in shape])
    else:
        sides = _sides(chunks, axes, math.prod(outer.values()))
        values = lazy_array(call, partial(_values, first, True), shape, (*outer.values(), *sides), np.float32)

    # Zarr has no settled type for text of a fixed width.
    names = np.array([quantity["name"] for quantity in quantities], object)
    coordinates = _times(about) | ({"band": xr.Variable("band", names)} if "band" in outer else {})
    attrs = {key: ARRAY_PYRAMID.sub("an array", text) for key, text in about["parameters"].items()}
    attrs["units"] = quantities[0]["units"]
    if "band" not in outer:
        attrs["long_name"] = quantities[0]["description"]
    result = xr.DataArray(values, coordinates, (*outer, "y", "x"), call[1].replace("-", "_"), attrs)
    result = placed(result, about["placement"], axes)
    result.encoding["_FillValue"] = np.float32("nan")
    return result


def _times(about: dict[str, Any]) -> dict[str, xr.Variable]:
    """Returns the coordinates of a map's periods. xarray's times have no zone, so an attribute gives it."""
    if not about["intervals_s"]:
        return {}
    starts, ends = (times_of(times) for times in zip(*about["intervals_s"], strict=True))
    axes = {"time": (starts, "UTC"), "end_time": (ends, "UTC")}
    if zone := about["parameters"].get("timezone"):
        axes["local_time"] = (starts.tz_localize("UTC").tz_convert(zone).tz_localize(None), zone)
    index = slice(None) if about["has_time_axis"] else 0
    return {
        name: xr.Variable("time", times.to_numpy(), {"timezone": zone})[index]
        for name, (times, zone) in axes.items()
    }


def _values(
    first: Sequence[int], is_quiet: bool, planned: _native.Map, ranges: Sequence[range]
) -> NDArray[np.float32]:
    """Computes the rows and columns that are the last two `ranges`. They count from the `first` sample."""
    rows, columns = ranges[-2:]
    window = (first[0] + columns.start, first[1] + rows.start, len(columns), len(rows))
    values = _calls.run(lambda call: planned.values(call, window), is_quiet=is_quiet)
    return values.reshape([len(indices) for indices in ranges])


def _sides(chunks: Chunks, axes: Axes, band_count: int) -> tuple[Any, Any]:
    """Returns the rows and the columns of a chunk."""
    best = BEST_CHUNK_SIDE
    while 4 * band_count * best**2 > LARGEST_AUTO_CHUNK_BYTES and best > 128:
        best //= 2
    names = [str(axis.name) for axis in axes]
    sides: Any = chunks
    if isinstance(chunks, Mapping):
        if others := set(chunks) - set(names):
            raise ValueError(
                f"a map is divided along {names[0]} and {names[1]}, and not along {others.pop()}"
            )
        sides = [chunks.get(name, "auto") for name in names]
    elif not isinstance(chunks, tuple | list):
        sides = [chunks, chunks]
    sides = [best if side is True or side == "auto" else side for side in sides]
    # A side may also list each chunk's size, as another array's `chunks` do.
    sizes = [size for side in sides for size in (side if isinstance(side, tuple) else [side])]
    if len(sides) != 2 or not all(
        isinstance(size, int | np.integer) and (size > 0 or size == -1) for size in sizes
    ):
        raise ValueError(
            f"chunks is 'auto', a number of samples, or one each for rows and columns, not {chunks!r}"
        )
    return sides[0], sides[1]
