"""Finds, region by region, the scale at which the cloud looks like a sheet.

Sixteen neighbors form a ball where noise exceeds the spacing, and a line or a ribbon on a scan line. There the cloud
is thinned, to a quarter each time, until they form a sheet that a wider view confirms. What remains are the samples.
"""

from functools import cache

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, RUN, Neighborhoods, find_neighborhoods, regional
from surfrbf.cloud.planes import BREADTH, LENGTH, ROUGHNESS
from surfrbf.cloud.walls import wall_planes
from surfrbf.core.arrays import Flags, Ints, Singles
from surfrbf.space.tree import build_tree

SHEET = 0.3  # The defect up to which a neighborhood is a sheet: noise of a quarter spacing, or an aspect of 5.
PARALLEL = 0.5  # With this share of parallel planes among the neighbors, a ball is two sheets.
BALL = 0.6  # The defect deep in noise, where the first rounds of thinning gain nothing.
_SETTLED = 0.36  # In a thinned cloud, curvature adds to the defect, and more thinning would round off creases.
_ELONGATION = 0.06  # The defect for each unit of aspect.
_GAIN = 0.8  # Thinning loses detail, so each round of it must cut the defect to this share.
_WIDER = 16  # The wider view holds so many times the points. On a sheet its radius is 4 times as large,
_GROWTH = 5.2  # and on lines more than this.
_MOST_STRIDE = 256  # Enough for noise of five spacings.
_FEWEST_SAMPLES = 8 * NEIGHBORS  # With fewer, a neighborhood spans too much of the whole to say anything.


def choose_strides(cloud: Neighborhoods, with_thin_walls: bool) -> tuple[Ints, Flags]:
    """For each point: one in how many to keep as a sample, a power of four, and whether it is on a thin wall."""
    count = len(cloud.radii)

    @cache
    def thinned(stride: int) -> tuple[Neighborhoods, Singles]:
        facing = None if cloud.facing is None else cloud.facing[::stride].copy()
        level = cloud if stride == 1 else find_neighborhoods(build_tree(cloud.tree.points[::stride].copy()), facing)
        return level, regional(defects_of(level), _run(stride))

    def checked(stride: int) -> Singles:
        level, defects = thinned(stride)
        if count >= _WIDER * stride * 2 * NEIGHBORS:
            wider, of_wider = thinned(_WIDER * stride)
            refuted = _are_ribbons(level, wider, _run(stride) // _WIDER) & (of_wider < _SETTLED)
            defects = np.where(np.repeat(refuted, _WIDER)[: len(defects)], np.maximum(defects, 1), defects)
        return np.repeat(defects, stride)[:count]

    strides, best = np.ones(count, np.int64), checked(1)
    thin = _on_thin_walls(cloud, (thinned(1)[1] > SHEET) & with_thin_walls)
    stride, handicap, unsettled = 4, 1 / _GAIN, (best > SHEET) & ~thin
    while unsettled.any() and stride <= _MOST_STRIDE and count >= stride * _FEWEST_SAMPLES:
        defects = checked(stride)
        better = unsettled & (defects * handicap < best)
        strides[better], best[better] = stride, defects[better] * handicap
        unsettled &= ~(better & (defects <= _SETTLED))
        stride, handicap = 4 * stride, handicap if np.median(defects[::stride]) > BALL else handicap / _GAIN
    return strides, thin


def defects_of(cloud: Neighborhoods) -> Singles:
    """(n,) how far each neighborhood is from a sheet."""
    shapes = cloud.planes.shapes
    return (shapes[ROUGHNESS] + np.float32(_ELONGATION) * shapes[LENGTH]) / shapes[BREADTH]


def _run(stride: int) -> int:
    return max(RUN // stride, 2 * NEIGHBORS)


def _are_ribbons(level: Neighborhoods, wider: Neighborhoods, run: int) -> Flags:
    """For each of the wider view's points: whether the finer planes fail to fill its own, or stand across it."""
    cosines = np.abs(np.einsum("nc,nc->n", level.planes.normals[::_WIDER], wider.planes.normals))
    run = max(run, 5)
    return (regional(wider.radii / level.radii[::_WIDER], run) > _GROWTH) | (regional(cosines, run) < 0.5)


def _on_thin_walls(cloud: Neighborhoods, doubted: Flags) -> Flags:
    """Which of the doubted points are in a region of parallel sheets. Lines and noise have no such planes."""
    shapes, thin = cloud.planes.shapes, doubted.copy()
    if (rows := np.flatnonzero(doubted)).size:
        found = wall_planes(cloud.tree.points, cloud.neighbors, cloud.radii, cloud.planes.normals, rows, rounds=1)
        is_wide = np.float32(_ELONGATION) * shapes[LENGTH, rows] < SHEET / 2 * shapes[BREADTH, rows]
        thin[rows] = regional(found.parallel * is_wide) > PARALLEL
    return thin
