"""Spells Python's, NumPy's and pandas' times as the command takes them."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

TIME_KEYWORDS = ("start", "time", "end")


def with_times_spelled(keywords: dict[str, Any]) -> dict[str, Any]:
    """Spells the times, the step and the zones among `keywords`. A time's named zone becomes `timezone`."""
    spelled = {name: value for name, value in keywords.items() if value is not None}
    if isinstance(period := spelled.get("start"), pd.Period):
        spelled.setdefault("end", period)
    for name in filter(spelled.__contains__, TIME_KEYWORDS):
        time = _plain(spelled[name], name)
        if isinstance(time, dt.datetime):
            is_whole_day = name == "start" and "end" not in spelled and time.time() == dt.time()
            if time.tzinfo and (is_whole_day or _name_of(time.tzinfo)):
                spelled.setdefault("timezone", time.tzinfo)
            time = time.date() if is_whole_day else time
        spelled[name] = time.isoformat() if isinstance(time, dt.date) else time
    for name in ("timezone", "weather_timezone"):
        if isinstance(zone := spelled.get(name), dt.tzinfo):
            spelled[name] = _name_of(zone) or dt.datetime.now(zone).strftime("%z")
    if isinstance(step := spelled.get("step"), dt.timedelta | np.timedelta64):
        spelled["step"] = f"{pd.Timedelta(step).total_seconds():f}".rstrip("0").rstrip(".") + "s"
    return spelled


def _plain(time: object, name: str) -> object:
    """Converts the other types of time to a date or a datetime."""
    if isinstance(time, xr.DataArray) and time.dtype.kind == "M" and time.size == 1:
        # The times of a map's axis are in UTC.
        return pd.Timestamp(time.values.flat[0], tz="UTC")
    if isinstance(time, np.datetime64):
        is_date = np.datetime_data(time.dtype)[0] == "D"
        return pd.Timestamp(time).date() if is_date else pd.Timestamp(time)
    if isinstance(time, pd.Period):
        start, end = time.start_time, (time + 1).start_time
        if end - start < pd.Timedelta(days=1):
            return end if name == "end" else start
        return (time.end_time if name == "end" else start).date()
    if time is pd.NaT:
        raise ValueError(f"{name} is NaT, which is no time")
    return time


def _name_of(zone: dt.tzinfo) -> str | None:
    """Returns the name of a zone of zoneinfo's, pytz's or dateutil's."""
    file = str(getattr(zone, "_filename", "")).rpartition("zoneinfo/")[2]
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or file or None


def times_of(seconds: Any) -> pd.DatetimeIndex:
    """Converts seconds from 1970 to times in UTC, with no zone, as xarray's axes have them."""
    return pd.DatetimeIndex((np.asarray(seconds) * 1e3).round().astype("datetime64[ms]"))
