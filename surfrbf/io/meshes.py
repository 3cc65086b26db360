"""Choose the writer for a file."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from surfrbf.errors import OutputError
from surfrbf.geometry import Mesh
from surfrbf.io.output import check_output, replacing

# Each is also the name of the module of this package whose `write` makes it.
MESH_SUFFIXES = (".ply",)


def check_mesh_output(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Raise OutputError unless a mesh can go to `path`: `check_output`, and a suffix that names a format."""
    check_output(path, inputs)
    _mesh_suffix(path)


def write_mesh(mesh: Mesh, path: str | Path) -> None:
    """Write the format that the suffix names, whole or not at all. Raises OutputError."""
    write = import_module(f"surfrbf.io{_mesh_suffix(path)}").write
    if not len(mesh.faces):
        raise OutputError(f"{path}: the mesh has no triangles")
    with replacing(path) as stream:
        write(mesh, stream)


def _mesh_suffix(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise OutputError(f"{path}: not a known type of mesh; the name must end in one of {' '.join(MESH_SUFFIXES)}")
    return suffix
