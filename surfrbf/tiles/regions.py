"""Cuts space into regions: cells of an octree that each make one job."""

import numpy as np

from surfrbf.arrays import Flags, Floats
from surfrbf.space.octree import Octree, subdivide
from surfrbf.space.tree import PointTree, box_sums


def find_regions(side: float, tree: PointTree, running: Floats, most: Floats) -> Octree:
    """Its leaves each hold at most `most` of each quantity that `running` sums over the tree's points."""

    def too_much(middles: Floats, halves: Floats) -> Flags:
        return np.max(box_sums(tree, running, middles, halves) / most, axis=1) > 1

    return subdivide(side, too_much)
