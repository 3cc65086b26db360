"""Finds the points that belong to no surface.

Being sparse is not enough: a distant wall is sparse too, but its points lie in each other's tangent planes.
"""

import numpy as np

from surfrbf.cloud.clean import FEWEST_POINTS
from surfrbf.cloud.clumps import in_clumps
from surfrbf.cloud.neighborhoods import APART, NEIGHBORS, Neighborhoods
from surfrbf.cloud.planes import LIFT, THICKNESS
from surfrbf.compute.jit import kernel, signed
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.space.vectors import dot, edge, triple

_ROUNDS = 4  # Strays that hide behind other strays show once those are gone.
_LIFTED = 7.0  # Thicknesses of the neighbors' sheet; noise reaches this about once in 10,000 points.
_CLEAR = 0.35  # And this share of the neighborhood's radius, so that fine detail on exact data stays.
_SPARSE = 3.0  # A radius this many times the usual one, or the neighbors', makes a point a suspect.
_DUSTY = 1.4  # And this many around an object in dust. In a scene, such points may be foliage.
_ASKEW = 0.28  # The mean sine of a suspect's angle to its neighbors' planes: near 0.45 in dust, under 0.2 on a surface.
_ARC = 0.1  # The sine that given normals stay under between true neighbors.
_IN_DUST, _SPREADINGS = 0.6, 2  # A suspect with this share of floating neighbors lies in their planes by chance.
_ALONE = 8.0  # A radius this many times that of most neighbors, at any angle.


def remove_strays(cloud: Neighborhoods, usual: float | None, is_dusty: bool) -> tuple[Neighborhoods, Ints]:
    """The neighborhoods of the remaining points, and their rows in `cloud`.

    `usual` is the median radius of a larger cloud that this is a part of. Then there may be no rows.
    """
    rows, is_part = np.arange(len(cloud.radii)), usual is not None
    usual = usual or float(np.median(cloud.radii[:: 1 + len(rows) // 10_000]))
    for attempt in range(_ROUNDS):
        floating = _floating(cloud, usual, _DUSTY if is_dusty else _SPARSE)
        floating |= attempt == 0 and in_clumps(cloud)
        strays = floating | _lifted(cloud) if attempt < 2 else floating
        if len(rows) - np.count_nonzero(strays) < FEWEST_POINTS:
            return cloud, rows[:0] if is_part else rows
        cloud, rows = cloud.keeping(~strays), rows[~strays]
        if not floating.any():
            break
    return cloud, rows


def _lifted(cloud: Neighborhoods) -> Flags:
    """Points that hover over a sheet of others."""
    shapes = cloud.planes.shapes
    return np.abs(shapes[LIFT]) > np.maximum(_LIFTED * shapes[THICKNESS], _CLEAR * cloud.radii)


def _floating(cloud: Neighborhoods, usual: float, sparse_from: float) -> Flags:
    """Sparse points that continue no neighbor's surface."""
    radii, points = cloud.radii, cloud.tree.points
    suspects = np.flatnonzero(radii > sparse_from * np.minimum(usual, radii[cloud.neighbors[:, -1]]))
    floating = np.zeros(len(radii), bool)
    if not suspects.size:
        return floating
    sparse = suspects
    askew = np.zeros(len(radii), np.float32)
    spread(_measure_askew, len(suspects), 1 << 14, points, cloud.neighbors, cloud.planes.normals, suspects, askew)
    suspects = suspects[(askew[suspects] > _ASKEW) | (radii[suspects] > _ALONE * radii[cloud.neighbors[suspects, -1]])]
    others = cloud.neighbors[suspects, 1:]
    apart = radii[suspects] / np.sort(radii[others], axis=1)[:, len(others.T) // 3]
    # On a crease a point is askew too, but then its neighbors are not, and are about as sparse as it is.
    doubted = (askew[suspects] > _ASKEW) & ((askew[others].mean(axis=1) > _ASKEW) | (apart > APART))
    if (given := cloud.facing) is not None:
        doubted &= ~_vouched_for(points[others[:, :3]] - points[suspects, None], given[suspects], given[others[:, :3]])
    floating[suspects] = doubted | (apart > _ALONE)
    for _ in range(_SPREADINGS if floating.any() else 0):
        sparse = sparse[~floating[sparse]]
        floating[sparse] = floating[cloud.neighbors[sparse, 1:]].mean(axis=1) > _IN_DUST
    return floating


def _vouched_for(gaps: Floats, own: Singles, others: Singles) -> Flags:
    """Whether the given normals of a point (s, 3) and of its neighbors (s, k, 3) span smooth arcs, as on a thin rod."""
    with np.errstate(all="ignore"):
        sums = (
            own[:, None] / np.linalg.norm(own, axis=1)[:, None, None]
            + others / np.linalg.norm(others, axis=2)[..., None]
        )
        sines = np.abs((sums * gaps).sum(axis=2)) / np.linalg.norm(gaps, axis=2) / np.linalg.norm(sums, axis=2)
    return np.median(sines, axis=1) < _ARC


@kernel
def _measure_askew(
    start: int, stop: int, points: Floats, neighbors: Indices, normals: Singles, rows: Ints, askew: Singles
) -> None:
    for point in rows[start:stop]:
        for other in neighbors[point, 1:]:
            gap = edge(points, point, signed(other))
            askew[point] += abs(dot(gap, triple(normals, signed(other)))) / np.sqrt(dot(gap, gap)) / (NEIGHBORS - 1)
