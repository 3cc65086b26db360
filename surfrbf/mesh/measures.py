"""What a mesh measures: its area and volume, whether it is watertight, and how far points are from it."""

from typing import NamedTuple

import numpy as np

from surfrbf.arrays import Floats, Indices
from surfrbf.compute.jit import inline, kernel, signed, unsigned
from surfrbf.compute.threads import spread
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import build_tree
from surfrbf.space.vectors import Triple, along, cross, dot, edge, minus, triple

_NEAREST = 2  # The closest triangle nearly always has one of this many closest vertices.


class Measures(NamedTuple):
    area: float
    volume: float
    watertight: bool


def measure(vertices: Floats, faces: Indices) -> Measures:
    """The volume means something only if the mesh is watertight: if every edge is also run the other way."""
    areas, volumes, digests = zip(*spread(_sum_faces, len(faces), 1 << 17, vertices, faces), strict=True)
    return Measures(sum(areas) / 2, sum(volumes) / 6, sum(digests) % 2**64 == 0)


def distances_to_mesh(vertices: Floats, faces: Indices, points: Floats) -> Floats:
    """(n,) each point's distance from the triangles around its nearest vertices: the true one, or a little more."""
    found = nearest(build_tree(vertices, in_morton_order=False), points, _NEAREST)[0].ravel()
    squares = np.full(len(points), np.inf)
    _closest(vertices, faces, points, found, np.full(len(vertices), -1, np.int32), squares)
    return np.sqrt(squares)


@inline
def _digest(tail: int, head: int) -> np.uint64:
    """A well-mixed hash of a directed edge, so that only the same edge can cancel it."""
    mixed = np.uint64(signed(tail) << 32 | head) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(32)


@kernel
def _sum_faces(start: int, stop: int, vertices: Floats, faces: Indices) -> tuple[float, float, np.uint64]:
    area, volume, digest = 0.0, 0.0, np.uint64(0)
    for face in range(start, stop):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        normal = cross(edge(vertices, a, b), edge(vertices, a, c))
        area, volume = area + np.sqrt(dot(normal, normal)), volume + dot(normal, triple(vertices, a))
        digest += _digest(a, b) + _digest(b, c) + _digest(c, a) - _digest(b, a) - _digest(c, b) - _digest(a, c)
    return area, volume, digest


@inline
def _square_to_triangle(point: Triple, corners: tuple[Triple, Triple, Triple]) -> float:
    normal = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]))
    square, above = np.inf, True
    for corner in range(3):
        side, gap = minus(corners[(corner + 1) % 3], corners[corner]), minus(point, corners[corner])
        above &= dot(cross(side, gap), normal) > 0
        gap = along(gap, -min(max(dot(gap, side) / (dot(side, side) + 1e-300), 0.0), 1.0), side)
        square = min(square, dot(gap, gap))
    return dot(minus(point, corners[0]), normal) ** 2 / dot(normal, normal) if above else square


@kernel
def _closest(
    vertices: Floats, faces: Indices, points: Floats, found: Indices, firsts: Indices, squares: Floats
) -> None:
    """Turns `found` into a linked list for each vertex, then visits the lists of each face's corners."""
    for entry in range(len(found)):
        vertex = found[entry]
        found[entry], firsts[vertex] = firsts[vertex], entry
    for face in range(len(faces)):
        for corner in range(3):
            entry = firsts[unsigned(faces[face, corner])]
            while entry >= 0:
                corners = (
                    triple(vertices, faces[face, 0]),
                    triple(vertices, faces[face, 1]),
                    triple(vertices, faces[face, 2]),
                )
                point = entry // _NEAREST
                squares[point] = min(squares[point], _square_to_triangle(triple(points, point), corners))
                entry = found[entry]
