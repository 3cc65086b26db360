"""Finds small clouds of their own that have no sheet, as reflections leave them.

An ear or a hoof may have no sheet either, but it hangs on to the rest by points that are each other's neighbors.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, Neighborhoods
from surfrbf.cloud.orient.clusters import cluster
from surfrbf.cloud.orient.votes import RANKS
from surfrbf.cloud.scale import SHEET, defects_of
from surfrbf.core.arrays import Flags, Ints

_LARGEST = 1000  # Points: a larger cloud of its own is a bush or a tree.


def in_clumps(cloud: Neighborhoods) -> Flags:
    defects, found = defects_of(cloud), np.zeros(len(cloud.radii), bool)
    suspects = np.flatnonzero(defects > SHEET)
    if not NEIGHBORS <= len(suspects) <= len(found) / 4:  # Where noise is the rule, nothing stands out.
        return found
    renamed = np.full(len(found), -1, np.int32)
    renamed[suspects] = np.arange(len(suspects))
    others = renamed[cloud.neighbors[suspects]]
    labels = cluster(others.clip(0), np.ascontiguousarray(others[:, RANKS] >= 0, np.float32), 0)[1]
    sizes, apart = np.bincount(labels), np.bincount(labels, (others >= 0).mean(axis=1))
    for label in np.flatnonzero((sizes >= NEIGHBORS) & (sizes < _LARGEST) & (apart > 0.75 * sizes)):
        members = _connected(cloud, suspects[labels == label])
        least = np.linalg.eigvalsh(np.cov(cloud.tree.points[members].T))[0]
        is_thick = least > np.median(cloud.radii[members]) ** 2 / 4  # A pole or a noisy patch is thinner.
        found[members] |= is_thick and len(members) < min(_LARGEST, 1.5 * sizes[label])
    return found


def _connected(cloud: Neighborhoods, members: Ints) -> Ints:
    """With the points that mutual neighbors lead to, until there are too many."""
    front = members
    while front.size and len(members) < _LARGEST:
        others = cloud.neighbors[front]
        front = np.setdiff1d(others[(cloud.neighbors[others] == front[:, None, None]).any(axis=2)], members)
        members = np.r_[members, front]
    return members
