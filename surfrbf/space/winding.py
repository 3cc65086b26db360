"""Which side of an oriented cloud a position is on, from sums over the cloud in which distant points are merged.

The winding number (Barill et al. 2018) is 1 inside a closed surface and 0 outside, and passes smoothly between the
two in a hole. An open surface has no inside, so there the side comes from the tangent planes of the closest points.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import double, inline, kernel, signed, step
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, lane, minimum, splat, sqrt
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.packets import Packet, dot, offsets, pack
from surfrbf.space.stretches import in_stretches
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf
from surfrbf.space.vectors import Triple, triple

# A cluster counts as one point from this many of its radii away; the winding number is then within about 0.1.
_FAR = 1.7
_AREA, _CLUTTER, MIDDLE, REACH = 3, 4, 5, 8
Sums = tuple[Lanes, Lanes, Lanes, Lanes]


class Dipoles(NamedTuple):
    """Rows of normal times area, area, and area of clutter.

    A node's row goes on with its middle, and the squared distance from which it counts as one point.
    """

    tree: PointTree
    of_points: Singles
    of_nodes: Floats


def make_dipoles(tree: PointTree, normals: Singles, areas: Singles, clutter: Singles | None = None) -> Dipoles:
    dipoles = Dipoles(tree, np.empty((len(normals), 5), np.float32), np.empty((len(tree.links), 9)))
    return refill_dipoles(dipoles, normals, areas, np.zeros_like(areas) if clutter is None else clutter)


def refill_dipoles(dipoles: Dipoles, normals: Singles, areas: Singles, clutter: Singles) -> Dipoles:
    """In place. `clutter` (n,) from 0 to 1 marks points with no sides, such as foliage: all around them is outside."""
    dipoles.of_nodes.fill(0)
    _fill_points(dipoles.of_points, normals, areas, clutter)
    merge_nodes(0, len(dipoles.of_nodes), dipoles)
    return dipoles


def winding_numbers(dipoles: Dipoles, queries: Floats) -> Floats:
    numbers = np.empty(len(queries))
    in_stretches(lambda a, b: _winding_numbers(a, b, dipoles, queries, numbers, aligned(3, WIDTH)), queries, 1024)
    return numbers


@inline
def _add(sums: Sums, gap: Packet, rows: Floats | Singles, at: int, scale: float) -> Sums:
    winding, height, weight, closest = sums
    area = rows[at, _AREA] * scale * scale
    square = dot(gap, gap) * (scale * scale)
    soft = square + 0.1 * area  # Keeps a query that falls on a point finite.
    root = sqrt(soft)
    inverse_cube = 1.0 / (soft * root)
    flux = (gap[0] * rows[at, 0] + gap[1] * rows[at, 1] + gap[2] * rows[at, 2]) * (scale * scale * scale) * inverse_cube
    return (
        winding - flux,
        height + (flux + rows[at, _CLUTTER] * scale * scale * inverse_cube * root) * inverse_cube,
        weight + area * inverse_cube * inverse_cube,
        minimum(closest, square),
    )


@step
def probe_cloud(dipoles: Dipoles, packet: Packet, origin: Triple, scale: float) -> Packet:
    """The winding number, the height above the closest tangent planes, and roughly the distance to the cloud.

    The two lengths come multiplied by `scale`, which should bring them near 1: float32 holds their sixth power.
    """
    tree, middles = dipoles.tree, dipoles.of_nodes[:, MIDDLE:]
    sums = splat(0.0), splat(0.0), splat(1e-36), splat(np.inf)
    node = 0
    while node < len(tree.links):
        gap = offsets(packet, middles, node, origin)
        if not bits(dot(gap, gap) < dipoles.of_nodes[node, REACH]):
            sums = _add(sums, gap, dipoles.of_nodes, node, scale)
            node = tree.links[node, SKIP]
            continue
        if is_leaf(tree, node):
            for point in range(tree.links[node, START], tree.links[node, STOP]):
                sums = _add(sums, offsets(packet, tree.points, point, origin), dipoles.of_points, point, scale)
        node += 1
    return sums[0] * (0.25 / np.pi), sums[1] / sums[2], sqrt(sums[3])


@kernel
def _winding_numbers(
    start: int, stop: int, dipoles: Dipoles, queries: Floats, numbers: Floats, scratch: Singles
) -> None:
    for first in range(start, stop, WIDTH):
        origin = triple(queries, first)
        winding = probe_cloud(dipoles, pack(scratch, queries, first, stop, origin), origin, double(1.0))[0]
        for query in range(first, min(first + WIDTH, stop)):
            numbers[query] = lane(winding, query - first)


@inline
def _absorb(merged: Floats, node: int, rows: Floats | Singles, at: int, position: Triple) -> None:
    for column in range(MIDDLE):
        merged[node, column] += rows[at, column]
    for axis in range(3):
        merged[node, MIDDLE + axis] += position[axis] * rows[at, _AREA]


@kernel
def _fill_points(of_points: Singles, normals: Singles, areas: Singles, clutter: Singles) -> None:
    for point in range(len(areas)):
        for axis in range(3):
            of_points[point, axis] = normals[point, axis] * areas[point] * (1 - clutter[point])
        of_points[point, _AREA], of_points[point, _CLUTTER] = areas[point], areas[point] * clutter[point]


@kernel
def merge_nodes(start: int, stop: int, dipoles: Dipoles) -> None:
    """Fill in the rows of some nodes, which are zero, given those of all later ones."""
    tree, of_points, of_nodes = dipoles
    middles = of_nodes[:, MIDDLE:]
    for node in range(stop - 1, start - 1, -1):
        if is_leaf(tree, node):
            for point in range(tree.links[node, START], tree.links[node, STOP]):
                _absorb(of_nodes, node, of_points, point, triple(tree.points, point))
        else:
            for child in (node + 1, signed(tree.links[node + 1, SKIP])):
                _absorb(of_nodes, node, of_nodes, child, triple(middles, child))
        for axis in range(3):
            middle = middles[node, axis] = middles[node, axis] / of_nodes[node, _AREA]
            radius = max(middle - tree.boxes[node, axis], tree.boxes[node, 3 + axis] - middle)
            of_nodes[node, REACH] += (_FAR * radius) ** 2
