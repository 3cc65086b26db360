"""Evens out the triangles of marching cubes, and moves their vertices onto the zero set."""

import numpy as np

from surfrbf.compute.jit import double, inline, kernel, signed, unsigned
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import NEWTON_STEPS, Flags, Floats, Indices, Ints, Singles
from surfrbf.mesh.query.vertex_normals import completed_normals
from surfrbf.rbf.field import GROUP, VALUE, Field, blend_group, workspace
from surfrbf.space.stretches import in_stretches
from surfrbf.space.vectors import cross, dot, edge

_RELAXATION = 0.7  # The share of the way to its neighbors' mean that a vertex moves.
_BENT = 0.85  # A vertex stays where its faces' normals average to a shorter vector than this.
_LONGEST_STEP = 0.3  # In cells: a longer Newton step could land on another sheet.
_SETTLED = 0.02  # In cells: after a Newton step this short, the distance left is about its square.
_FOLDED = 0.2  # A face whose normal has a lower cosine with the gradient may have been folded over by the moves.
_SUM, _NORMAL, _AREA, _VALENCE = 0, 3, 6, 7


def polish(field: Field, vertices: Floats, faces: Indices, cell_sizes: Singles) -> tuple[Floats, Singles]:
    """The moved vertices and their unit normals.

    The vertices of a face that folds over go back, and onto the zero set from there; if it still folds, they stay back.
    The normal is the gradient, except where the field is constant and has none.
    """
    rings = np.zeros((len(vertices), 8), np.float32)
    _sum_rings(vertices, faces, rings)
    moved, normals = np.empty_like(vertices), np.empty((len(vertices), 3), np.float32)

    starts: list[int] = []

    def project(rows: Ints) -> None:
        _project(field, rows, moved, normals, cell_sizes, np.empty((GROUP, 3)), *workspace(GROUP))

    def place(start: int, stop: int) -> None:
        _relax(start, stop, vertices, rings, moved)
        project(np.arange(start, stop))
        starts.append(start)

    in_stretches(place, vertices, 1 << 13)
    suspects, retreats = np.ones(len(vertices), bool), np.zeros(len(vertices), np.int8)
    while True:
        folded = np.zeros(len(vertices), bool)
        spread(_find_folds, len(faces), 1 << 17, moved, normals, faces, suspects, folded)
        suspects = folded & (retreats < 2)
        if not (rows := np.flatnonzero(suspects)).size:
            return moved, completed_normals(normals, moved, faces)
        moved[rows], retreats[rows] = vertices[rows], retreats[rows] + 1
        rows = rows[retreats[rows] == 1]
        for stretch in np.split(rows, np.unique(np.searchsorted(rows, starts))):
            project(stretch)


@kernel
def _sum_rings(vertices: Floats, faces: Indices, rings: Singles) -> None:
    for face in range(len(faces)):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        edges = edge(vertices, a, b), edge(vertices, b, c), edge(vertices, c, a)
        normal = cross(edges[0], edges[1])
        area = np.sqrt(dot(normal, normal))
        for corner, vertex in enumerate((a, b, c)):
            for column, amount in enumerate((*edges[corner], *normal, area, 1.0)):
                rings[vertex, column] += np.float32(amount)


@kernel
def _relax(start: int, stop: int, vertices: Floats, rings: Singles, moved: Floats) -> None:
    for vertex in range(start, stop):
        ring = rings[vertex]
        pull = double(ring[_SUM]), double(ring[_SUM + 1]), double(ring[_SUM + 2])
        normal = double(ring[_NORMAL]), double(ring[_NORMAL + 1]), double(ring[_NORMAL + 2])
        square = dot(normal, normal) + 1e-300
        share = _RELAXATION * min(2 * (np.sqrt(square) / ring[_AREA] - _BENT) / (1 - _BENT), 1.0) / ring[_VALENCE]
        for axis in range(3):
            along = pull[axis] - normal[axis] * dot(pull, normal) / square
            moved[vertex, axis] = vertices[vertex, axis] + (share * along if share > 0 else 0.0)


@kernel
def _project(
    field: Field,
    pending: Ints,
    vertices: Floats,
    normals: Singles,
    cell_sizes: Singles,
    group: Floats,
    work: Singles,
    stack: Indices,
) -> None:
    """Newton steps along the gradient, each for the vertices that the last one did not settle."""
    count = len(pending)
    for _ in range(NEWTON_STEPS):
        unsettled = 0
        for first in range(0, count, GROUP):
            size = min(GROUP, count - first)
            for slot in range(size):
                for axis in range(3):
                    group[slot, axis] = vertices[pending[first + slot], axis]
            blend_group(field, group, signed(0), size, work, stack)
            for slot in range(size):
                vertex = pending[unsettled] = pending[first + slot]
                unsettled += _newton_step(vertices, normals, vertex, double(cell_sizes[vertex]), work, slot)
        count = unsettled


@inline
def _newton_step(vertices: Floats, normals: Singles, vertex: int, side: float, work: Singles, slot: int) -> bool:
    gradient = double(work[VALUE + 1, slot]), double(work[VALUE + 2, slot]), double(work[VALUE + 3, slot])
    inverse = 1 / np.sqrt(dot(gradient, gradient) + 1e-300)
    distance = min(max(work[VALUE, slot] * inverse, -_LONGEST_STEP * side), _LONGEST_STEP * side)
    for axis in range(3):
        normals[vertex, axis] = gradient[axis] * inverse
        vertices[vertex, axis] -= distance * gradient[axis] * inverse
    return abs(distance) > _SETTLED * side


@kernel
def _find_folds(
    start: int, stop: int, vertices: Floats, normals: Singles, faces: Indices, suspects: Flags, folded: Flags
) -> None:
    for face in range(start, stop):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        if suspects[a] or suspects[b] or suspects[c]:
            normal = cross(edge(vertices, a, b), edge(vertices, a, c))
            along = 0.0
            for axis in range(3):
                along += normal[axis] * (normals[a, axis] + normals[b, axis] + normals[c, axis]) / 3
            if not along * abs(along) > _FOLDED**2 * dot(normal, normal):
                folded[a] = folded[b] = folded[c] = True
