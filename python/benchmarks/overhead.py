"""Times the smallest calls on an open terrain. Nearly all of their time is overhead."""

import statistics
import timeit
import warnings
from collections.abc import Callable

import ridgelight

warnings.simplefilter("ignore", ridgelight.Notice)
terrain, corner, place = ridgelight.open("sample:rainier"), (500, 500, 1, 1), "46.786N,121.735W"
CALLS: dict[str, Callable[[], object]] = {
    "height": lambda: terrain.height(place),
    "render, 8 x 8": lambda: terrain.render(size=(8, 8), samples=1),
    "shadow, one sample": lambda: terrain.shadow(sun=(255, 30), window=corner),
    "sun_hours, one step": lambda: terrain.sun_hours("2026-06-21T20:00Z", "2026-06-21T20:10Z", window=corner),
    "horizon, one azimuth": lambda: terrain.horizon(place, azimuths=1),
    "mesh, 2 x 2": lambda: terrain.mesh(window=(500, 500, 2, 2)),
}
for name, call in CALLS.items():
    first_s, *later_s = timeit.repeat(call, number=1, repeat=31)
    print(f"{name:22} first {1e3 * first_s:7.1f} ms, then {1e3 * statistics.median(later_s):5.1f} ms")
