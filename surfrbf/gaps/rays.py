"""Finds the scanner's rays that passed through a gap. They prove the space along them empty."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.threads import spread
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf
from surfrbf.space.vectors import Triple, cross, dot, minus, triple


class Rays(NamedTuple):
    """(n, 3) the points, and where the scanner stood for each; NaN where that is unknown."""

    points: Floats
    viewpoints: Floats


class _Triangles(NamedTuple):
    """A tree whose boxes hold them, their corners (t, 3, 3), and how far behind each (t,) a ray must end."""

    tree: PointTree
    corners: Floats
    margins: Singles


def find_crossings(
    tiling: Tiling, rays: Rays, triangles: Indices, samples: Samples, margins: Singles
) -> tuple[Flags, Ints]:
    """Which of the (t, 3) triangles of samples a ray crossed, ending over their `margins` behind; and those rays."""
    corners = samples.dipoles.tree.points[triangles]
    tree, order = index_points(corners.mean(axis=1))
    indexed = _Triangles(tree, corners[order], margins[order])
    _bound(indexed)
    crossed, crossing, tiles = np.zeros(len(order), bool), [], tiling.tiles(len(rays.points))
    jobs = ((indexed, rays.points[rows], rays.viewpoints[rows]) for rows in tiles)
    for rows, (hit, found) in zip(tiles, tiling.map(_cast, jobs), strict=True):
        crossed[order] |= hit
        crossing.append(rows.start + found)
    return crossed, np.concatenate(crossing)


def _cast(triangles: _Triangles, points: Floats, viewpoints: Floats) -> tuple[Flags, Ints]:
    crossed, crossing = np.zeros(len(triangles.margins), bool), np.zeros(len(points), bool)
    spread(_trace, len(points), 1 << 14, triangles, points, np.array(viewpoints, order="C"), crossed, crossing)
    return crossed, np.flatnonzero(crossing)


@kernel
def _bound(triangles: _Triangles) -> None:
    """Grow the boxes of the triangles' middles to hold their corners."""
    _, links, boxes = triangles.tree
    for node in range(len(links)):
        for at in range(links[node, START], links[node, STOP]):
            for corner in range(3):
                for axis in range(3):
                    boxes[node, axis] = min(boxes[node, axis], triangles.corners[at, corner, axis])
                    boxes[node, 3 + axis] = max(boxes[node, 3 + axis], triangles.corners[at, corner, axis])


@inline
def _meets_box(boxes: Floats, node: int, start: Triple, inverse: Triple) -> bool:
    enters, leaves = 0.0, 1.0
    for axis in range(3):
        a, b = (boxes[node, axis] - start[axis]) * inverse[axis], (boxes[node, 3 + axis] - start[axis]) * inverse[axis]
        enters, leaves = max(enters, min(a, b)), min(leaves, max(a, b))
    return enters <= leaves


@inline
def _crosses(corners: Floats, margin: float, point: Triple, way: Triple) -> bool:
    """Whether the segment from `point` along `way` passes through a triangle, whose plane is clear of that point."""
    a, b, c = minus(triple(corners, 0), point), minus(triple(corners, 1), point), minus(triple(corners, 2), point)
    normal = cross(minus(b, a), minus(c, a))
    height = dot(a, normal)
    if height * height <= margin * margin * dot(normal, normal) or dot(way, normal) / height < 1:
        return False
    return min(dot(way, cross(a, b)) * height, dot(way, cross(b, c)) * height, dot(way, cross(c, a)) * height) >= 0


@kernel
def _trace(
    start: int, stop: int, triangles: _Triangles, points: Floats, viewpoints: Floats, crossed: Flags, crossing: Flags
) -> None:
    tree = triangles.tree
    for ray in range(start, stop):
        point = triple(points, ray)
        way = minus(triple(viewpoints, ray), point)
        inverse = 1 / (way[0] + 1e-30), 1 / (way[1] + 1e-30), 1 / (way[2] + 1e-30)
        node = 0 if dot(way, way) < np.inf else len(tree.links)
        while node < len(tree.links):
            if not _meets_box(tree.boxes, node, point, inverse):
                node = signed(tree.links[node, SKIP])
                continue
            for at in range(tree.links[node, START], tree.links[node, STOP] if is_leaf(tree, node) else 0):
                if _crosses(triangles.corners[at], triangles.margins[at], point, way):
                    crossed[at] = crossing[ray] = True
            node += 1
