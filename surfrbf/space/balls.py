"""A union of balls of different sizes, and how deep positions lie in it."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, lane, load, maximum, minimum, sqrt
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Singles
from surfrbf.space.neighbors import box_distances
from surfrbf.space.packets import Packet, dot, offsets, pack
from surfrbf.space.stretches import in_stretches
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf
from surfrbf.space.vectors import Triple, triple


class Balls(NamedTuple):
    """The tree of their middles, their radii (n,), and the largest radius under each node (nodes,)."""

    tree: PointTree
    radii: Singles
    largest: Singles


def make_balls(tiling: Tiling, tree: PointTree, radii: Singles) -> Balls:
    largest = tiling.gathered(len(tree.links), lambda rows: np.zeros(rows.stop - rows.start, np.float32))
    _find_largest(balls := Balls(tree, radii, largest))
    return balls


def depths_in(balls: Balls, queries: Floats, limits: Singles) -> Singles:
    """(q,) the largest of radius minus distance over the balls, clipped to plus and minus each query's limit."""
    depths = np.empty(len(queries), np.float32)
    in_stretches(lambda a, b: _depths(a, b, balls, queries, limits, depths, aligned(4, WIDTH)), queries, 1 << 14)
    return depths


def covered(balls: Balls, queries: Floats) -> Flags:
    """(q,) which queries lie in a ball."""
    return depths_in(balls, queries, np.full(len(queries), np.finfo(np.float32).tiny, np.float32)) > 0


@kernel
def _find_largest(balls: Balls) -> None:
    tree, radii, largest = balls
    for node in range(len(largest) - 1, -1, -1):
        if is_leaf(tree, node):
            for point in range(tree.links[node, START], tree.links[node, STOP]):
                largest[node] = max(largest[node], radii[point])
        else:
            largest[node] = max(largest[node + 1], largest[tree.links[node + 1, SKIP]])


@inline
def _deepest(balls: Balls, packet: Packet, origin: Triple, limit: Lanes) -> Lanes:
    tree, best, node = balls.tree, -limit, 0
    while node < len(tree.links) and bits(best < limit):
        possible = balls.largest[node] - sqrt(box_distances(tree.boxes, node, packet, origin))
        if not bits(minimum(possible, limit) > best):
            node = tree.links[node, SKIP]
            continue
        if is_leaf(tree, node):
            for point in range(tree.links[node, START], tree.links[node, STOP]):
                gap = offsets(packet, tree.points, point, origin)
                best = maximum(best, balls.radii[point] - sqrt(dot(gap, gap)))
        node += 1
    return minimum(best, limit)


@kernel
def _depths(
    start: int, stop: int, balls: Balls, queries: Floats, limits: Singles, depths: Singles, scratch: Singles
) -> None:
    for first in range(start, stop, WIDTH):
        origin = triple(queries, first)
        for slot in range(WIDTH):
            scratch[3, slot] = limits[min(first + slot, stop - 1)]
        best = _deepest(balls, pack(scratch, queries, first, stop, origin), origin, load(scratch, 3 * WIDTH))
        for query in range(first, min(first + WIDTH, stop)):
            depths[query] = lane(best, query - first)
