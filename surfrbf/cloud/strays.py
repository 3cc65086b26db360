"""Finds the points that belong to no surface.

Being sparse is not enough: a distant wall is sparse too, but its points lie in each other's tangent planes.
"""

import numpy as np

from surfrbf.arrays import Flags, Ints
from surfrbf.cloud.clean import FEWEST_POINTS
from surfrbf.cloud.patches import LIFT, THICKNESS
from surfrbf.cloud.survey import Survey

_ROUNDS = 4  # Strays that hide behind other strays show once those are gone.
_LIFTED = 7.0  # Thicknesses of the neighbors' sheet; noise reaches this about once in 10,000 points.
_CLEAR = 0.35  # And this share of the neighborhood's radius, so that fine detail on exact data stays.
_SPARSE = 3.0  # A radius this many times the usual one, or the neighbors', makes a point a suspect.
_ASKEW = 0.28  # The mean sine of a suspect's angle to its neighbors' planes: near 0.45 in dust, under 0.2 on a surface.
_ALONE = 8.0  # A radius this many times that of most neighbors, at any angle.


def remove_strays(cloud: Survey) -> tuple[Survey, Ints]:
    """The survey of the remaining points, and their rows in `cloud`."""
    rows = np.arange(len(cloud.radii))
    usual = float(np.median(cloud.radii[:: 1 + len(rows) // 10_000]))
    for attempt in range(_ROUNDS):
        floating = _floating(cloud, usual)
        strays = floating | _lifted(cloud) if attempt < 2 else floating
        if len(rows) - np.count_nonzero(strays) < FEWEST_POINTS:
            break
        cloud, rows = cloud.keeping(~strays), rows[~strays]
        if not floating.any():
            break
    return cloud, rows


def _lifted(cloud: Survey) -> Flags:
    """Points that hover over a sheet of others."""
    shapes = cloud.patches.shapes
    return np.abs(shapes[LIFT]) > np.maximum(_LIFTED * shapes[THICKNESS], _CLEAR * cloud.radii)


def _floating(cloud: Survey, usual: float) -> Flags:
    """Sparse points that continue no neighbor's surface."""
    radii, points = cloud.radii, cloud.tree.points
    suspects = np.flatnonzero(radii > _SPARSE * np.minimum(usual, radii[cloud.neighbors[:, -1]]))
    others = cloud.neighbors[suspects, 1:]
    gaps = (points[others] - points[suspects, None]).astype(np.float32)
    sines = np.abs(np.einsum("skc,skc->sk", gaps, cloud.patches.normals[others])) / np.linalg.norm(gaps, axis=2)
    floating = np.zeros(len(radii), bool)
    floating[suspects] = (sines.mean(axis=1) > _ASKEW) | (radii[suspects] > _ALONE * np.median(radii[others], axis=1))
    return floating
