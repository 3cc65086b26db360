"""Choose the writer for a file."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.core.geometry import Mesh
from surfrbf.errors import OutputError
from surfrbf.io.checks import checked_mesh
from surfrbf.io.formats import stl
from surfrbf.io.formats.precision import fits_single
from surfrbf.io.output import check_output, replacing

# Each is also the name of the module of `formats` whose `write` makes it.
MESH_SUFFIXES = (".ply", ".obj", ".stl", ".off", ".glb")


def check_mesh_output(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Raise OutputError unless a mesh can go to `path`: `check_output`, and a suffix that names a format."""
    check_output(path, inputs)
    _mesh_suffix(path)


def precision_note(path: str | Path, points: Floats) -> str | None:
    """What far-off (n, 3) `points` will do to the mesh at `path`, as a line for the user before the work starts.

    None if there is nothing to say. Only STL is affected; `write_mesh` logs the same line when it happens.
    """
    if _mesh_suffix(path) != ".stl":
        return None
    finite = points[np.isfinite(points).all(axis=1)]
    return stl.TEXT_NOTE if len(finite) and not fits_single(finite, share_of_size=stl.SHARE_OF_SIZE) else None


def write_mesh(mesh: Mesh, path: str | Path) -> None:
    """Write the format that the suffix names, whole or not at all. Raises OutputError, or InputError for a bad mesh."""
    write = import_module(f"surfrbf.io.formats{_mesh_suffix(path)}").write
    mesh = checked_mesh(mesh)
    if not len(mesh.faces):
        raise OutputError(f"{path}: the mesh has no triangles")
    with replacing(path) as stream:
        write(mesh, stream)


def _mesh_suffix(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise OutputError(f"{path}: not a known type of mesh; the name must end in one of {' '.join(MESH_SUFFIXES)}")
    return suffix
