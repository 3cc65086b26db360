"""Lays out the mesher's bricks, so that their cells have the size that the guide asks for."""

import numpy as np

from surfrbf.arrays import Flags, Floats, Ints
from surfrbf.mesh.guide import TRIANGLES_PER_CELL, Guide
from surfrbf.space.octree import Octree, leaves, root_side, subdivide
from surfrbf.space.tree import box_sums, running_sums

BRICK = 8  # Cells along a brick's side.
_MARGIN = 1.2  # A brick answers for the guide points this many half-sides from its middle.
_SEED_REACH = 1 + 1.1 / BRICK  # A plane within half a cell of a brick's wall shows only with the brick beyond.


def lay_bricks(guide: Guide, sizes: Floats) -> tuple[Octree, Ints, float]:
    """A balanced octree of bricks, its leaves that hold data, and the triangles to expect in those.

    Cells come in powers of two of one size, which is the one that most guide points ask for.
    """
    running = running_sums(np.ones(len(sizes)), sizes**-2.0)

    def should_split(middles: Floats, halves: Floats) -> Flags:
        count, density = box_sums(guide.tree, running, middles, _MARGIN * halves).T
        return density * (2 * halves / BRICK) ** 2 > 2 * count

    octaves = np.exp(2j * np.pi * np.log2(sizes)).mean()
    octree = subdivide(root_side(BRICK * 2 ** (np.angle(octaves) / (2 * np.pi))), should_split, balanced=True)
    nodes = leaves(octree)
    middles, halves = octree.cubes[nodes, :3].copy(), octree.cubes[nodes, 3].copy()
    running = running_sums(guide.areas)
    areas, nearby = (box_sums(guide.tree, running, middles, reach * halves)[:, 0] for reach in (1.0, _SEED_REACH))
    return octree, nodes[nearby > 0], float(TRIANGLES_PER_CELL * np.sum(areas / (2 * halves / BRICK) ** 2))
