"""An octree around the unit cube. Its leaves are the blocks of the fit, or the bricks of the mesher."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from surfrbf.core.arrays import Flags, Floats, Indices, Ints
from surfrbf.space.tree import morton_codes

DEEPEST = 27  # The coordinates of the cells within a brick then fit 32 bits.
SMALLEST_ROOT = 1.5  # Leaves room around the data for the surface that bridges a missing side.
# Keeps cell walls off the cube's planes of symmetry, where a flat scan would lie exactly between two layers of cells.
_OFF_CENTER = np.array([0.0131, 0.0173, 0.0197])
# Three coordinates have more bits than a key. With these odd factors, two cells share one by a chance of 2⁻⁶⁴.
_FACTORS = np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F])
ROOT = np.zeros(4, np.int64)
OCTANTS = np.array([(x, y, z) for z, y, x in itertools.product((0, 1), repeat=3)])
_DOUBLING, _STEPS = np.array([2, 2, 2, 1], np.int32), np.column_stack([OCTANTS, [1] * 8]).astype(np.int32)
Criterion = Callable[[Floats, Floats], Flags]


class Octree(NamedTuple):
    """Node 0 is the root, which may be one cell of a larger octree.

    children : (nodes,) the first of eight consecutive children, in the order of OCTANTS; -1 for a leaf.
    cells : (nodes, 4) the integer position among the cells of the node's level, and that level.
    cubes : (nodes, 4) the middle, and half the side.
    """

    children: Indices
    cells: Indices
    cubes: Floats


def root_side(typical_leaf: float) -> float:
    """The side of the smallest root that has cells of this side."""
    return float(typical_leaf * 2 ** np.ceil(np.log2(SMALLEST_ROOT / typical_leaf)))


def subdivide(side: float, should_split: Criterion, balanced: bool = False, root: Ints = ROOT) -> Octree:
    """Split cubes while `should_split(middles, halves)`. If `balanced`, touching leaves differ by a level at most."""
    splits = find_splits(side, should_split, root)
    return from_splits(side, balance(splits) if balanced else splits, root)


def find_splits(side: float, should_split: Criterion, root: Ints = ROOT) -> Ints:
    """(s, 4) the cells to split, from the cell `root` down."""
    splits, cells = [np.empty((0, 4), np.int64)], root[None].astype(np.int64)
    while len(cells) and cells[0, 3] < DEEPEST:
        cubes = cubes_of(cells, side)
        splits.append(cells[should_split(cubes[:, :3].copy(), cubes[:, 3].copy())])
        cells = cells_below(splits[-1])
    return np.vstack(splits)


def balance(splits: Ints) -> Ints:
    """With the further splits after which touching leaves differ by a level at most."""
    levels = [splits[splits[:, 3] == level] for level in range(splits[:, 3].max(initial=0) + 1)]
    for level in range(len(levels) - 1, 0, -1):
        cells = levels[level][:, :3]
        parents = [(cells + way).clip(0, 2**level - 1) >> 1 for way in 2 * OCTANTS - 1]
        cells = np.vstack([levels[level - 1][:, :3], *parents])
        order = np.argsort(keys := _keys(cells))
        cells = cells[order[np.r_[True, np.diff(keys[order]) != 0]]]
        levels[level - 1] = np.column_stack([cells, np.full(len(cells), level - 1)])
    return np.vstack(levels)


def from_splits(side: float, splits: Ints, root: Ints = ROOT) -> Octree:
    flags, cells = [], root[None].astype(np.int64)
    while len(cells):
        chosen = splits[splits[:, 3] == cells[0, 3]]
        flags.append(np.isin(_keys(cells), _keys(chosen), assume_unique=True, kind="sort"))
        cells = cells_below(cells[flags[-1]])
    return assemble(side, np.concatenate(flags), root)


def assemble(side: float, is_split: Flags, root: Ints = ROOT) -> Octree:
    """The octree whose nodes, level by level, are split as flagged."""
    levels, done = [root[None].astype(np.int32)], 0
    while len(cells := levels[-1]):
        levels.append(cells_below(cells[is_split[done : done + len(cells)]]))
        done += len(cells)
    cells, children = np.vstack(levels), np.where(is_split, 8 * np.cumsum(is_split) - 7, -1)
    return Octree(children.astype(np.int32), cells, cubes_of(cells, side))


def children_of(octree: Octree, nodes: Ints) -> Octree:
    """The rows of the eight leaves into which each of these nodes would split."""
    halves = np.repeat(octree.cubes[nodes, 3:] / 2, 8, axis=0)
    middles = np.repeat(octree.cubes[nodes, :3], 8, axis=0) + halves * np.tile(2 * OCTANTS - 1, (len(nodes), 1))
    return Octree(np.full(8 * len(nodes), -1, np.int32), cells_below(octree.cells[nodes]), np.hstack([middles, halves]))


def leaves(octree: Octree) -> Ints:
    """The leaves in Morton order, so that consecutive ones lie close together."""
    nodes = np.flatnonzero(octree.children < 0)
    cells = octree.cells[nodes]
    return nodes[np.argsort(morton_codes((cells[:, :3] + 0.5) / 2.0 ** cells[:, 3:]), kind="stable")]


def cubes_of(cells: Ints | Indices, side: float) -> Floats:
    """(n, 4) the middles and half-sides of cells, under a root of this side."""
    cubes = np.empty((len(cells), 4))
    shares = np.ldexp(1.0, -cells[:, 3])
    for axis in range(3):
        cubes[:, axis] = 0.5 + _OFF_CENTER[axis] + side * ((cells[:, axis] + 0.5) * shares - 0.5)
    cubes[:, 3] = side / 2 * shares
    return cubes


def cells_below(cells: np.ndarray) -> np.ndarray:
    """(8n, 4) the children of (n, 4) cells."""
    return ((cells * _DOUBLING)[:, None] + _STEPS).reshape(-1, 4)


def _keys(cells: Ints) -> Ints:
    return cells[:, :3] @ _FACTORS
