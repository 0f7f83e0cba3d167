"""Describes an array of heights to the library, which imports it as it would a file."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._georeference import PLAIN_AXES, Axes, Transform, axes_of, crs_of, to_transform, transform_of

# A Dask array's chunks are computed together up to this size.
BATCH_BYTES = 128 << 20

ReadWindow = Callable[[slice, slice], Any]


@dataclass(frozen=True)
class HeightArray:
    """The library reads these fields, and calls `read`."""

    columns: int
    rows: int
    sample_type: str
    read_window: ReadWindow
    axes: Axes = PLAIN_AXES
    transform: Transform | None = None
    crs: str | None = None
    no_data: float | None = None
    scale: tuple[float, float] = (1.0, 0.0)
    unit: str = ""

    def read(self, column: int, row: int, columns: int, rows: int) -> NDArray[np.float32]:
        return _to_float32(self.read_window(slice(row, row + rows), slice(column, column + columns))).ravel()


def describe(source: Any, transform: Any, variable: str | None, band: int | None) -> HeightArray:
    """`transform` places the array, in place of any coordinates. `band` counts from 1."""
    given = None if transform is None else to_transform(transform)
    if isinstance(source, xr.Dataset):
        bounds = {axis.attrs.get("bounds") for axis in source.coords.values()}
        grids = [name for name, grid in source.data_vars.items() if grid.ndim >= 2 and name not in bounds]
        if variable not in grids and (variable or len(grids) != 1):
            raise ValueError(f"the Dataset's grids are {grids}: name one with variable")
        source = source.set_coords([name for name in source.data_vars if source[name].ndim == 0])[
            variable or grids[0]
        ]
    elif variable:
        raise ValueError("variable is for a Dataset or a NetCDF file, and this is an array")
    if not isinstance(source, xr.DataArray):
        array = source if hasattr(source, "dtype") and hasattr(source, "shape") else np.asarray(source)
        if band is not None:
            array = (
                array[_band_index(band, array.shape[0])]
                if len(array.shape) == 3
                else array[None][_band_index(band, 1)]
            )
        while len(array.shape) > 2 and 1 in (array.shape[0], array.shape[-1]):
            array = array[0] if array.shape[0] == 1 else array[..., 0]
        return HeightArray(*_contents_of(array), transform=given)

    axes = axes_of(source)
    names, attrs = [axis.name for axis in axes], source.attrs
    others = [name for name in source.dims if name not in names]
    indices, long = dict.fromkeys(others, 0), [name for name in others if source.sizes[name] != 1]
    if len(long) > (band is not None):
        raise ValueError(f"the array has {source.sizes[long[0]]} grids along {long[0]}: select one")
    if band is not None:
        indices |= dict.fromkeys(long, _band_index(band, source.sizes[long[0]] if long else 1))
    grid = source.variable.isel(indices).transpose(*names)
    no_data = next(
        (
            attrs[key]
            for key in ("_FillValue", "missing_value", "nodata", "nodatavals")
            if attrs.get(key) is not None
        ),
        None,
    )
    return HeightArray(
        # A Variable that is not Dask's may still be lazy, and then reads only the part that is indexed.
        *_contents_of(grid if grid.chunks is None else grid.data),
        axes=axes,
        transform=given or transform_of(source, axes),
        crs=crs_of(source, axes),
        no_data=None if no_data is None else float(np.ravel(no_data)[0]),
        scale=(float(attrs.get("scale_factor", 1)), float(attrs.get("add_offset", 0))),
        unit=str(attrs.get("units", "")),
    )


def _band_index(band: int, count: int) -> int:
    if not 1 <= band <= count:
        raise ValueError(f"the array has no band {band}, only {count}")
    return band - 1


def _contents_of(array: Any) -> tuple[int, int, str, ReadWindow]:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"heights are numbers, and this array holds {array.dtype}")
    if len(array.shape) != 2:
        raise ValueError(f"heights have rows and columns, and this array's shape is {array.shape}")
    sample_type = f"{array.dtype.kind.replace('b', 'u')}{min(8 * array.dtype.itemsize, 64)}"
    read = StagedChunks(array).read if hasattr(array, "dask") else lambda rows, columns: array[rows, columns]
    return array.shape[1], array.shape[0], sample_type, read


def _to_float32(values: Any) -> NDArray[np.float32]:
    """Masked values become NaN."""
    # Some markers of no data are too large for 32 bits.
    with np.errstate(over="ignore"):
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(np.float32), np.nan)
        return np.ascontiguousarray(values, dtype=np.float32)


class StagedChunks:
    """Computes each chunk of a Dask array once, when it is first read, and keeps it in a temporary file."""

    def __init__(self, array: Any) -> None:
        self._array = array
        self._edges = [np.cumsum([0, *sizes]) for sizes in array.chunks]
        self._is_staged = np.zeros(array.numblocks, bool)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        self._file.truncate(4 * math.prod(array.shape))

    def __del__(self) -> None:
        self._file.close()

    def read(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        touched = (
            range(np.searchsorted(edges, part.start, "right") - 1, np.searchsorted(edges, part.stop))
            for edges, part in zip(self._edges, (rows, columns), strict=True)
        )
        chunk_rows, chunk_columns = touched
        for row in chunk_rows:
            for column in chunk_columns:
                if not self._is_staged[row, column]:
                    self._stage_from(row, column)
        return np.array(self._mapped()[rows, columns])

    def _stage_from(self, row: int, column: int) -> None:
        """Computes a chunk, and with it some that follow in its row, so that Dask can work in parallel."""
        count = max(1, BATCH_BYTES // (math.prod(self._array.chunksize) * self._array.dtype.itemsize))
        following = self._is_staged[row, column : column + count]
        end = column + (int(following.argmax()) if following.any() else len(following))
        values = _to_float32(self._array.blocks[row, column:end].compute())
        top, left = self._edges[0][row], self._edges[1][column]
        self._mapped()[top : top + values.shape[0], left : left + values.shape[1]] = values
        self._is_staged[row, column:end] = True

    def _mapped(self) -> NDArray[np.float32]:
        """Maps the file for one use, so that its pages do not pile up in this process."""
        return np.memmap(self._file, np.float32, "r+", shape=self._array.shape)
