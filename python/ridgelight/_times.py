"""Spells Python's, NumPy's and pandas' times as the command takes them."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

TIME_KEYWORDS = ("start", "time", "end")


def with_times_spelled(keywords: dict[str, Any]) -> dict[str, Any]:
    """Spells the times, the step and the zones among `keywords`. A time's named zone becomes `timezone`."""
    spelled = {
        name: _plain(value, name) if name in TIME_KEYWORDS else value
        for name, value in keywords.items()
        if value is not None
    }
    # A period alone stands for all of itself, and a midnight for its day.
    start = spelled.get("start")
    if "end" not in spelled and isinstance(start, pd.Period):
        spelled["end"] = start
    elif "end" not in spelled and isinstance(start, dt.datetime) and start.time() == dt.time():
        spelled |= {"end": start + pd.DateOffset(days=1)} if start.tzinfo else {"start": start.date()}
    for name in filter(spelled.__contains__, TIME_KEYWORDS):
        time = _edge_of(spelled[name], name) if isinstance(spelled[name], pd.Period) else spelled[name]
        if isinstance(time, dt.datetime) and time.tzinfo and _name_of(time.tzinfo):
            spelled.setdefault("timezone", time.tzinfo)
        spelled[name] = time.isoformat() if isinstance(time, dt.date) else time
    for name in ("timezone", "weather_timezone"):
        if isinstance(zone := spelled.get(name), dt.tzinfo):
            spelled[name] = _name_of(zone) or dt.datetime.now(zone).strftime("%z")
    if isinstance(step := spelled.get("step"), dt.timedelta | np.timedelta64 | pd.offsets.Tick):
        seconds = (
            step.nanos / 1e9 if isinstance(step, pd.offsets.Tick) else pd.Timedelta(step).total_seconds()
        )
        spelled["step"] = f"{seconds:f}".rstrip("0").rstrip(".") + "s"
    return spelled


def _plain(time: Any, name: str) -> Any:
    """Converts xarray's and NumPy's times to pandas'."""
    if np.ndim(time) > 0 and np.size(time) != 1:
        raise TypeError(f"{name} is one time; start, end and step give a series of them")
    if isinstance(time, xr.DataArray) and time.dtype.kind == "M":
        # A map's own times say which zone they are in.
        time = pd.Timestamp(time.values.flat[0], tz=time.attrs.get("timezone"))
    if isinstance(time, np.datetime64):
        unit = np.datetime_data(time.dtype)[0]
        time = pd.Period(str(time), unit) if unit in ("Y", "M", "D") else pd.Timestamp(time)
    if time is pd.NaT:
        raise ValueError(f"{name} is NaT, which is no time")
    return time


def _edge_of(period: pd.Period, name: str) -> dt.date:
    """Returns the first or the last date of whole days, and the start or the end of a shorter period."""
    start, end = period.start_time, (period + 1).start_time
    if end - start < pd.Timedelta(days=1):
        return end if name == "end" else start
    return (period.end_time if name == "end" else start).date()


def _name_of(zone: dt.tzinfo) -> str | None:
    """Returns the name of a zone of zoneinfo's, pytz's or dateutil's."""
    file = str(getattr(zone, "_filename", "")).rpartition("zoneinfo/")[2]
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or file or None


def times_of(seconds: Any) -> pd.DatetimeIndex:
    """Converts seconds from 1970 to times in UTC, with no zone, as xarray's axes have them."""
    return pd.DatetimeIndex((np.asarray(seconds) * 1e3).round().astype("datetime64[ms]"))
