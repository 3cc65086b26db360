"""Finds where a scanner stood, from the way the points thin out with range."""

import numpy as np

from surfrbf.cloud.orient.known import GRAZING
from surfrbf.core.arrays import Floats, Singles, subsample
from surfrbf.space.vectors import lengths

_ONE_STATION = 0.45  # The share of the points, around the densest spot, to ascribe to one scanner of several.
_PROBED = 1500
_CANDIDATES = 48
_ROUNDS = 7  # Each halves the search radius.
_VARIED = 0.5  # The mean deviation of log area below which the density says nothing.
_EXPLAINED = 0.7  # The position must cut that deviation to this share.


def find_scanner(points: Floats, normals: Singles, areas: Floats) -> Floats | None:
    """The position of a scanner, if one explains the density of the whole scan, or of its densest part."""
    points, normals, logs = (subsample(each, _PROBED) for each in (points, normals, np.log(areas, dtype=float)))
    if np.abs(logs - logs.mean()).mean() < _VARIED:
        return None
    if (scanner := _locate(points, normals, logs)) is not None:
        return scanner
    near = np.argsort(lengths(points - points[logs.argmin()]))[: int(_ONE_STATION * len(points))]
    return _locate(points[near], normals[near], logs[near])


def _locate(points: Floats, normals: Singles, logs: Floats) -> Floats | None:
    """The position from which each point's area, given as its logarithm, covers about the same solid angle."""
    plain = np.abs(logs - logs.mean()).mean()
    if plain < _VARIED:
        return None
    best = np.median(points[logs <= np.median(logs)], axis=0)
    radius, steps = np.median(np.linalg.norm(points - best, axis=1)), np.random.default_rng(0)
    for _ in range(_ROUNDS):
        candidates = best + radius * np.vstack([np.zeros(3), steps.uniform(-1, 1, (_CANDIDATES, 3))])
        rays = candidates[:, None] - points
        ranges = lengths(rays)
        cosines = np.maximum(np.abs(np.einsum("cnk,nk->cn", rays, normals)) / ranges, GRAZING)
        angles = logs + np.log(cosines / ranges**2)
        deviations = np.abs(angles - angles.mean(axis=1, keepdims=True)).mean(axis=1)
        best, radius = candidates[deviations.argmin()], radius / 2
    return best if deviations.min() < _EXPLAINED * plain else None
