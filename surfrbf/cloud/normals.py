"""Each sample's normal, before it has a side: the file's, or that of a plane, of a wall's own side, or of a rod."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, Neighborhoods, regional
from surfrbf.cloud.orient.votes import flatness
from surfrbf.cloud.planes import BREADTH, LIFT, ROUGHNESS, THICKNESS
from surfrbf.cloud.scale import PARALLEL, SHEET, Scales, defects_of
from surfrbf.cloud.walls import FROM_NEIGHBORS, FROM_PAIRS, wall_planes
from surfrbf.compute.jit import kernel
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles, subsample
from surfrbf.space.vectors import dots

_PLAUSIBLE = 0.8  # Given normals whose typical cosine with the fitted planes is lower are not normals at all.
# A given normal keeps only its side if it is off a plane by this many times the plane's thickness over its breadth, and
# by this many radians more.
_PLANE_ERRORS, _ROUNDED = 4.0, 0.03
_STEP_TO_NOISE = 1 / (0.6745 * np.sqrt(2))  # From the median difference of two normal errors to their deviation.
_MIXED = 2.2  # A neighborhood thicker than so many deviations of the noise reaches another face.
SURE = 0.75  # The confidence of a normal on a sheet. One with less may be fitted across a silhouette or a bush.


class Unoriented(NamedTuple):
    """Unit `vectors` (n, 3); which are the file's; each point's height along its own; the roughness (n,) there;
    and the rows of the points on rods.
    """

    vectors: Singles
    believed: Flags
    lifts: Singles
    roughness: Singles
    rods: Ints


def choose_normals(cloud: Neighborhoods, scales: Scales, kept: Indices, with_thin_walls: bool) -> Unoriented:
    """`kept` are the rows in the scales of the cloud's points."""
    vectors, believed = _believable(cloud)
    (planes, shapes), defects = cloud.planes, defects_of(cloud)
    lifts, roughness = shapes[LIFT] * dots(planes, vectors), shapes[ROUGHNESS].copy()
    noise = regional(steps_to_nearest(cloud, planes)) if with_thin_walls and believed.mean() < 0.99 else np.inf
    is_mixed = shapes[THICKNESS] + np.abs(lifts) / 2 > np.maximum(_MIXED * noise, SHEET / 2 * shapes[BREADTH])
    if (rows := np.flatnonzero((is_mixed | scales.on_thin_wall[kept]) & ~believed)).size:
        modes = FROM_PAIRS, FROM_NEIGHBORS, FROM_NEIGHBORS
        walls = wall_planes(cloud.tree.points, cloud.neighbors, cloud.radii, vectors, rows, modes)
        found = (walls.parallel > PARALLEL) & (walls.roughness < (roughness[rows] + np.abs(lifts[rows])) / 2)
        found &= scales.along_wider(kept[rows], walls.normals)
        rows = rows[found]
        vectors[rows], roughness[rows], lifts[rows] = walls.normals[found], walls.roughness[found], 0
    rods = np.searchsorted(kept, scales.rods.rows)
    slim = (defects[rods] > SHEET) & ~believed[rods]
    vectors[rods[slim]], roughness[rods[slim]], lifts[rods[slim]] = (
        scales.rods.normals[slim],
        scales.rods.roughness[slim],
        0,
    )
    return Unoriented(vectors, believed, lifts, roughness, rods[slim])


def clutter_of(confidence: Singles) -> Singles:
    """(n,) from 0 on a sheet to 1 where a whole region's normals are doubtful, as in foliage.

    The region is longer than the stretch of doubtful normals along a crease.
    """
    return np.clip(2 - regional(confidence, 4 * NEIGHBORS) * np.float32(2 / SURE), 0, 1)


def steps_to_nearest(cloud: Neighborhoods, normals: Singles) -> Singles:
    """How far each point's nearest neighbor is off the arc that the two normals span: noise, and hardly any shape.

    Their median estimates the noise's standard deviation.
    """
    steps = np.empty(len(normals), np.float32)
    spread(_steps, len(steps), 1 << 15, cloud.tree.points, cloud.neighbors, normals, steps)
    return steps * np.float32(_STEP_TO_NOISE)


def _believable(cloud: Neighborhoods) -> tuple[Singles, Flags]:
    """The file's normals where they are believable and the planes' elsewhere, and which are the file's."""
    planes, given = cloud.planes.normals, cloud.facing
    if given is not None:
        signed_cosines, flat = dots(given, planes), flatness(cloud)
        cosines = np.abs(signed_cosines)
        telling = subsample(cosines)[(subsample(cosines) > 0) & (subsample(flat) >= np.median(subsample(flat)))]
        if telling.size and np.quantile(telling, 0.25) >= _PLAUSIBLE:
            unsure = 1 - flat + (cloud.planes.shapes[LIFT] / cloud.planes.shapes[BREADTH]) ** 2
            is_off, vectors = 1 - cosines**2 > _PLANE_ERRORS**2 * unsure + _ROUNDED**2, given.copy()
            rows = np.flatnonzero(is_off | (cosines == 0))
            vectors[rows] = planes[rows] * np.where(signed_cosines[rows, None] < 0, np.float32(-1), np.float32(1))
            return vectors, np.where(is_off, cosines > 1 / 2, cosines > 0)
    return planes.copy(), np.zeros(len(planes), bool)


@kernel
def _steps(start: int, stop: int, points: Floats, neighbors: Indices, normals: Singles, steps: Singles) -> None:
    for point in range(start, stop):
        other = neighbors[point, 1]
        cosine = rise = other_rise = 0.0
        for axis in range(3):
            gap = points[other, axis] - points[point, axis]
            cosine += normals[point, axis] * normals[other, axis]
            rise += normals[point, axis] * gap
            other_rise += normals[other, axis] * gap
        steps[point] = 0.5 * abs(rise + other_rise if cosine >= 0 else rise - other_rise)
