"""Tells measured surface from bridged surface, which no point supports."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import NEAR
from surfrbf.compute.lanes import WIDTH
from surfrbf.core.arrays import SUBSAMPLE, Flags, Floats, Indices, Singles
from surfrbf.rbf.field import Field, projected
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import lengths

_NEAR = 8  # Samples or empty balls that a spot is compared with, since the size of the nearest one is partly chance.


class Support(NamedTuple):
    """All is in the unit cube.

    points : the used points.
    samples, spacings : (m,) the side of the square that each sample stands for.
    field : given if the mesh was simplified, and so may stray from the surface where that was measured.
    """

    points: PointTree
    samples: PointTree
    spacings: Singles
    field: Field | None


def find_bridged(support: Support, spots: Floats) -> tuple[Flags, Singles]:
    """Which of many spots on the mesh are bridged, and each one's distance from the nearest used point.

    A spot is in a gap if the ball around it that holds no point is wider than the spacing explains. All spots in such
    a ball are bridged (a morphological opening), so that a gap counts up to its rim.
    """
    gaps = distances = _nearest(support.points, spots, 1)[1]
    rows = np.flatnonzero(gaps > NEAR * support.spacings.min())
    if support.field is not None and rows.size:
        spots, gaps = spots.copy(), gaps.copy()
        spots[rows] = projected(support.field, spots[rows], gaps[rows])[0]
        gaps[rows] = _nearest(support.points, spots[rows], 1)[1]
    spacings = support.spacings[_nearest(support.samples, spots[rows], _NEAR)[0]].mean(axis=1)
    rows = rows[gaps[rows] > NEAR * spacings]
    bridged = np.zeros(len(spots), bool)
    if rows.size:
        bridged[rows] = True
        bridged[~bridged] = _in_balls(spots[~bridged], spots[rows], gaps[rows])
    return bridged, distances


def _nearest(tree: PointTree, spots: Floats, count: int) -> tuple[Indices, Singles]:
    """A few spots lie far apart, and are then found five times as fast if each has a packet of queries to itself."""
    copies = WIDTH if len(spots) < SUBSAMPLE else 1
    found, distances = nearest(tree, spots.repeat(copies, axis=0), min(count, len(tree.points)))
    return found[::copies], distances[::copies]


def _in_balls(spots: Floats, middles: Floats, radii: Singles) -> Flags:
    tree, order = index_points(middles)
    radii, within = radii[order], np.zeros(len(spots), bool)
    near = np.flatnonzero(_nearest(tree, spots, 1)[1] < radii.max())
    for balls in _nearest(tree, spots[near], _NEAR)[0].T:
        within[near] |= lengths(spots[near] - tree.points[balls]) < radii[balls]
    return within
