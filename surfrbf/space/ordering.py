"""Indexes points that come in any order."""

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.space.tree import PointTree, build_tree, morton_codes


def index_points(points: Floats) -> tuple[PointTree, Ints]:
    """A tree of all the points, and the row that each of its points came from. Points in Morton order keep theirs."""
    order = np.argsort(morton_codes(points), kind="stable")
    return build_tree(points.take(order, axis=0)), order
