"""Makes a DataFrame of the table that a command prints."""

import io

import pandas as pd

from . import _native

TEXT_COLUMNS = ("name", "band")


def data_frame(table: _native.Table) -> pd.DataFrame:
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
    return frame.set_index("time") if "time" in frame else frame
