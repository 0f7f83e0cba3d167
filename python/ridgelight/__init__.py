"""Real sunlight on real terrain, fast.

    >>> import ridgelight
    >>> terrain = ridgelight.open("sample:jacksboro")
    >>> terrain.sun_hours("2026-12-21", timezone="America/New_York").dims
    ('y', 'x')

Each method of a `Terrain` is a command of the `ridgelight` program, and its keywords are the command's flags.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__

__all__ = ["Mesh", "Notice", "Picture", "Terrain", "__version__", "build", "open"]

# On a server with no desktop, Mesa's layer for ordering GPUs prints errors about Wayland that look like ours.
if "XDG_RUNTIME_DIR" not in os.environ:
    os.environ.setdefault("NODEVICE_SELECT", "1")

if TYPE_CHECKING:
    from ._calls import Notice
    from ._mesh import Mesh
    from ._picture import Picture
    from ._terrain import Terrain, build, open
else:
    # The command starts through this file too, and must not wait for pandas and xarray to load.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = {"Mesh": "_mesh", "Notice": "_calls", "Picture": "_picture"}.get(name, "_terrain")
        return getattr(import_module(f".{module}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
