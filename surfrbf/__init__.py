"""Surfaces from point clouds, with radial basis functions."""

from importlib import import_module
from typing import TYPE_CHECKING

from surfrbf.errors import InputError, OptionError, OutputError, SurfrbfError

if TYPE_CHECKING:
    from surfrbf.core.geometry import Cloud, Mesh
    from surfrbf.io import read_cloud, write_mesh
    from surfrbf.io.open3d import mesh_to_open3d
    from surfrbf.model.surface import Surface, load_surface
    from surfrbf.pipeline.api import reconstruct

__all__ = [
    "Cloud",
    "InputError",
    "Mesh",
    "OptionError",
    "OutputError",
    "Surface",
    "SurfrbfError",
    "load_surface",
    "mesh_to_open3d",
    "read_cloud",
    "reconstruct",
    "write_mesh",
]

# Imported on first use, so that the command line starts without NumPy and numba.
_HOMES = {
    "Cloud": "core.geometry",
    "Mesh": "core.geometry",
    "Surface": "model.surface",
    "load_surface": "model.surface",
    "mesh_to_open3d": "io.open3d",
    "read_cloud": "io",
    "reconstruct": "pipeline.api",
    "write_mesh": "io",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'surfrbf' has no attribute {name!r}")
    return getattr(import_module(f"surfrbf.{_HOMES[name]}"), name)
