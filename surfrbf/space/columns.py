"""Looks at a cloud from above: the lowest of the points around a place on the map."""

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Floats
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf

_GROWTH = 1.2  # Of a column's radius, until it holds enough points.


def floors(tree: PointTree, places: Floats, count: int, radius: float) -> Floats:
    """(q,) the least z in a column around each place. It has at least this radius, and holds `count` points or more."""
    lowest = np.empty(len(places))
    spread(_floors, len(places), 1 << 10, tree, places, min(count, len(tree.points)), radius, lowest)
    return lowest


@inline
def _column(tree: PointTree, x: float, y: float, radius: float) -> tuple[int, float]:
    """The number of the points within the radius on the map, and their least z."""
    (points, links, boxes), node, count, lowest = tree, signed(0), 0, np.inf
    while node < len(links):
        if max(max(boxes[node, 0] - x, x - boxes[node, 3]), max(boxes[node, 1] - y, y - boxes[node, 4])) > radius:
            node = signed(links[node, SKIP])
            continue
        for point in range(links[node, START], links[node, STOP] * is_leaf(tree, node)):
            if (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2 <= radius * radius:
                count, lowest = count + 1, min(lowest, points[point, 2])
        node += 1
    return count, lowest


@kernel
def _floors(start: int, stop: int, tree: PointTree, places: Floats, count: int, least: float, lowest: Floats) -> None:
    for at in range(start, stop):
        radius, found = least, 0
        while found < count:
            found, lowest[at] = _column(tree, places[at, 0], places[at, 1], radius)
            radius *= _GROWTH
