"""Cuts space into regions: cells of an octree that are each at most a tile's work."""

from typing import NamedTuple

from surfrbf.core.arrays import Floats, Ints
from surfrbf.space.octree import Criterion, Octree, leaves, subdivide
from surfrbf.space.tree import PointTree, box_sums


class Regions(NamedTuple):
    """An octree, its leaves in Morton order, and the share of a tile's work in each."""

    octree: Octree
    nodes: Ints
    shares: Floats


def find_regions(side: float, tree: PointTree, running: Floats, most: float, may_split: Criterion) -> Regions:
    """The last column of `running` sums the work over the tree's points, of which a tile has `most`."""

    def shares(middles: Floats, halves: Floats) -> Floats:
        return box_sums(tree, running, middles, halves)[:, -1] / most

    octree = subdivide(side, lambda middles, halves: (shares(middles, halves) > 1) & may_split(middles, halves))
    nodes = leaves(octree)
    return Regions(octree, nodes, shares(octree.cubes[nodes, :3].copy(), octree.cubes[nodes, 3].copy()))
