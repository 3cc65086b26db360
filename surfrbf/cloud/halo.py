"""The halo of a tile: the points around it, which its own need for their neighborhoods."""

import numpy as np

from surfrbf.core.arrays import Indices
from surfrbf.space.tree import START, STOP, PointTree, build_tree, morton_codes, points_in

_CLUMP = 2048  # The halo is gathered around tree nodes of up to so many points, so its width follows their spacing:
_HALO = 1.9  # this many half-sides from a node's middle, or about 15 spacings past its side.
_HALO_ROOM = 8 * _CLUMP  # Around a sparse node, a dense neighbor is thinned to this.


def with_halo(tree: PointTree, tile: slice) -> Indices:
    """The rows of a tile and of the points around it, in order."""
    if tile.stop - tile.start == len(tree.points):
        return np.arange(len(tree.points), dtype=np.int32)
    own = build_tree(tree.points[tile])
    small = np.flatnonzero(own.links[:, STOP] - own.links[:, START] <= _CLUMP)
    # Nodes come depth first, so one that ends no later than an earlier one lies within it.
    boxes = own.boxes[small[np.diff(np.maximum.accumulate(own.links[small, STOP]), prepend=0) > 0]]
    middles, halves = (boxes[:, :3] + boxes[:, 3:]) / 2, _HALO * np.max(boxes[:, 3:] - boxes[:, :3], axis=1) / 2
    first, last = morton_codes(own.points[[0, -1]])  # A cube's codes lie between those of two corners.
    crossing = (morton_codes(middles - halves[:, None]) <= first) | (morton_codes(middles + halves[:, None]) >= last)
    found = [np.empty(0, np.int32)]
    for middle, half in zip(middles[crossing], halves[crossing], strict=True):
        near = points_in(tree, middle, half, _HALO_ROOM)
        found.append(near[(near < tile.start) | (near >= tile.stop)])
    halo = np.sort(np.concatenate(found))
    halo = halo[np.diff(halo, prepend=-1) > 0]
    return np.r_[halo[halo < tile.start], np.arange(tile.start, tile.stop, dtype=np.int32), halo[halo >= tile.stop]]
