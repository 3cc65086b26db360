"""The mesher's steps in order, from a field to polished triangles in the unit cube."""

import numpy as np

from surfrbf.compute.site import Site
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.errors import InputError
from surfrbf.mesh.bricks import follow_surface
from surfrbf.mesh.contour import contour
from surfrbf.mesh.guide import Guide
from surfrbf.mesh.parts import keep_vertices, supported_vertices
from surfrbf.mesh.polish import polish
from surfrbf.mesh.sizing import find_seeds, make_sizing
from surfrbf.mesh.trim import Outline, trim
from surfrbf.rbf.field import Field
from surfrbf.space.octree import subdivide

_SCENE_STEPS = 2  # Bricks to go on from the data of an open scene: enough for the gaps that it fills.
_RETREAT = 0.88  # A mesh over its budget is made again for this share of it.


def extract(field: Field, guide: Guide, outline: Outline | None, side: float | None) -> tuple[Floats, Indices, Singles]:
    """Vertices, faces and normals. Cells have the given `side`, or else follow the guide within its budget."""
    budget, scale = guide.budget if side is None else np.inf, 1.0
    steps = np.inf if outline is None or side is not None else _SCENE_STEPS
    while True:
        sizing = make_sizing(Site(), field, guide, side, scale)
        octree = subdivide(sizing.side, sizing.too_coarse, balanced=True)
        seeds, triangles = find_seeds(sizing, octree)
        if triangles <= budget:
            vertices, faces, sides = _kept_part(*contour(follow_surface(field, octree, seeds, steps)), guide, outline)
            if (triangles := len(faces)) <= budget:
                vertices, normals = polish(field, vertices, faces, sides)
                return vertices, faces, normals
        scale *= coarsening(triangles, budget)


def coarsening(triangles: float, budget: float) -> float:
    """The factor on the cells' sizes that brings a mesh under its budget."""
    return float(np.sqrt(triangles / (_RETREAT * budget)))


def require_faces(count: int) -> None:
    if not count:
        raise InputError("no surface passes through the points at this resolution")


def _kept_part(
    vertices: Floats, faces: Indices, sides: Singles, guide: Guide, outline: Outline | None
) -> tuple[Floats, Indices, Singles]:
    if outline is not None and len(faces):
        vertices, faces, ends, _ = trim(outline, vertices, faces, sides)
        sides = sides[ends[:, 0]]
    require_faces(len(faces))
    supported = supported_vertices(vertices, faces, guide)
    if supported.all():
        return vertices, faces, sides
    faces, rows = keep_vertices(faces, supported)
    return vertices.take(rows, axis=0), faces, sides[rows]
