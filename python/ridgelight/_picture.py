"""A rendered picture."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike, NDArray

from . import _calls, _native
from ._arguments import path_text
from ._georeference import Axes, placed

BAND_NAMES = ("red", "green", "blue", "alpha")


class Picture:
    """A picture from `Terrain.render`. It shows itself in Jupyter, and `np.asarray` gives its pixels.

    >>> picture = terrain.render(size=(64, 36), layer=["depth"])
    >>> np.asarray(picture).shape, picture.layers["depth"].shape
    ((36, 64, 3), (36, 64))
    """

    __module__ = "ridgelight"

    pixels: NDArray[Any]
    """Rows by columns by RGB or RGBA, or rows by columns for a grey relief. They are read-only."""
    layers: dict[str, NDArray[np.float32]]
    """The layers that `layer` asked for, by name."""

    def __init__(self, native: _native.Picture, axes: Axes) -> None:
        self.pixels, self.layers = native.pixels, native.layers
        self._placement: dict[str, Any] | None = json.loads(native.placement or "null")
        self._axes = axes
        # A picture that has been pickled keeps only its PNG.
        self._source: _native.Picture | bytes = native

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes a .png, .jpg, .tif or .exr. A map keeps its place, as a GeoTIFF or by a world file.

        >>> terrain.render(top=True, size=(64, None)).save("map.tif").name
        'map.tif'
        """
        source, target = self._source, Path(path_text(path))
        if isinstance(source, _native.Picture):
            _calls.run(lambda call: source.save(call, str(target)))
        elif target.suffix.lower() == ".png" and self._placement is None:
            target.write_bytes(source)
        else:
            raise ValueError(
                "after pickling, only a view can be saved, as a .png: use to_xarray(), or render with output"
            )
        return target

    def to_xarray(self) -> xr.DataArray:
        """Returns the pixels with the dimensions band, y and x. A map has coordinates and a CRS.

        >>> terrain.render(top=True, size=(64, None)).to_xarray().band.values.tolist()
        ['red', 'green', 'blue']
        """
        return labelled(self, self.pixels, ())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)

    def _repr_png_(self) -> bytes:
        source = self._source
        return source if isinstance(source, bytes) else _calls.run(source.to_png)

    def __repr__(self) -> str:
        return f"<ridgelight.Picture of {self.pixels.shape[1]} x {self.pixels.shape[0]}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_source": self._repr_png_()}


def labelled(example: Picture, pixels: Any, outer: tuple[str, ...]) -> xr.DataArray:
    """Labels the pixels of one or more pictures like `example`. `outer` names any further dimensions."""
    if example.pixels.ndim == 2:
        result = xr.DataArray(pixels, dims=(*outer, "y", "x"), name="picture")
    else:
        bands = {"band": np.array(BAND_NAMES[: example.pixels.shape[2]], object)}
        result = xr.DataArray(pixels, bands, (*outer, "y", "x", "band"), "picture").transpose(
            ..., "band", "y", "x"
        )
    return result if example._placement is None else placed(result, example._placement, example._axes)
