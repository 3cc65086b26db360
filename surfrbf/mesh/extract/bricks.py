"""Samples the field in bricks of cells, following the surface from the data into the bricks that it reaches.

Values stand at the cells' middles, so each is computed once. The cubes that get contoured join eight neighboring
middles; where bricks of two sizes meet, some of the eight coincide, and the surface has no cracks (Wald 2020).
"""

import itertools
from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import flag, inline, kernel, signed, step, unsigned
from surfrbf.compute.lanes import WIDTH, aligned, bits, load, lowest_bit, splat, store
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Flags, Indices, Ints, Singles
from surfrbf.mesh.extract.layout import BRICK
from surfrbf.rbf.field import VALUE, Field, blend, workspace
from surfrbf.space.octree import Octree
from surfrbf.space.vectors import triple

CELLS = BRICK**3
PADDED = BRICK + 2
# The 27 directions from a brick, itself included, are numbered x + 3y + 9z from 0 to 2 along each axis.
OWN_DIRECTION = 13
_SIDE = [0, *[1] * BRICK, 2]
DIRECTION = np.array([_SIDE[x] + 3 * _SIDE[y] + 9 * _SIDE[z] for z, y, x in itertools.product(range(PADDED), repeat=3)])
DIRECTION = DIRECTION.reshape(PADDED, PADDED, PADDED)
# For each cube of a padded brick, a bit for each direction that its corners lie in.
TOUCHED = np.bitwise_or.reduce(np.lib.stride_tricks.sliding_window_view(1 << DIRECTION, (2, 2, 2)), axis=(3, 4, 5))
_MIDDLES = np.ascontiguousarray((np.indices((BRICK,) * 3)[::-1].reshape(3, -1) + 0.5) * (2 / BRICK) - 1, np.float32)


class Bricks(NamedTuple):
    """The sampled leaves of an octree.

    slots : (nodes,) each node's row in the other arrays, or -1.
    nodes : (b,) each row's node.
    around : (b, 27) the neighbor in each direction: a leaf as large or larger, a split node as large, or -1.
    values : (b, CELLS) the field at the cells' middles, x fastest.
    """

    octree: Octree
    slots: Indices
    nodes: Ints
    around: Indices
    values: Singles


def make_padded() -> Singles:
    return aligned(PADDED, PADDED, WIDTH)


def follow_surface(field: Field, octree: Octree, seeds: Ints, allowed: Flags, steps: float = np.inf) -> Bricks:
    """Sample the leaves `seeds`, and every `allowed` (nodes,) leaf that the surface leads to within so many steps."""
    most = np.count_nonzero(octree.children < 0)  # Rows that are never written take no memory.
    slots = np.full(len(octree.children), -1, np.int32)
    nodes, around, values = (
        np.empty(most, np.int64),
        np.empty((most, 27), np.int32),
        np.empty((most, CELLS), np.float32),
    )
    count, fresh = 0, seeds
    while fresh.size and steps >= 0:
        first, count = count, count + len(fresh)
        nodes[first:count], slots[fresh] = fresh, np.arange(first, count)
        bricks = Bricks(octree, slots, nodes[:count], around[:count], values[:count])
        fresh, steps = np.flatnonzero(_extend(field, bricks, first) & allowed), steps - 1
    return bricks


def _extend(field: Field, bricks: Bricks, first: int) -> Flags:
    """Sample the rows from `first` on, and mark the leaves that the surface now runs into."""
    count = len(bricks.nodes)
    in_pieces(lambda a, b: _sample(first + a, first + b, field, bricks, *workspace(CELLS)), count - first, 128)
    is_fresh = np.append(bricks.slots >= first, False)
    changed = np.flatnonzero(is_fresh[bricks.around].any(axis=1))
    wanted = np.zeros(len(bricks.slots), bool)
    in_pieces(lambda a, b: _request(changed[a:b], bricks, make_padded(), wanted), len(changed), 512)
    return wanted & (bricks.slots < 0)


@inline
def _neighbor(octree: Octree, node: int, direction: int) -> int:
    level = octree.cells[node, 3]
    x, y = octree.cells[node, 0] + direction % 3 - 1, octree.cells[node, 1] + direction // 3 % 3 - 1
    z = octree.cells[node, 2] + direction // 9 - 1
    if (x | y | z) >> level:
        return -1
    found = 0
    while level and octree.children[found] >= 0:
        level -= 1
        found = octree.children[found] + (x >> level & 1) + 2 * (y >> level & 1) + 4 * (z >> level & 1)
    return found


@kernel
def _sample(start: int, stop: int, field: Field, bricks: Bricks, work: Singles, stack: Indices) -> None:
    for slot in range(start, stop):
        node = bricks.nodes[slot]
        half = bricks.octree.cubes[node, 3]
        for at in range(0, 3 * CELLS, WIDTH):
            store(work, at, load(_MIDDLES, at) * half)
        blend(field, triple(bricks.octree.cubes, node), work, stack, flag(False))
        for at in range(0, CELLS, WIDTH):
            store(bricks.values, slot * CELLS + at, load(work, VALUE * CELLS + at))
        for direction in range(27):
            bricks.around[slot, direction] = _neighbor(bricks.octree, node, direction)
        _close_at_root(bricks, slot)


@inline
def _close_at_root(bricks: Bricks, slot: int) -> None:
    """Make the root's outermost cells count as outside, so that every surface closes."""
    for axis in range(3):
        for side in range(2):
            if bricks.around[slot, OWN_DIRECTION + (2 * side - 1) * 3**axis] < 0:
                for cell in range(CELLS):
                    if cell // BRICK**axis % BRICK == side * (BRICK - 1):
                        bricks.values[slot, cell] = abs(bricks.values[slot, cell])


@inline
def _span(side: int) -> tuple[int, int]:
    return (0, 1, PADDED - 1)[side], (1, PADDED - 1, PADDED)[side]


@inline
def source(bricks: Bricks, slot: int, z: int, y: int, x: int) -> int:
    """Where in `bricks.values`, taken as flat, a padded cell's value stands; negative if it is missing."""
    cells, node, other = bricks.octree.cells, bricks.nodes[slot], bricks.around[slot, DIRECTION[z, y, x]]
    shift, place = signed(cells[node, 3] - cells[other, 3]), signed(bricks.slots[other])
    for axis, at in ((2, z), (1, y), (0, x)):
        place = place * BRICK + (BRICK * cells[node, axis] + at - 1 >> shift & BRICK - 1)
    return place


@inline
def _copy_side(bricks: Bricks, slot: int, direction: int, padded: Singles) -> None:
    """Copy the cells that lie in one direction, line by line."""
    (z0, z1), (y0, y1), (x0, x1) = _span(direction // 9), _span(direction // 3 % 3), _span(direction % 3)
    cells, node, other = bricks.octree.cells, bricks.nodes[slot], bricks.around[slot, direction]
    shift, values = signed(cells[node, 3] - cells[other, 3]), bricks.values[bricks.slots[other]]
    low = BRICK * cells[node, 0] - 1, BRICK * cells[node, 1] - 1, BRICK * cells[node, 2] - 1
    for z in range(z0, z1):
        for y in range(y0, y1):
            line = BRICK * ((low[1] + y >> shift & BRICK - 1) + BRICK * (low[2] + z >> shift & BRICK - 1))
            for x in range(x0, x1):
                padded[unsigned(z), unsigned(y), unsigned(x)] = values[
                    unsigned(line + (low[0] + x >> shift & BRICK - 1))
                ]


@step
def pad(bricks: Bricks, slot: int, padded: Singles) -> int:
    """Fill `padded` with a brick and a layer of its neighbors' cells, NaN where those are unknown or finer.

    Returns a bit for each direction in which they are.
    """
    for at in range(0, padded.size, WIDTH):
        store(padded, at, splat(np.nan))
    for z in range(BRICK):
        for y in range(BRICK):
            for x in range(BRICK):
                padded[z + 1, y + 1, x + 1] = bricks.values[unsigned(slot), x + BRICK * (y + BRICK * z)]
    missing = 0
    for direction in range(27):
        other = bricks.around[slot, direction]
        if other < 0 or bricks.slots[other] < 0:
            missing |= 1 << direction
        elif direction != OWN_DIRECTION:
            _copy_side(bricks, slot, direction, padded)
    return missing


@inline
def crossed_cubes(padded: Singles, z: int, y: int) -> int:
    """A bit for each cube along a line whose known corners are not all on one side."""
    inside = outside = 0
    for corner in range(4):
        line = load(padded, WIDTH * (PADDED * (z + (corner >> 1)) + y + (corner & 1)))
        inside, outside = inside | bits(line < 0.0), outside | bits(line >= 0.0)
    return (inside | inside >> 1) & (outside | outside >> 1) & (1 << PADDED - 1) - 1


@kernel
def _request(changed: Ints, bricks: Bricks, padded: Singles, wanted: Flags) -> None:
    """Mark the leaves that hold the missing corners of crossed cubes."""
    for slot in changed:
        missing, needed = pad(bricks, slot, padded), 0
        for z in range(PADDED - 1):
            for y in range(PADDED - 1):
                crossed = crossed_cubes(padded, z, y)
                while crossed:
                    needed |= TOUCHED[z, y, lowest_bit(crossed)]
                    crossed &= crossed - 1
        for direction in range(27):
            if (needed & missing) >> direction & 1 and bricks.around[slot, direction] >= 0:
                _want(bricks.octree, signed(bricks.around[slot, direction]), direction, wanted)


@inline
def _want(octree: Octree, node: int, direction: int, wanted: Flags) -> None:
    """Mark a neighbor, or those of its children that touch the brick."""
    if octree.children[node] < 0:
        wanted[node] = True
        return
    for octant in range(8):
        touches = True
        for axis in range(3):
            touches &= direction // 3**axis % 3 != 2 * (octant >> axis & 1)
        if touches:
            wanted[octree.children[node] + octant] = True
