"""A year's electricity from a roof that a taller house shades, by way of pvlib."""

import numpy as np
import pandas as pd
import pvlib
import ridgelight

# A surface model of 1 m in Zurich: a flat roof 6 m high, with a house of 15 m to its south.
heights = np.full((100, 100), 400.0)
heights[40:50, 45:55] += 6
heights[58:70, 35:65] += 15
terrain = ridgelight.open(heights, crs="EPSG:2056", transform=(2683000, 1, 0, 1247100, 0, -1))

# An EPW file will do too. For a frame that is stamped at the end of each hour, add weather_stamps="end".
hours = pd.date_range("2026-01-01", "2027-01-01", freq="h", tz="Etc/GMT-1", inclusive="left")
weather = pvlib.location.Location(47.37, 8.54, altitude=400).get_clearsky(hours + pd.Timedelta("30min"))
weather.index = hours

panel = terrain.irradiation(
    "2026-01-01", "2026-12-31", at=(2683050, 1247055), above=0.5, tilt=30, facing=180, weather=weather
)
cell_celsius = pvlib.temperature.faiman(panel["poa_global"], temp_air=12)
watts = pvlib.pvsystem.pvwatts_dc(panel["poa_global"], cell_celsius, pdc0=5000, gamma_pdc=-0.004)

loss = 1 - panel["poa_global"].sum() / panel["poa_unshaded"].sum()
print(f"5 kW of panels give {watts.sum() / 1000:.0f} kWh in a clear year, and shade takes {loss:.0%}")
