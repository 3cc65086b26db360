"""A cut through a closed mesh, as pixels: what is solid, what is cavity, and the outline."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel
from surfrbf.core.arrays import Flags, Floats, Indices
from surfrbf.core.geometry import Mesh
from surfrbf.draw.raster import project
from surfrbf.mesh.query.summary import MeshSummary
from surfrbf.space.vectors import Triple, along, minus


class Cut(NamedTuple):
    """Each is (height, width), with row 0 at the bottom."""

    solid: Flags
    cavity: Flags
    outline: Flags


def cut_mesh(mesh: Mesh, summary: MeshSummary, camera: Floats, width: int, height: int) -> Cut:
    """The plane is where the camera's height is 0; see `rasterize`. Its axes are right-handed."""
    steps, outline = np.zeros((2, height, width + 1), np.int32), np.zeros((height, width), bool)
    _trace(mesh.vertices, mesh.faces, summary.labels, summary.cavities, camera, steps, outline)
    others, cavities = np.cumsum(steps, axis=2)[:, :, :-1]
    solid = others + cavities + (summary.measures.volume < 0) > 0  # Around a room, all is solid.
    return Cut(solid, ~solid & (cavities < 0), outline)


@inline
def _meeting(below: Triple, above: Triple) -> Triple:
    return along(below, below[2] / (below[2] - above[2]), minus(above, below))


@inline
def _segment(a: Triple, b: Triple, c: Triple) -> tuple[Triple, Triple]:
    """Where a face that crosses the plane meets it. The solid is on the left."""
    tail = head = a
    for _ in range(3):
        if a[2] > 0 >= b[2]:
            tail = _meeting(b, a)
        if b[2] > 0 >= a[2]:
            head = _meeting(a, b)
        a, b, c = b, c, a
    return tail, head


@inline
def _add_steps(tail: Triple, head: Triple, steps: Indices) -> None:
    """The change in the winding number, in each row that the segment crosses."""
    rows, columns = steps.shape
    for y in range(max(int(np.ceil(min(tail[1], head[1]))), 0), min(int(np.ceil(max(tail[1], head[1]))), rows)):
        x = tail[0] + (y - tail[1]) / (head[1] - tail[1]) * (head[0] - tail[0])
        steps[y, min(max(int(np.ceil(x)), 0), columns - 1)] += 1 if head[1] < tail[1] else -1


@inline
def _add_line(tail: Triple, head: Triple, outline: Flags) -> None:
    count = 1 + int(abs(head[0] - tail[0]) + abs(head[1] - tail[1]))
    for at in range(count):
        x, y, _ = along(tail, at / count, minus(head, tail))
        outline[min(max(int(y + 0.5), 0), len(outline) - 1), min(max(int(x + 0.5), 0), outline.shape[1] - 1)] = True


@kernel
def _trace(
    vertices: Floats, faces: Indices, labels: Indices, cavities: Flags, camera: Floats, steps: Indices, outline: Flags
) -> None:
    for face in range(len(faces)):
        a, b = project(vertices, faces[face, 0], camera), project(vertices, faces[face, 1], camera)
        c = project(vertices, faces[face, 2], camera)
        if min(a[2], b[2], c[2]) <= 0 < max(a[2], b[2], c[2]):
            tail, head = _segment(a, b, c)
            _add_steps(tail, head, steps[1 if cavities[labels[faces[face, 0]]] else 0])
            _add_line(tail, head, outline)
