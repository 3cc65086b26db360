"""A tree of thick discs around pieces of a surface. A position is tested against a node's sixteen children at once.

A box around a slanted piece stands out of the surface, so a distant position is nearer to many boxes than to the
surface. A disc lies flat on it. But it is far too wide for a long piece, so each disc is also cut down to its box.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import double, inline, kernel, step
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, largest, load, maximum, sqrt, total, where
from surfrbf.core.arrays import Floats, Ints, Singles
from surfrbf.space import packets
from surfrbf.space.grouping import grouped_order
from surfrbf.space.packets import Packet
from surfrbf.space.vectors import Triple, along, dot

# A disc's columns: its middle, the half-sides of its box, its unit axis, half of its thickness, and its radius.
MIDDLE, HALVES, AXIS, HEIGHT, RADIUS, COLUMNS = 0, 3, 6, 9, 10, 11


class DiscTree(NamedTuple):
    """The children of node k are the nodes from 16 k + 1 on, and the given discs are the nodes from `first` on.

    children : (nodes, COLUMNS, 16) their discs. A missing child has the sizes -inf, and so is infinitely far away.
    order : (d,) which of the given discs each is.
    """

    children: Singles
    order: Ints
    first: int
    depth: int


def index_discs(discs: Floats) -> DiscTree:
    """One or more (d, COLUMNS) discs in or near the unit cube."""
    depth, first = 1, 1
    while WIDTH**depth < len(discs):
        depth, first = depth + 1, WIDTH * first + 1
    children = aligned((first + len(discs) - 2) // WIDTH + 1, COLUMNS, WIDTH)
    children[:, HALVES:AXIS] = children[:, RADIUS] = -np.inf
    tree = DiscTree(children, grouped_order(discs[:, :HALVES].copy()), first, depth)
    _bound_nodes(tree, discs)
    return tree


@inline
def squares_to_children(tree: DiscTree, node: int, spot: Triple) -> Lanes:
    row, children = node * COLUMNS, tree.children
    gap, halves = towards(spot, rows_at(children, row + MIDDLE)), rows_at(children, row + HALVES)
    height, reach = cylindrical(gap, rows_at(children, row + AXIS))
    above = maximum(height - load(children, (row + HEIGHT) * WIDTH), 0.0)
    beside = maximum(reach - load(children, (row + RADIUS) * WIDTH), 0.0)
    x, y, z = towards((abs(gap[0]), abs(gap[1]), abs(gap[2])), halves)
    outside = maximum(x, 0.0), maximum(y, 0.0), maximum(z, 0.0)
    return maximum(above * above + beside * beside, packets.dot(outside, outside))


@inline
def rows_at(array: Singles, row: int) -> Packet:
    """Three consecutive rows of an array whose rows are sixteen long."""
    return load(array, row * WIDTH), load(array, (row + 1) * WIDTH), load(array, (row + 2) * WIDTH)


@inline
def towards(spot: Triple | Packet, starts: Packet) -> Packet:
    return spot[0] - starts[0], spot[1] - starts[1], spot[2] - starts[2]


@inline
def cylindrical(gap: Packet, axis: Triple | Packet) -> tuple[Lanes, Lanes]:
    """The lengths of vectors along a unit axis, and across it."""
    height = gap[0] * axis[0] + gap[1] * axis[1] + gap[2] * axis[2]
    rest = gap[0] - height * axis[0], gap[1] - height * axis[1], gap[2] - height * axis[2]
    return abs(height), sqrt(packets.dot(rest, rest))


@inline
def mean_axis(vectors: Packet) -> Triple:
    """The direction of their sum, or any if that is nothing."""
    summed = double(total(vectors[0])), double(total(vectors[1])), double(total(vectors[2]))
    length = np.sqrt(dot(summed, summed))
    return along((0.0, 0.0, 0.0), 1 / length, summed) if length > 0 else (1.0, 0.0, 0.0)


@inline
def box_around(lows: Packet, highs: Packet) -> tuple[Triple, Triple]:
    """The middle and the half-sides of the box around sixteen boxes."""
    low = -double(largest(-lows[0])), -double(largest(-lows[1])), -double(largest(-lows[2]))
    halves = (largest(highs[0]) - low[0]) / 2, (largest(highs[1]) - low[1]) / 2, (largest(highs[2]) - low[2]) / 2
    return along(low, 1.0, halves), halves


@step
def _enclose(children: Singles, node: int) -> tuple[float, ...]:
    """The disc around a node's children."""
    row = node * COLUMNS
    middles, axes = rows_at(children, row + MIDDLE), rows_at(children, row + AXIS)
    heights, radii = load(children, (row + HEIGHT) * WIDTH), load(children, (row + RADIUS) * WIDTH)
    x, y, z = rows_at(children, row + HALVES)
    (middle, halves), axis = box_around(towards(middles, (x, y, z)), towards(middles, (-x, -y, -z))), mean_axis(axes)
    (above, beside), (cosines, sines) = cylindrical(towards(middle, middles), axis), cylindrical(axes, axis)
    height = largest(where(radii >= 0.0, above + heights * cosines + radii * sines, 0.0))
    return middle + halves + axis + (double(height), double(largest(beside + heights * sines + radii)))


@kernel
def _bound_nodes(tree: DiscTree, discs: Floats) -> None:
    children = tree.children
    for at, given in enumerate(tree.order):
        parent, child = divmod(tree.first + at - 1, WIDTH)
        for column in range(COLUMNS):
            children[parent, column, child] = discs[given, column]
    for node in range(len(children) - 1, 0, -1):
        if children[node, RADIUS, 0] >= 0:
            (parent, child), disc = divmod(node - 1, WIDTH), _enclose(children, node)
            for column in range(COLUMNS):
                children[parent, column, child] = disc[column]
