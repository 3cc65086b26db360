"""The mesher's steps in order, from a field to polished triangles in the unit cube."""

import numpy as np

from surfrbf.arrays import Floats, Indices, Singles
from surfrbf.errors import InputError
from surfrbf.mesh.bricks import follow_surface
from surfrbf.mesh.contour import contour
from surfrbf.mesh.guide import Guide
from surfrbf.mesh.parts import keep_vertices, supported_vertices
from surfrbf.mesh.polish import polish
from surfrbf.mesh.sizing import lay_bricks
from surfrbf.mesh.trim import Outline, trim
from surfrbf.rbf.field import Field

_SCENE_STEPS = 2  # Bricks to go on from the data of an open scene: enough for the gaps that it fills.
_RETREAT = 0.88  # A mesh over its budget is made again for this share of it.


def extract(field: Field, guide: Guide, outline: Outline | None, side: float | None) -> tuple[Floats, Indices, Singles]:
    """Vertices, faces and normals. Cells have the given `side`, or else follow the guide within its budget."""
    sizes = guide.sizes.astype(float) if side is None else np.full(len(guide.sizes), side)
    budget = guide.budget if side is None else np.inf
    steps = np.inf if outline is None or side is not None else _SCENE_STEPS
    while True:
        octree, seeds, triangles = lay_bricks(guide, sizes)
        if triangles <= budget:
            vertices, faces, sides = _kept_part(*contour(follow_surface(field, octree, seeds, steps)), guide, outline)
            if (triangles := len(faces)) <= budget:
                vertices, normals = polish(field, vertices, faces, sides)
                return vertices, faces, normals
        sizes *= np.sqrt(triangles / (_RETREAT * budget))


def _kept_part(
    vertices: Floats, faces: Indices, sides: Singles, guide: Guide, outline: Outline | None
) -> tuple[Floats, Indices, Singles]:
    if outline is not None and len(faces):
        vertices, faces, sides = trim(outline, vertices, faces, sides)
    if not len(faces):
        raise InputError("no surface passes through the points at this resolution")
    supported = supported_vertices(vertices, faces, guide)
    if supported.all():
        return vertices, faces, sides
    faces, rows = keep_vertices(faces, supported)
    return vertices.take(rows, axis=0), faces, sides[rows]
