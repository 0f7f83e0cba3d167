"""Renders the frames that the library has planned."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike, NDArray

from . import _calls, _native
from ._arguments import Arguments
from ._georeference import Axes
from ._handle import Handle
from ._lazy import lazy_array
from ._picture import Picture, labelled
from ._times import times_of

AUTO_FRAMES_PER_CHUNK = 8


def first_picture(frames: _native.Frames, axes: Axes) -> Picture:
    pictures: list[_native.Picture] = []
    _calls.run(lambda call: frames.render(call, 0, 1, lambda _, picture: pictures.append(picture)))
    return Picture(pictures[0], axes)


def data_array(
    frames: _native.Frames, call: tuple[Handle, str, Arguments], axes: Axes, chunks: int | str | None
) -> xr.DataArray:
    # Only a rendered frame tells the size and the channels of them all.
    example, times_s = first_picture(frames, axes), frames.times_s
    shape, dtype = (len(times_s), *example.pixels.shape), example.pixels.dtype
    if chunks is None:
        pixels = _pixels(dtype, False, frames, [range(size) for size in shape])
    else:
        count = AUTO_FRAMES_PER_CHUNK if chunks is True or chunks == "auto" else chunks
        if not isinstance(count, int | np.integer) or count < 1:
            raise ValueError(f"chunks is 'auto' or a number of frames, not {chunks!r}")
        pixels = lazy_array(call, partial(_pixels, dtype, True), shape, (count, *shape[1:]), dtype)
    result = labelled(example, pixels, ("frame",))
    return (
        result
        if None in times_s
        else result.assign_coords(time=("frame", times_of(times_s).to_numpy(), {"timezone": "UTC"}))
    )


def _pixels(
    dtype: DTypeLike, is_quiet: bool, frames: _native.Frames, ranges: Sequence[range]
) -> NDArray[Any]:
    pixels, numbers = np.empty([len(indices) for indices in ranges], dtype), ranges[0]

    def take(number: int, picture: _native.Picture) -> None:
        pixels[number - numbers.start] = picture.pixels

    _calls.run(lambda call: frames.render(call, numbers.start, numbers.stop, take), is_quiet=is_quiet)
    return pixels
