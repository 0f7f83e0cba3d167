"""A terrain as triangles."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _calls, _native
from ._arguments import path_text


class Mesh:
    """A mesh from `Terrain.mesh`. Its arrays are read-only. Trees and a kit's pieces are only in its files.

    >>> mesh = terrain.mesh(max_error=20)
    >>> mesh.error_m <= 20, mesh.triangles.shape[1]
    (True, 3)
    """

    __module__ = "ridgelight"

    positions: NDArray[np.float32]
    """The three coordinates of each vertex."""
    normals: NDArray[np.float32]
    """The unit normal of each vertex."""
    uvs: NDArray[np.float32]
    """The two texture coordinates of each vertex."""
    triangles: NDArray[np.uint32]
    """The indices of each triangle's three vertices."""
    error_m: float
    """The largest vertical distance from a sample to the mesh."""
    georeference: dict[str, Any]
    """The values that place the mesh on the earth, as its files hold them."""

    def __init__(self, native: _native.Mesh) -> None:
        self.positions, self.normals, self.uvs, self.triangles = (
            array.reshape(-1, width) for array, width in zip(native.arrays, (3, 3, 2, 3), strict=True)
        )
        about = json.loads(native.description)
        self.error_m, self.georeference = about["error_m"], about["georeference"]
        self._native: _native.Mesh | None = native

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes a .glb, .obj, .ply or .stl, with its colours and objects.

        >>> terrain.mesh(max_error=20).save("ground.ply").name
        'ground.ply'
        """
        if (native := self._native) is None:
            raise ValueError(
                "a pickled mesh has only its arrays: save it where it is made, or give mesh an output"
            )
        _calls.run(lambda call: native.save(call, path_text(path)))
        return Path(path_text(path))

    def __repr__(self) -> str:
        return f"<ridgelight.Mesh of {len(self.positions)} vertices and {len(self.triangles)} triangles>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_native": None}
