"""Finds small clouds of their own that have no sheet, as reflections leave them.

An ear or a tree's crown may have no sheet either, but it is a shell, or hangs on by much of itself.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, RUN, Neighborhoods
from surfrbf.cloud.orient.clusters import cluster
from surfrbf.cloud.orient.votes import RANKS
from surfrbf.cloud.scale import SHEET, defects_of
from surfrbf.core.arrays import Flags
from surfrbf.space.vectors import lengths

_SHAPELESS = 0.5  # The mean defect of a neighborhood: creases stay under it, and clumps have 0.8.
_THICK = 0.6  # A clump's core has a deviation of over so many neighborhood radii in every direction.
_ROUND = 0.4  # Its least variance is over this share of its greatest.
_APART = 0.8  # The share of a clump's neighbors that are in it, even if it touches a surface.
_LARGEST = 1000  # Points: a larger cloud of its own is a bush or a tree.


def in_clumps(cloud: Neighborhoods) -> Flags:
    defects, found = defects_of(cloud), np.zeros(len(cloud.radii), bool)
    suspects = np.flatnonzero(defects > SHEET)
    if len(suspects) > len(found) / 4:  # Where noise is the rule, nothing stands out.
        return found
    suspects = suspects[defects[cloud.neighbors[suspects]].mean(axis=1) > _SHAPELESS]
    if len(suspects) < NEIGHBORS:
        return found
    renamed = np.full(len(found), -1, np.int32)
    renamed[suspects] = np.arange(len(suspects))
    others = renamed[cloud.neighbors[suspects]]
    labels = cluster(others.clip(0), np.ascontiguousarray(others[:, RANKS] >= 0, np.float32), 0)[1]
    sizes, apart = np.bincount(labels), np.bincount(labels, (others >= 0).mean(axis=1))
    for label in np.flatnonzero((sizes >= NEIGHBORS) & (sizes < _LARGEST) & (apart > _APART * sizes)):
        members = suspects[labels == label]
        gaps = cloud.tree.points[members] - cloud.tree.points[members[cloud.radii[members].argmin()]]
        least, _, greatest = np.linalg.eigvalsh(np.cov(gaps[np.argsort(lengths(gaps))[:RUN]].T))
        found[members] = least > max(_ROUND * greatest, (_THICK * np.median(cloud.radii[members])) ** 2)
    return found
