"""The density of points under a smooth kernel, (1 − r²/R²)³, and its gradient."""

import numpy as np

from surfrbf.compute.jit import kernel
from surfrbf.compute.lanes import WIDTH, aligned, bits, lane, maximum, splat
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.neighbors import box_distances
from surfrbf.space.packets import dot, offsets, pack
from surfrbf.space.stretches import in_stretches
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf
from surfrbf.space.vectors import triple


def density(tree: PointTree, queries: Floats, radius: float, weights: Singles | None = None) -> tuple[Floats, Floats]:
    """The sums (n,) over the tree's points, and their gradients (n, 3). Fastest when consecutive queries lie close."""
    found, weights = np.empty((len(queries), 4)), np.empty(0, np.float32) if weights is None else weights
    in_stretches(
        lambda a, b: _sum(a, b, tree, queries, float(radius), weights, found, aligned(3, WIDTH)), queries, 2048
    )
    return found[:, 0], found[:, 1:]


@kernel
def _sum(
    start: int,
    stop: int,
    tree: PointTree,
    queries: Floats,
    radius: float,
    weights: Singles,
    found: Floats,
    scratch: Singles,
) -> None:
    inverse = 1 / (radius * radius)
    for first in range(start, stop, WIDTH):
        origin, node = triple(queries, first), 0
        packet, sums = pack(scratch, queries, first, stop, origin), (splat(0.0), splat(0.0), splat(0.0), splat(0.0))
        while node < len(tree.links):
            if not bits(box_distances(tree.boxes, node, packet, origin) < radius * radius):
                node = tree.links[node, SKIP]
                continue
            for point in range(tree.links[node, START], tree.links[node, STOP] * is_leaf(tree, node)):
                gap = offsets(packet, tree.points, point, origin)
                rest = maximum(1.0 - dot(gap, gap) * inverse, 0.0)
                pull = rest * rest * (weights[point] if len(weights) else 1.0)
                sums = sums[0] + pull * rest, sums[1] + pull * gap[0], sums[2] + pull * gap[1], sums[3] + pull * gap[2]
            node += 1
        for query in range(first, min(first + WIDTH, stop)):
            for column in range(4):
                found[query, column] = lane(sums[column], query - first) * (-6 * inverse if column else 1.0)
