"""Encodes an array of imagery or land cover as a PNG."""

from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import xarray as xr

from . import _calls, _native
from ._georeference import axes_of, crs_of, transform_of

MAX_BANDS = 4
# Float imagery that stays below this is from 0 to 1. Reflectances go somewhat past 1 on snow and cloud.
MAX_REFLECTANCE = 4.0


def png_of(keyword: str, image: Any) -> tuple[bytes, str | None]:
    """Returns the PNG, and for a DataArray the .aux.xml that places it."""
    sidecar, no_data = None, None
    if isinstance(image, xr.DataArray):
        axes, no_data = axes_of(image), image.attrs.get("_FillValue")
        if transform := transform_of(image, axes):
            srs, numbers = escape(crs_of(image, axes) or ""), ",".join(map(str, transform))
            sidecar = f"<PAMDataset><SRS>{srs}</SRS><GeoTransform>{numbers}</GeoTransform></PAMDataset>"
        image = image.transpose(axes[0].name, axes[1].name, ...).values
    elif image.ndim == 3 and image.shape[0] <= MAX_BANDS < image.shape[2]:
        # rasterio has the bands first.
        image = image.transpose(1, 2, 0)
    values = np.ma.atleast_3d(np.ma.masked_invalid(image))
    if values.ndim != 3 or values.shape[2] > (MAX_BANDS if keyword == "imagery" else 1):
        raise ValueError(f"{keyword} has too many bands or dimensions: its shape is {values.shape}")
    is_hidden = np.ma.getmaskarray(values).any(2) | (values.data == no_data).all(2)
    samples = _integers_of(keyword, np.where(is_hidden[..., None], 0, values.data))
    if is_hidden.any():
        if samples.shape[2] % 2:
            opaque = np.full(is_hidden.shape, np.iinfo(samples.dtype).max, samples.dtype)
            samples = np.dstack([samples, opaque])
        samples[is_hidden, -1] = 0
    rows, columns, channels = samples.shape
    return _native.encode_png(samples.tobytes(), columns, rows, channels), sidecar


def _integers_of(keyword: str, values: Any) -> Any:
    if keyword == "imagery" and values.dtype.kind in "bf" and values.max() < MAX_REFLECTANCE:
        if values.min() < 0 or values.max() > 1:
            _calls.warn("the imagery is taken as from 0 to 1, and its values beyond that are clipped")
        values = 255.0 * values.clip(0, 1)
    if values.min() < 0 or values.max() > 65535:
        raise ValueError(f"the values of {keyword} must be from 0 to 65535")
    return values.round().astype(np.uint16 if values.max() > 255 else np.uint8)
