"""What a mesh measures: its area and volume, and whether it is watertight."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, unsigned
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Floats, Indices
from surfrbf.space.vectors import along, cross, dot, edge


class Measures(NamedTuple):
    area: float
    volume: float
    watertight: bool


def measure(vertices: Floats, faces: Indices, unit: float = 1.0) -> Measures:
    """The volume means something only if the mesh is watertight: if every edge is also run the other way.

    `unit` is about the mesh's size, and keeps the squares of areas within range.
    """
    areas, volumes, digests = zip(*spread(_sum_faces, len(faces), 1 << 17, vertices, faces, 1 / unit), strict=True)
    return Measures(unit**2 * sum(areas) / 2, unit**2 * sum(volumes) / 6, sum(digests) % 2**64 == 0)


@inline
def _digest(tail: int, head: int) -> np.uint64:
    """A well-mixed hash of a directed edge, so that only the same edge can cancel it."""
    mixed = np.uint64(signed(tail) << 32 | head) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(32)


@kernel
def _sum_faces(start: int, stop: int, vertices: Floats, faces: Indices, scale: float) -> tuple[float, float, np.uint64]:
    area, volume, digest = 0.0, 0.0, np.uint64(0)
    for face in range(start, stop):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        normal = along((0.0, 0.0, 0.0), scale * scale, cross(edge(vertices, a, b), edge(vertices, a, c)))
        area, volume = area + np.sqrt(dot(normal, normal)), volume + dot(normal, edge(vertices, unsigned(0), a))
        digest += _digest(a, b) + _digest(b, c) + _digest(c, a) - _digest(b, a) - _digest(c, b) - _digest(a, c)
    return area, volume, digest
