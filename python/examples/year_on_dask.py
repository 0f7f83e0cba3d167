"""Each month's solar energy, computed on a cluster and written to Zarr: year_on_dask.py DEM"""

import sys

import ridgelight
from dask.distributed import Client

if __name__ == "__main__":
    # On a real cluster, the pyramid and the output go on a disk that all workers share.
    terrain = ridgelight.build(sys.argv[1], "terrain.pyramid")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None):  # type: ignore[no-untyped-call]
        months = terrain.irradiation("2026-01-01", "2026-12-31", per="month", timezone="UTC", chunks="auto")
        months.to_zarr("year.zarr", mode="w", consolidated=False)
    print("wrote year.zarr:", dict(months.sizes))
