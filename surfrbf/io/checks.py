"""Checks the clouds and meshes that a Python caller has made, and gives them the types that the code expects."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from surfrbf.core.arrays import Bytes, Indices, as_rows
from surfrbf.core.crs import CoordinateSystem
from surfrbf.core.geometry import STANDARD_COLUMNS, Cloud, Mesh
from surfrbf.errors import InputError
from surfrbf.io.columns import color_bytes


def checked_cloud(cloud: Cloud) -> Cloud:
    """Raises InputError."""
    points = as_rows(cloud.points, "points", np.float64)
    count, viewpoints = len(points), cloud.viewpoints
    is_ready = type(viewpoints) is np.ndarray and (viewpoints.shape, viewpoints.dtype) == (points.shape, np.float64)
    if viewpoints is not None and not is_ready:  # This would copy a broadcast view.
        viewpoints = as_rows(viewpoints, "viewpoints", np.float64, count)
    if not isinstance(cloud.attributes, Mapping):
        raise InputError(f"attributes must map names to arrays, not be a {type(cloud.attributes).__name__}")
    if not isinstance(cloud.crs, CoordinateSystem | None):
        raise InputError(f"crs must be that of a cloud which was read, not a {type(cloud.crs).__name__}")
    colors = _colors(cloud.colors, count)
    return Cloud(
        points,
        None if cloud.normals is None else as_rows(cloud.normals, "normals", np.float32, count),
        None if colors is None else colors.copy(),  # The store may keep them.
        viewpoints,
        {name: _attribute(name, values, count) for name, values in cloud.attributes.items()},
        cloud.crs,
    )


def checked_mesh(mesh: Mesh) -> Mesh:
    """Raises InputError. Arrays that are right already are not copied."""
    if not all(hasattr(mesh, name) for name in ("vertices", "faces", "normals", "colors")):
        raise InputError(f"expected a surfrbf.Mesh, not a {type(mesh).__name__}")
    vertices = as_rows(mesh.vertices, "vertices", np.float64)
    if not np.isfinite([vertices.min(initial=0), vertices.max(initial=0)]).all():  # With no large temporary.
        raise InputError("vertices must be finite")
    count = len(vertices)
    normals = None if mesh.normals is None else as_rows(mesh.normals, "normals", np.float32, count)
    return Mesh(vertices, _faces(mesh.faces, count), normals, _colors(mesh.colors, count))


def _faces(values: ArrayLike, vertices: int) -> Indices:
    faces = as_rows(values, "faces", None)
    if faces.size and faces.dtype.kind == "f":
        raise InputError(f"faces must be integers, with none masked, not {faces.dtype}")
    for index in (faces.min(), faces.max()) if faces.size else ():
        if not 0 <= index < vertices:
            raise InputError(f"a face has the index {index}, and there are {vertices:,} vertices")
    return faces.astype(np.int32, copy=False)


def _colors(values: ArrayLike | None, count: int) -> Bytes | None:
    return None if values is None else color_bytes(as_rows(values, "colors", None, count))


def _attribute(name: str, values: ArrayLike, count: int) -> np.ndarray:
    if not isinstance(name, str) or name in STANDARD_COLUMNS:
        raise InputError(f"an attribute cannot be named {name!r}")
    try:
        rows = np.asarray(values)
    except ValueError as error:
        raise InputError(f"the rows of attribute {name!r} differ in length") from error
    if rows.dtype.hasobject:  # A scratch file could not hold them.
        raise InputError(f"attribute {name!r} must not hold Python objects")
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise InputError(f"attribute {name!r} would lose its mask; fill it first")
    if rows.shape[:1] != (count,):
        raise InputError(f"attribute {name!r} must have a row for each of the {count} points, not shape {rows.shape}")
    return rows
