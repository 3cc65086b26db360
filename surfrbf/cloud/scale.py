"""Finds, region by region, the scale at which the cloud looks like a sheet.

Sixteen neighbors form a ball where noise exceeds the spacing, and a line on a scan line or a contour. There the cloud
is thinned, to a quarter each time, until they form a sheet. The points that remain are the samples.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, RUN, Neighborhoods, find_neighborhoods, regional
from surfrbf.cloud.planes import BREADTH, LENGTH, ROUGHNESS, Planes, fit_planes
from surfrbf.core.arrays import Flags, Ints, Singles
from surfrbf.space.tree import build_tree

FEW_NEIGHBORS = 9  # On a wall so thin that NEIGHBORS reach its other side, these mostly do not.
_SHEET = 0.3  # The defect up to which a neighborhood is a sheet: noise of a quarter spacing, or an aspect of 5.
_SETTLED = 0.36  # In a thinned cloud, curvature adds to the defect, and more thinning would round off creases.
_ELONGATION = 0.06  # The defect for each unit of aspect.
_GAIN = 0.8  # Thinning loses detail, so each round of it must cut the defect to this share,
_BALL = 0.6  # unless most of the cloud still has this defect: deep in noise, the first rounds gain nothing.
_CLEANER = 0.6  # A wall is thin if its closer neighbors cut the defect to this share; in noise they do not.
_MOST_STRIDE = 256  # Enough for noise of five spacings.
_FEWEST_SAMPLES = 8 * NEIGHBORS  # With fewer, a neighborhood spans too much of the whole to say anything.


def choose_strides(cloud: Neighborhoods, with_thin_walls: bool) -> tuple[Ints, Flags]:
    """For each point: one in how many to keep as a sample, a power of four, and whether it is on a thin wall."""
    count = len(cloud.radii)
    strides = np.ones(count, np.int64)
    best = _defects(cloud.planes, RUN)
    thin = (best > _SHEET / 2) & with_thin_walls
    if (rows := np.flatnonzero(thin)).size:
        close = _defects(fit_planes(cloud.tree.points, cloud.neighbors, FEW_NEIGHBORS, rows), RUN)
        thin[rows] = close < np.minimum(_SHEET, _CLEANER * best[rows])
    stride, handicap = 4, 1 / _GAIN
    unsettled = (best > _SHEET) & ~thin
    while unsettled.any() and stride <= _MOST_STRIDE and count >= stride * _FEWEST_SAMPLES:
        thinned = find_neighborhoods(build_tree(cloud.tree.points[::stride].copy()))
        defects = np.repeat(_defects(thinned.planes, max(RUN // stride, 2 * NEIGHBORS)), stride)[:count]
        better = unsettled & (defects * handicap < best)
        strides[better], best[better] = stride, defects[better] * handicap
        unsettled &= ~(better & (defects <= _SETTLED))
        stride, handicap = 4 * stride, handicap if np.median(defects[::stride]) > _BALL else handicap / _GAIN
    return strides, thin


def _defects(planes: Planes, run: int) -> Singles:
    shapes = planes.shapes
    return regional((shapes[ROUGHNESS] + np.float32(_ELONGATION) * shapes[LENGTH]) / shapes[BREADTH], run)
