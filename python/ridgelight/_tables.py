"""Makes a DataFrame of the table that a command prints."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd

from . import _native

TEXT_COLUMNS = ("name", "band")


def data_frame(table: _native.Table, keywords: Mapping[str, Any]) -> pd.DataFrame:
    """A table with a row for each time is indexed by it, as pvlib's are."""
    if b"," not in table.csv:
        # PVGIS's form of a horizon has no header.
        return pd.read_csv(io.BytesIO(table.csv), names=["elevation"])
    header = table.csv[: table.csv.index(b"\n")].decode().split(",")
    # A name such as "NA" or "007" stays as it is.
    missing = {name: ["", "nan"] for name in header if name not in TEXT_COLUMNS}
    types = dict.fromkeys(TEXT_COLUMNS, str)
    frame = pd.read_csv(io.BytesIO(table.csv), dtype=types, na_values=missing, keep_default_na=False)
    for name in frame.columns.intersection(["time", "start", "end"]):
        frame[name] = pd.to_datetime(frame[name], format="ISO8601", utc=True).dt.tz_convert(table.timezone)
    if "date" in frame:
        frame["date"] = pd.to_datetime(frame["date"])
    if "time" not in frame:
        return frame
    return frame.assign(time=frame["time"] + _offset_of_stamps(keywords)).set_index("time")


def _offset_of_stamps(keywords: Mapping[str, Any]) -> pd.Timedelta:
    """The command stamps each interval at its start. A frame of weather keeps its own, so the two join."""
    index = getattr(keywords.get("weather"), "index", None)
    share = {"middle": 0.5, "end": 1.0}.get(str(keywords.get("weather_stamps")).lower())
    if not share or "per" in keywords or not isinstance(index, pd.DatetimeIndex):
        return pd.Timedelta(0)
    return share * pd.Timedelta(index.to_series().sort_values().diff().median())
