"""Orders and indexes points that come in any order."""

import numpy as np

from surfrbf.compute.threads import take_rows
from surfrbf.core.arrays import Flags, Floats, Ints
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import BITS, PointTree, build_tree, morton_codes
from surfrbf.space.vectors import lengths

_FINER = 10  # Further bits that order the points within one cell of the Morton code. No scan resolves more.
_CROWD = 32  # Points. If so many lie within twice as many cells, sharing a cell is no sign of a repeated point.


def index_points(points: Floats) -> tuple[PointTree, Ints]:
    """A tree of all the points, and the row that each of its points came from. Points in Morton order keep theirs."""
    order = np.argsort(morton_codes(points), kind="stable")
    return build_tree(points.take(order, axis=0)), order


def morton_order(points: Floats, is_partial: bool = False) -> Ints:
    """The rows along a Z curve, and of repeated points only the first.

    Points repeat if they share a cell of the Morton code, unless the cloud around them is about as fine as the cells.
    A cloud that `is_partial` may lack those surroundings, so its points repeat only if the further bits agree too.
    """
    codes = morton_codes(points)
    order = np.argsort(codes)
    if not (follows := _repeats(codes[order])).any():
        return order
    tied = np.flatnonzero(follows | np.roll(follows, -1))
    keys = np.cumsum(~follows)[tied] << 3 * _FINER
    keys |= morton_codes(take_rows(points, order[tied]) * 2**BITS % 1) >> 3 * (BITS - _FINER)
    ranks, is_same = np.argsort(keys), np.zeros(len(order), bool)
    order[tied], is_same[tied] = order[tied[ranks]], _repeats(keys[ranks])
    order, follows = _firsts(order, is_same), follows[~is_same]
    if is_partial:
        return order
    if (rows := np.flatnonzero(follows)).size:
        tree = build_tree(take_rows(points, order))
        apart = nearest(tree, tree.points[rows], min(_CROWD, len(order)))[1] > 2 * _CROWD / 2**BITS
        follows[rows] = apart & (apart.mean() > 1 / 2)  # A few are scraps of a fine part that lies in another tile.
        follows[rows] &= lengths(tree.points[rows] - tree.points[rows - 1]) < 2 / 2**BITS  # Codes end at the unit cube.
    return _firsts(order, follows)


def _repeats(ranked: Ints) -> Flags:
    return np.r_[False, ranked[1:] == ranked[:-1]]


def _firsts(order: Ints, repeats: Flags) -> Ints:
    return np.minimum.reduceat(order, np.flatnonzero(~repeats))
