"""An octree around the unit cube. Its leaves are the blocks of the fit, or the bricks of the mesher."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from surfrbf.arrays import Flags, Floats, Indices, Ints
from surfrbf.space.tree import morton_codes

DEEPEST = 19  # A cell's three coordinates then fit one key, with a bit to spare for each.
SMALLEST_ROOT = 1.5  # Leaves room around the data for the surface that bridges a missing side.
# Keeps cell walls off the cube's planes of symmetry, where a flat scan would lie exactly between two layers of cells.
_OFF_CENTER = np.array([0.0131, 0.0173, 0.0197])
_SHIFTS = np.array([0, 20, 40])
OCTANTS = np.array([(x, y, z) for z, y, x in itertools.product((0, 1), repeat=3)])


class Octree(NamedTuple):
    """Node 0 is the root.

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


def subdivide(side: float, should_split: Callable[[Floats, Floats], Flags], balanced: bool = False) -> Octree:
    """Split cubes while `should_split(middles, halves)`. If `balanced`, touching leaves differ by a level at most."""
    split: list[Ints] = []
    cells = np.zeros((1, 3), np.int64)
    while len(cells) and len(split) < DEEPEST:
        level = len(split)
        split.append(cells[should_split(_middles(cells, level, side), np.full(len(cells), side / 2 ** (level + 1)))])
        cells = _children(split[-1])
    if balanced:
        for level in range(len(split) - 1, 0, -1):
            parents = ((split[level][:, None] + 2 * OCTANTS - 1).reshape(-1, 3).clip(0, 2**level - 1)) >> 1
            split[level - 1] = np.vstack([split[level - 1], parents])
            split[level - 1] = split[level - 1][np.unique(_keys(split[level - 1]), return_index=True)[1]]
    flags, cells = [], np.zeros((1, 3), np.int64)
    for chosen in split:
        flags.append(np.isin(_keys(cells), _keys(chosen), assume_unique=True, kind="sort"))
        cells = _children(cells[flags[-1]])
    return assemble(side, np.concatenate([*flags, np.zeros(len(cells), bool)]))


def assemble(side: float, is_split: Flags) -> Octree:
    """The octree whose nodes, level by level, are split as flagged."""
    levels, cubes, cells, done = [], [], np.zeros((1, 3), np.int64), 0
    for level in range(DEEPEST + 1):
        levels.append(np.column_stack([cells, np.full(len(cells), level)]))
        cubes.append(np.column_stack([_middles(cells, level, side), np.full(len(cells), side / 2 ** (level + 1))]))
        cells, done = _children(cells[is_split[done : done + len(cells)]]), done + len(cells)
    children = np.where(is_split, 8 * np.cumsum(is_split) - 7, -1)
    return Octree(children.astype(np.int32), np.vstack(levels).astype(np.int32), np.vstack(cubes))


def split_leaves(octree: Octree, nodes: Ints) -> Octree:
    """The octree with these leaves split. Their children follow all other nodes."""
    children = np.r_[octree.children, np.full(8 * len(nodes), -1, np.int32)]
    children[nodes] = len(octree.children) + 8 * np.arange(len(nodes))
    cells = np.column_stack(
        [_children(octree.cells[nodes, :3].astype(np.int64)), np.repeat(octree.cells[nodes, 3] + 1, 8)]
    )
    halves = np.repeat(octree.cubes[nodes, 3:] / 2, 8, axis=0)
    middles = np.repeat(octree.cubes[nodes, :3], 8, axis=0) + halves * np.tile(2 * OCTANTS - 1, (len(nodes), 1))
    return Octree(
        children,
        np.vstack([octree.cells, cells], dtype=np.int32),
        np.vstack([octree.cubes, np.hstack([middles, halves])]),
    )


def leaves(octree: Octree) -> Ints:
    """The leaves in Morton order, so that consecutive ones lie close together."""
    nodes = np.flatnonzero(octree.children < 0)
    cells = octree.cells[nodes]
    return nodes[np.argsort(morton_codes((cells[:, :3] + 0.5) / 2.0 ** cells[:, 3:]))]


def _middles(cells: Ints, level: int, side: float) -> Floats:
    return 0.5 + _OFF_CENTER + side * ((cells + 0.5) / 2**level - 0.5)


def _children(cells: Ints) -> Ints:
    return (2 * cells[:, None] + OCTANTS).reshape(-1, 3)


def _keys(cells: Ints) -> Ints:
    return cells @ (1 << _SHIFTS)
