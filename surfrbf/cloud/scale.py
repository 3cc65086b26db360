"""Finds, region by region, the scale at which the cloud looks like a sheet.

Sixteen neighbors form a ball where noise exceeds the spacing, and a line or a ribbon on a scan line. There the cloud
is thinned, to a quarter each time, until they form a sheet that a wider view confirms. What remains are the samples.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import APART, NEIGHBORS, RUN, Neighborhoods, find_neighborhoods, regional
from surfrbf.cloud.planes import BREADTH, LENGTH, LIFT, ROUGHNESS, THICKNESS
from surfrbf.cloud.rods import NO_RODS, Rods, find_rods
from surfrbf.cloud.walls import AS_THEY_ARE, FROM_PAIRS, have_crisp_planes, wall_planes
from surfrbf.core.arrays import Flags, Indices, Ints, Singles, subsample
from surfrbf.space.tree import build_tree
from surfrbf.space.vectors import dots

SHEET = 0.3  # The defect up to which a neighborhood is a sheet: noise of a quarter spacing, or an aspect of 5.
PARALLEL = 0.75  # With this share of parallel planes among the neighbors, a ball is two sheets.
BALL = 0.6  # The defect deep in noise, where the first rounds of thinning gain nothing.
_OBLONG, _LINE = 1.5, 3.0  # Length over breadth: rare by chance; and no ball, whatever its defect.
_SETTLED = 0.36  # In a thinned cloud, curvature adds to the defect, and more thinning would round off creases.
_ELONGATION = 0.06  # The defect for each unit of aspect.
_GAIN = 0.8  # Thinning loses detail, so each round of it must cut the defect to this share.
_WIDER = 16  # The wider view holds so many times the points. On a sheet its radius is 4 times as large,
_GROWTH = 5.2  # and on lines more than this.
_LEAP = 1.25 * _WIDER  # No line makes it grow so much: the wider view has left an island for others.
MOST_STRIDE = 256  # Enough for noise of five spacings.
_FEWEST_SAMPLES = 8 * NEIGHBORS  # With fewer, a neighborhood spans too much of the whole to say anything.


class Scales(NamedTuple):
    """strides : (n,) one in how many points to keep as a sample, a power of four.
    on_thin_wall : (n,) which points are in a region of two parallel sheets.
    in_ball : (n,) which are in a region where the neighbors form balls.
    wider : (n / _WIDER, 3) the normals of the wider view, or zeros where that is no sheet.
    """

    strides: Ints
    on_thin_wall: Flags
    in_ball: Flags
    wider: Singles
    rods: Rods = NO_RODS

    def along_wider(self, rows: Ints | Indices, normals: Singles) -> Flags:
        """Whether these points' planes may be a wall's. Two scan lines lie in parallel planes too, but across it."""
        wider = self.wider[rows // _WIDER]
        return np.abs(dots(wider, normals)) >= 0.5 * dots(wider, wider)


def unthinned(count: int) -> Scales:
    nowhere = np.zeros(count, bool)
    return Scales(np.ones(count, np.int64), nowhere, nowhere, np.zeros((-(-count // _WIDER), 3), np.float32))


def choose_scales(cloud: Neighborhoods, with_thin_walls: bool, least_stride: int = 1) -> Scales:
    count = len(cloud.radii)

    @cache
    def thinned(stride: int) -> tuple[Neighborhoods, Singles]:
        facing = None if cloud.facing is None else cloud.facing[::stride].copy()
        level = cloud if stride == 1 else find_neighborhoods(build_tree(cloud.tree.points[::stride].copy()), facing)
        return level, _regional_defects(level, stride)

    def checked(stride: int) -> Singles:
        level, defects = thinned(stride)
        if count >= _WIDER * stride * 2 * NEIGHBORS:
            defects = np.maximum(defects, _are_ribbons(level, *thinned(_WIDER * stride)))
        return np.repeat(defects, stride)[:count]

    strides, best, shapes = np.ones(count, np.int64), checked(1), cloud.planes.shapes
    scales = Scales(
        strides,
        (thinned(1)[1] > SHEET) & (with_thin_walls and least_stride == 1),
        (thinned(1)[1] > BALL) & (shapes[LENGTH] < _LINE * shapes[BREADTH]),
        np.zeros((-(-count // _WIDER), 3), np.float32),
    )
    if count >= _WIDER * 2 * NEIGHBORS:
        scales.wider[:] = thinned(_WIDER)[0].planes.normals * (thinned(_WIDER)[1] < _SETTLED)[:, None]
        scales = scales._replace(rods=find_rods(cloud, thinned(_WIDER)[0], _WIDER))
    thin = _confirm_thin_walls(cloud, scales)
    stride, handicap, unsettled = 4, 1 / _GAIN, (best > SHEET) & ~thin
    unsettled[scales.rods.rows] = False
    unsettled &= np.count_nonzero(unsettled) >= RUN  # A few points are no region, and not worth new neighborhoods.
    while unsettled.any() and stride <= MOST_STRIDE and count >= stride * _FEWEST_SAMPLES:
        defects = checked(stride)
        if stride == 4:  # Where noise is slight, it is no reason to thin out the samples of fine detail.
            unsettled &= (best > (SHEET + BALL) / 2) | ~np.repeat(_show_detail(thinned(4)[0]), 4)[:count]
        better = unsettled & (defects * handicap < best)
        strides[better], best[better] = stride, defects[better] * handicap
        unsettled &= ~(better & (defects <= _SETTLED))
        stride, handicap = 4 * stride, handicap if np.median(defects[::stride]) > BALL else handicap / _GAIN
    while least_stride > 1 and count < least_stride * _FEWEST_SAMPLES:
        least_stride //= 4
    np.maximum(strides, least_stride, out=strides)
    return scales


def defects_of(cloud: Neighborhoods) -> Singles:
    """(n,) how far each neighborhood is from a sheet."""
    shapes = cloud.planes.shapes
    return (shapes[ROUGHNESS] + np.float32(_ELONGATION) * shapes[LENGTH]) / shapes[BREADTH]


def _regional_defects(cloud: Neighborhoods, stride: int) -> Singles:
    """A region of sheets may hold a stretch of line, which shows in all the near neighbors of its points.

    So does a bush, once it is thinned until the ground outnumbers it. Unthinned, so would a crease.
    """
    defects, shapes = defects_of(cloud), cloud.planes.shapes
    medians = regional(defects, max(RUN // stride, 2 * NEIGHBORS))
    own = defects if stride > 1 else np.float32(_ELONGATION) * shapes[LENGTH] / shapes[BREADTH]
    rows = np.flatnonzero(own > np.maximum(medians, SHEET))
    medians[rows] = np.maximum(medians[rows], own[cloud.neighbors[rows, : NEIGHBORS // 2]].min(axis=1))
    return medians


def _show_detail(cloud: Neighborhoods) -> Flags:
    """Which points are among neighborhoods that leave their planes by more than the noise of their region does."""
    bends = cloud.planes.shapes[THICKNESS] + np.abs(cloud.planes.shapes[LIFT]) / 2
    return np.count_nonzero((bends * _GAIN > regional(bends))[cloud.neighbors[:, :4]], axis=1) > 1


def _are_ribbons(level: Neighborhoods, wider: Neighborhoods, defects: Singles) -> Flags:
    """Which neighborhoods are in a region where they stand across the wider view's planes, or fail to fill it.

    A far wall stands across the view of the ground before it too, but its neighborhoods are round and larger than most.
    At a sheet's corner the radius grows as fast, but from a round start.
    """
    across = np.abs(dots(level.planes.normals[::_WIDER], wider.planes.normals)) < 0.5
    oblong = (aspects := level.planes.shapes[LENGTH] / level.planes.shapes[BREADTH]) > _OBLONG
    narrow = (wider.radii > _GROWTH * level.radii[::_WIDER]) & oblong[::_WIDER]
    refuted = (across & (defects < BALL)) | (narrow & (defects < _SETTLED))
    refuted &= (aspects[::_WIDER] > _LINE) | (wider.radii < _LEAP * level.radii[::_WIDER])
    ribbons = np.repeat(refuted[wider.neighbors].mean(axis=1) > 0.4, _WIDER)[: len(oblong)]
    large = level.radii > APART * np.median(subsample(level.radii))
    rows = np.flatnonzero(ribbons & large)
    ribbons[rows] = (large & ~oblong)[level.neighbors[rows]].mean(axis=1) <= 1 / 2
    return ribbons


def _confirm_thin_walls(cloud: Neighborhoods, scales: Scales) -> Flags:
    """In place: keep the marks only in regions of parallel sheets. Lines and noise have no such planes."""
    shapes, thin = cloud.planes.shapes, scales.on_thin_wall
    if (rows := np.flatnonzero(thin)).size:
        crisp = have_crisp_planes(cloud.tree.points, cloud.neighbors, cloud.radii, cloud.planes.normals, rows)
        rows, thin[:] = rows[regional(crisp.astype(np.float32), 4 * RUN) > 0], False
    if rows.size:
        modes = FROM_PAIRS, AS_THEY_ARE
        found = wall_planes(cloud.tree.points, cloud.neighbors, cloud.radii, cloud.planes.normals, rows, modes)
        is_wide = np.float32(_ELONGATION) * shapes[LENGTH, rows] < SHEET / 2 * shapes[BREADTH, rows]
        thin[rows] = regional(found.parallel * is_wide * scales.along_wider(rows, found.normals), 4 * RUN) > PARALLEL
    thin &= (
        np.mean(scales.in_ball & ~thin) < 1 / 2
    )  # In a cloud that is thick throughout, they are layers of one sheet.
    return thin
