"""A relief map of a DataArray, as a GeoTIFF to multiply over other layers: relief.py DEM.tif"""

import sys

import ridgelight
import rioxarray

dem = rioxarray.open_rasterio(sys.argv[1], masked=True)
assert not isinstance(dem, list), "the file has several rasters"

terrain = ridgelight.open(dem)
# A map in the format of a TIFF is on the terrain's own grid, so it lines up with the DataArray.
relief = terrain.render(relief=True, format="tiff")
print("wrote", relief.save("relief.tif"))
