"""Shortens a loop by 2-opt and insertion moves, as for a traveling salesman.

Where a body is thinner than its points are apart, as at a trailing edge, joining the nearest ends first zigzags
between its two sides. The true order, out along one side and back along the other, is shorter.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.compute.jit import inline, kernel, signed, step
from surfrbf.core.arrays import Floats, Indices, Ints
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import dot, edge


def untangled(corners: Floats) -> Ints:
    """A better order for the (c, 3) corners of a loop in the unit cube."""
    tree, rows = index_points(corners)
    neighbors = nearest(tree, tree.points, min(NEIGHBORS, len(rows)))[0]
    order, idle = np.argsort(rows), 0
    while idle < 2:  # A pass looks only ahead of each corner, so the loop is turned around after it.
        idle = 0 if _shorten(tree.points, neighbors, order, np.argsort(order)) else idle + 1
        order = order[::-1].copy()
    return rows[order]


@inline
def _length(points: Floats, a: int, b: int) -> float:
    side = edge(points, a, b)
    return np.sqrt(dot(side, side))


@step
def _reverse(order: Ints, places: Ints, first: int, last: int) -> None:
    """Turn around the stretch from the corner `first` on to the corner `last`."""
    count, start, stop = len(order), places[first], places[last]
    for turn in range(((stop - start) % count + 1) // 2):
        here, there = (start + turn) % count, (stop - turn) % count
        order[here], order[there] = order[there], order[here]
        places[order[here]], places[order[there]] = here, there


@step
def _rejoin(points: Floats, order: Ints, places: Ints, a: int, c: int) -> bool:
    """Make `c` follow `a`, if that shortens the loop: by reversing the stretch up to it, or by moving it alone."""
    count = len(order)
    b, before, after = order[(places[a] + 1) % count], order[places[c] - 1], order[(places[c] + 1) % count]
    if c in (a, signed(b)):
        return False
    # Singles round the gains of equal lengths to zero, so that no move is undone by another.
    old, new = _length(points, a, b) + _length(points, c, after), _length(points, a, c)
    if np.float32(new + _length(points, b, after)) < np.float32(old):
        _reverse(order, places, b, c)
        return True
    old, new = old + _length(points, before, c), new + _length(points, c, b) + _length(points, before, after)
    if np.float32(new) < np.float32(old):
        _reverse(order, places, b, c)
        _reverse(order, places, before, b)
        return True
    return False


@kernel
def _shorten(points: Floats, neighbors: Indices, order: Ints, places: Ints) -> int:
    """Try each corner with each of its neighbors, and count the moves. `places` is the inverse of `order`."""
    moves = 0
    for corner in range(len(order)):
        for other in neighbors[corner]:
            moves += _rejoin(points, order, places, corner, signed(other))
    return moves
