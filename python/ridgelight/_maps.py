"""Makes a DataArray of a map that the library has planned."""

import json
import math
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

Chunks = int | tuple[int, int] | Mapping[str, int] | str

# The library computes a whole map in squares of this side, so such chunks cost no more.
BEST_CHUNK_SIDE = 1024
LARGEST_AUTO_CHUNK_BYTES = 256 << 20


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

    coordinates: dict[str, Any] = (
        {"band": [quantity["name"] for quantity in quantities]} if "band" in outer else {}
    )
    if intervals_s:
        starts, ends = (times_of(times) for times in zip(*intervals_s, strict=True))
        local = (
            starts.tz_localize("UTC").tz_convert(about["parameters"].get("timezone", "UTC")).tz_localize(None)
        )
        for name, times in {"time": starts, "end_time": ends, "local_time": local}.items():
            coordinates[name] = ("time", times.to_numpy()) if "time" in outer else times.to_numpy()[0]
    attrs = about["parameters"] | {"units": quantities[0]["units"]}
    if "band" not in outer:
        attrs["long_name"] = quantities[0]["description"]
    result = xr.DataArray(values, coordinates, (*outer, "y", "x"), call[1].replace("-", "_"), attrs)
    result = placed(result, about["placement"], first, axes)
    result.encoding["_FillValue"] = np.float32("nan")
    return result


def _values(
    first: Sequence[int], is_quiet: bool, planned: _native.Map, ranges: Sequence[range]
) -> NDArray[np.float32]:
    """Computes the rows and columns that are the last two `ranges`. They count from the `first` sample."""
    rows, columns = ranges[-2:]
    window = (first[0] + columns.start, first[1] + rows.start, len(columns), len(rows))
    values = _calls.run(lambda call: planned.values(call, window), is_quiet=is_quiet)
    return values.reshape([len(indices) for indices in ranges])


def _sides(chunks: Chunks, axes: Axes, band_count: int) -> tuple[int, int]:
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
    if len(sides) != 2 or not all(
        isinstance(side, int | np.integer) and (side > 0 or side == -1) for side in sides
    ):
        raise ValueError(
            f"chunks is 'auto', a number of samples, or one each for rows and columns, not {chunks!r}"
        )
    return sides[0], sides[1]
