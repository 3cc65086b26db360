"""What the faces around each vertex say about its direction and its area."""

import numpy as np

from surfrbf.compute.jit import kernel, unsigned
from surfrbf.core.arrays import Flags, Floats, Indices, Singles
from surfrbf.core.geometry import UP
from surfrbf.space.vectors import cross, dot, edge, triple

_LEAST_AREA = 1e-30  # Keeps a vertex whose faces cancel from dividing by zero.
_UNIT_ERROR = 1e-4  # In a squared length. Rounding stays far below it, and glTF allows ten times as much.


def vertex_areas(vertices: Floats, faces: Indices) -> tuple[Singles, Singles]:
    """The direction (v, 3) and the length (v,) of a third of the sum of the faces' normals times their areas."""
    normals, areas = np.zeros((len(vertices), 3), np.float32), np.empty(len(vertices), np.float32)
    _sum_areas(vertices, faces, normals, areas)
    return normals, areas


def completed_normals(normals: Singles, vertices: Floats, faces: Indices) -> Singles:
    """The (v, 3) normals, with each that is no unit vector replaced: by its faces' direction, or else by `UP`."""
    if not (missing := _not_unit(normals)).any():
        return normals
    found = vertex_areas(vertices, faces)[0]
    found[_not_unit(found)] = UP
    return np.where(missing[:, None], found, normals)


def _not_unit(normals: Singles) -> Flags:
    return ~(np.abs(np.einsum("ij,ij->i", normals, normals) - 1) < _UNIT_ERROR)


@kernel
def _sum_areas(vertices: Floats, faces: Indices, normals: Singles, areas: Singles) -> None:
    for face in range(len(faces)):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        doubled = cross(edge(vertices, a, b), edge(vertices, a, c))
        for vertex in (a, b, c):
            for axis in range(3):
                normals[vertex, axis] += doubled[axis] / 6
    for vertex in range(len(vertices)):
        total = triple(normals, vertex)
        areas[vertex] = max(np.sqrt(dot(total, total)), _LEAST_AREA)
        for axis in range(3):
            normals[vertex, axis] = total[axis] / areas[vertex]
