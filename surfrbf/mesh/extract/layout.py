"""Lays out the mesher's bricks, so that their cells have the size that the sizing field asks for."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Ints
from surfrbf.mesh.extract.sizing import PLANNING, TRIANGLES_PER_CELL, SizingField
from surfrbf.rbf.field import Field, evaluate
from surfrbf.space.octree import Octree, root_side
from surfrbf.space.tree import PointTree, box_sums, running_sums
from surfrbf.space.vectors import lengths

BRICK = 8  # Cells along a brick's side.
_MARGIN = 1.2  # A brick's size follows the sites within this many half-sides of its middle.
_SEED_REACH = 1 + 1.1 / BRICK  # A plane within half a cell of a brick's wall shows only with the brick beyond.
CORNER = 1.8  # In half-sides: a surface this close to a cube's middle may cut a corner.
_GAP, _SPARSER = 1.5, 0.9  # Random points leave gaps of so many spacings, which are taken at this quantile.


class Layout(NamedTuple):
    """The sizing field's tree and the side of the bricks' root, with running sums over the sites.

    densities : of 1, and of the cells that each asks for in a unit of area.
    amounts : of each one's area, and of the triangles that it asks for.
    even : the side of all cells, if it is set, and how far from a site the surface still gets it.
    stride : how many samples a site stands for.
    """

    field: Field
    tree: PointTree
    side: float
    densities: Floats
    amounts: Floats
    even: tuple[float, float] | None
    stride: int

    def too_coarse(self, middles: Floats, halves: Floats) -> Flags:
        count, density = box_sums(self.tree, self.densities, middles, _MARGIN * halves).T
        coarse = density * (2 * halves / BRICK) ** 2 > 2 * count
        if self.even is not None:  # Such bricks may be far smaller than the gaps between sites.
            cell, reach = self.even
            rows = np.flatnonzero(~coarse & ((2 * halves / BRICK) ** 2 > 2 * cell**2))
            rows = rows[box_sums(self.tree, self.densities, middles[rows], halves[rows] + reach)[:, 0] > 0]
            coarse[rows] = self.may_cross(middles[rows], halves[rows])
        return coarse

    def may_cross(self, middles: Floats, halves: Floats) -> Flags:
        """Whether the surface seems to pass through each cube, as seen from its middle."""
        probed = evaluate(self.field, middles)
        return np.abs(probed[:, 0]) < CORNER * halves * lengths(probed[:, 1:])


def make_layout(tiling: Tiling, field: Field, sizing: SizingField, side: float | None, scale: float) -> Layout:
    """For cells of the given `side`, or else of the sizing field's sizes times `scale`.

    Cells come in powers of two of one size, which is the one that most sites ask for.
    """

    def sizes(rows: slice) -> Floats:
        own = np.float32(scale) * sizing.sizes[rows]
        return own.astype(float) if side is None else np.full(len(own), side)

    some, tiles, areas = (
        slice(None, None, 1 + len(sizing.sizes) // PLANNING),
        tiling.tiles(len(sizing.sizes)),
        sizing.areas,
    )
    octaves = np.exp(2j * np.pi * np.log2(sizes(some))).mean()
    return Layout(
        field,
        sizing.tree,
        root_side(BRICK * 2 ** (np.angle(octaves) / (2 * np.pi))),
        tiling.store.running_sums(running_sums(np.ones_like(areas[rows]), sizes(rows) ** -2.0) for rows in tiles),
        tiling.store.running_sums(
            running_sums(areas[rows], TRIANGLES_PER_CELL * areas[rows] / sizes(rows) ** 2) for rows in tiles
        ),
        None if side is None else (side, _GAP * float(np.sqrt(np.quantile(areas[some], _SPARSER)))),
        sizing.stride,
    )


def find_seeds(layout: Layout, octree: Octree, nodes: Ints) -> tuple[Flags, Floats]:
    """Which of these bricks hold data, and the triangles to expect in each."""
    middles, halves = octree.cubes[nodes, :3].copy(), octree.cubes[nodes, 3].copy()
    areas, nearby = (box_sums(layout.tree, layout.amounts, middles, reach * halves)[:, 0] for reach in (1, _SEED_REACH))
    return nearby > 0, TRIANGLES_PER_CELL * areas / (2 * halves / BRICK) ** 2
