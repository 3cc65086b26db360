"""Counts a mesh's parts, cavities and handles. Arrays as long as the mesh are in the store."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Indices, Ints
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.query.borders import find_border
from surfrbf.mesh.query.measures import Measures, corners_of, measure
from surfrbf.mesh.topology.parts import label_in_place
from surfrbf.space.vectors import Triple, cross, dot, minus, triple


class MeshSummary(NamedTuple):
    """labels : (v,) each vertex's part, numbered from 0.
    cavities : (parts,) which are closed, face inward, and lie within a body.
    genus : the handles of all parts. A hole with a border is none.
    """

    measures: Measures
    labels: Indices
    cavities: Flags
    genus: int


def summarize_mesh(tiling: Tiling, mesh: Mesh, unit: float, labels: Indices | None = None) -> MeshSummary:
    """`unit` is about the mesh's size. The labels are found if they are not given."""
    vertices, faces = mesh.vertices, mesh.faces
    if labels is None:
        labels = tiling.gathered(len(vertices), lambda rows: np.arange(rows.start, rows.stop, dtype=np.int32))
        label_in_place(faces, labels)
    measures = measure(vertices, faces, unit, labels)
    border, loops = (
        (np.empty((0, 2), np.int64), 0) if measures.watertight else find_border(tiling, faces, len(vertices))
    )
    euler = len(vertices) - (3 * len(faces) + len(border)) // 2 + len(faces)
    inward = measures.volumes < 0
    inward[labels[border[:, 0]]] = False
    genus = (2 * len(inward) - loops - euler) // 2
    return MeshSummary(measures, labels, _enclosed(tiling, mesh, labels, inward), genus)


def _enclosed(tiling: Tiling, mesh: Mesh, labels: Indices, inward: Flags) -> Flags:
    """Which inward parts lie behind other surface: a ray up from them leaves more bodies than it enters.

    The walls of a room face inward too, but nothing is around them.
    """
    enclosed = np.zeros(len(inward), bool)
    if inward.all() or not inward.any():
        return enclosed
    anchors = np.zeros(len(inward), np.int64)
    for rows in tiling.tiles(len(labels)):
        found = rows.start + np.flatnonzero(inward[labels[rows]])
        anchors[labels[found]] = found
    parts = np.flatnonzero(inward)
    parts = parts[np.argsort(mesh.vertices[anchors[parts], 0])]
    windings = np.zeros(len(parts), np.int64)
    _wind(mesh.vertices, mesh.faces, labels, inward, mesh.vertices[anchors[parts]], windings)
    enclosed[parts] = windings > 0
    return enclosed


@inline
def _crossing(tail: Triple, head: Triple) -> int:
    """Seen from above, 1 if the edge crosses the positive y axis counterclockwise, and -1 if clockwise.

    An edge and its reverse do the same arithmetic, so a ray through an edge or a vertex meets exactly one face.
    """
    left, right, sign = (head, tail, 1) if head[0] <= 0 else (tail, head, -1)
    return sign if left[0] <= 0 < right[0] and right[0] * left[1] > left[0] * right[1] else 0


@inline
def _passage(a: Triple, b: Triple, c: Triple) -> int:
    """1 if the positive z axis leaves through the face, and -1 if it enters."""
    turn = _crossing(a, b) + _crossing(b, c) + _crossing(c, a)
    return turn if turn * dot(a, cross(b, c)) > 0 else 0


@kernel
def _wind(vertices: Floats, faces: Indices, labels: Indices, skipped: Flags, starts: Floats, windings: Ints) -> None:
    """The starts of the rays are sorted by x."""
    for face in range(len(faces)):
        first, second, third = corners_of(faces, face)
        if skipped[labels[first]]:
            continue
        a, b, c = triple(vertices, first), triple(vertices, second), triple(vertices, third)
        low, at, stop = min(a[0], b[0], c[0]), 0, len(starts)
        while at < stop:
            middle = (at + stop) // 2
            at, stop = (middle + 1, stop) if starts[middle, 0] < low else (at, middle)
        while at < len(starts) and starts[at, 0] < max(a[0], b[0], c[0]):
            start = triple(starts, at)
            windings[at] += _passage(minus(a, start), minus(b, start), minus(c, start))
            at += 1
