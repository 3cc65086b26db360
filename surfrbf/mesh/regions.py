"""Cuts the octree of bricks into regions that are each at most a tile's work."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Ints
from surfrbf.core.options import FEWEST_TRIANGLES, TRIANGLES_PER_POINT
from surfrbf.mesh.extract.layout import Layout, find_seeds
from surfrbf.space.octree import ROOT, balance, cells_below, cubes_of, find_splits, from_splits
from surfrbf.space.regions import find_regions
from surfrbf.space.tree import BITS, box_sums

# In a brick's own sides, how far from the region it may be. An object needs the bricks that touch it. A scene needs to
# see across the gaps that it fills.
OBJECT_MARGIN, SCENE_MARGIN = 0.5, 2.5
_LAYING = 0.1  # Laying out bricks takes less than this share of the work of meshing them.
_EXCESS = 5  # With bricks for so many times its triangles, as around many small parts, even a mesh in memory is cut.
_TRIANGLES_PER_SPLIT = 300  # Each split adds seven bricks, and a smooth surface crosses a third of them.


class Region(NamedTuple):
    """A cell (4,) under a root of this side; a bound on the sites in it; and the (s, 4) split cells in and near it."""

    side: float
    cell: Ints
    room: int
    splits: Ints

    @property
    def cube(self) -> Floats:
        return cubes_of(self.cell[None], self.side)[0]


def divide(
    tiling: Tiling, layout: Layout, budget: float = np.inf, is_crowded: bool = False
) -> tuple[list[Region], Floats]:
    """The regions in Morton order, and the share of a tile's work in each.

    Unless the mesh will be over its `budget` and so be planned again, the store must have room for it. The surface
    `is_crowded` if it may run on through every brick, as a scene's does between its data.
    """
    splits, table = _find_splits(tiling, layout), tiling.store.table()
    most = TRIANGLES_PER_POINT * float(tiling.tile)
    if tiling.is_whole:
        octree, most = from_splits(layout.side, splits), _EXCESS * max(layout.amounts[-1, 1], FEWEST_TRIANGLES)
        triangles = find_seeds(layout, octree, np.flatnonzero(octree.children < 0))[1].sum()
        followed = min(len(splits) * _TRIANGLES_PER_SPLIT, most) * (2 if is_crowded else 1)
        tiling.store.expect(max(triangles, followed) if triangles <= budget else 0)
    most, cells, shares, ranges = most / _TRIANGLES_PER_SPLIT, [], [], []
    for cell, near, count in _cut(ROOT, splits, layout.side, most):
        cells.append(cell)
        shares.append(count / most)
        ranges.append(table.add(splits=near)["splits"])
    cubes, splits = cubes_of(np.array(cells), layout.side), table.arrays()["splits"]
    sites = box_sums(layout.tree, layout.densities, cubes[:, :3].copy(), cubes[:, 3].copy())[:, 0]
    each = zip(cells, sites, ranges, strict=True)
    return [Region(layout.side, cell, int(count) + 1, splits[rows]) for cell, count, rows in each], np.array(shares)


def in_window(cubes: Floats, cube: Floats, margin: float) -> Flags:
    """Which of the (n, 4) cubes are within so many of their own sides of the cube (4,)."""
    return np.abs(cubes[:, :3] - cube[:3]).max(axis=1) < cube[3] + (1 + 2 * margin) * cubes[:, 3]


def _find_splits(tiling: Tiling, layout: Layout) -> Ints:
    """All cells that the octree of bricks splits."""
    top, nodes, shares = find_regions(
        layout.side, layout.tree, layout.amounts, TRIANGLES_PER_POINT * float(tiling.tile), layout.too_coarse
    )
    below = tiling.map_small(_splits_in, ((layout, top.cells[node]) for node in nodes), _LAYING * shares)
    return balance(np.vstack([top.cells[top.children >= 0], *below]))


def _splits_in(layout: Layout, cell: Ints) -> Ints:
    return find_splits(layout.side, layout.too_coarse, cell)


def _cut(cell: Ints, splits: Ints, side: float, most: float) -> Iterator[tuple[Ints, Ints, int]]:
    """Each region under a cell, the splits near it, and how many are in it. None is below the Morton code's cells."""
    cube, cubes = cubes_of(cell[None], side)[0], cubes_of(splits, side)
    count = int(np.count_nonzero(in_window(cubes, cube, -1 / 2) & (splits[:, 3] >= cell[3])))
    splits = splits[in_window(cubes, cube, SCENE_MARGIN)]
    del cubes
    if count <= max(most, 1) or cell[3] == BITS:
        yield cell, splits, count
    else:
        for child in cells_below(cell[None]):
            yield from _cut(child, splits, side, most)
