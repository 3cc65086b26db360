"""The winding number blurred over a width, and its slope. Each dipole's distance r is replaced by √(r² + width²)."""

import numpy as np

from surfrbf.compute.jit import inline, kernel
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, lane, load, splat, sqrt
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.packets import Packet, dot, offsets, pack
from surfrbf.space.stretches import in_stretches
from surfrbf.space.tree import SKIP, START, STOP, is_leaf
from surfrbf.space.vectors import triple
from surfrbf.space.winding import MIDDLE, REACH, Dipoles

Sums = tuple[Lanes, Lanes, Lanes, Lanes]


def smooth_winding(dipoles: Dipoles, queries: Floats, widths: Singles) -> tuple[Singles, Singles]:
    """The number (n,), and the way (n, 3) in which it falls: outward. Fastest when consecutive queries lie close."""
    found, padded = np.empty((len(queries), 4), np.float32), np.r_[widths, np.ones(WIDTH)].astype(np.float32)
    in_stretches(lambda a, b: _sum(a, b, dipoles, queries, padded, found, aligned(3, WIDTH)), queries, 1024)
    return found[:, 0], found[:, 1:]


@inline
def _add(sums: Sums, gap: Packet, blur: Lanes, rows: Floats | Singles, at: int) -> Sums:
    inverse_square = 1.0 / (dot(gap, gap) + blur)
    inverse_cube = inverse_square * sqrt(inverse_square)
    flux = (gap[0] * rows[at, 0] + gap[1] * rows[at, 1] + gap[2] * rows[at, 2]) * inverse_cube
    pull = 3.0 * flux * inverse_square
    return (
        sums[0] - flux,
        sums[1] + inverse_cube * rows[at, 0] - pull * gap[0],
        sums[2] + inverse_cube * rows[at, 1] - pull * gap[1],
        sums[3] + inverse_cube * rows[at, 2] - pull * gap[2],
    )


@kernel
def _sum(
    start: int, stop: int, dipoles: Dipoles, queries: Floats, widths: Singles, found: Singles, scratch: Singles
) -> None:
    tree, middles = dipoles.tree, dipoles.of_nodes[:, MIDDLE:]
    for first in range(start, stop, WIDTH):
        origin, blur = triple(queries, first), load(widths, first) * load(widths, first)
        packet, node = pack(scratch, queries, first, stop, origin), 0
        sums = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
        while node < len(tree.links):
            gap = offsets(packet, middles, node, origin)
            if not bits(dot(gap, gap) + blur < 2 * dipoles.of_nodes[node, REACH]):  # A slope needs a wider berth.
                sums, node = _add(sums, gap, blur, dipoles.of_nodes, node), tree.links[node, SKIP]
                continue
            if is_leaf(tree, node):
                for point in range(tree.links[node, START], tree.links[node, STOP]):
                    sums = _add(sums, offsets(packet, tree.points, point, origin), blur, dipoles.of_points, point)
            node += 1
        for query in range(first, min(first + WIDTH, stop)):
            for column in range(4):
                found[query, column] = lane(sums[column], query - first) * (0.25 / np.pi)
