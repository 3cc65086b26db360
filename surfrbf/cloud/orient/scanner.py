"""Finds where a scanner stood, from the way the points thin out with range."""

import numpy as np

from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.vectors import lengths

_ONE_STATION = 0.45  # The share of the points, around the densest spot, to ascribe to one scanner of several.
_PROBED = 1500
_CANDIDATES = 48
_ROUNDS = 7  # Each halves the search radius.
_VARIED = 0.5  # The mean deviation of log area below which the density says nothing.
_EXPLAINED = 0.7  # The position must cut that deviation to this share.
_GRAZING = 0.15  # A smaller cosine is mostly the normal's error.


def find_scanner(points: Floats, normals: Singles, areas: Singles) -> tuple[Floats | None, bool]:
    """The position of a scanner, if one shows, and whether it explains the whole scan or only its densest part."""
    some = slice(None, None, 1 + len(points) // _PROBED)
    points, normals, logs = points[some], normals[some], np.log(areas[some], dtype=float)
    if (scanner := _locate(points, normals, logs)) is not None:
        return scanner, True
    if np.abs(logs - logs.mean()).mean() < _VARIED:
        return None, True
    near = np.argsort(lengths(points - points[logs.argmin()]))[: int(_ONE_STATION * len(points))]
    return _locate(points[near], normals[near], logs[near]), False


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
        cosines = np.maximum(np.abs(np.einsum("cnk,nk->cn", rays, normals)) / ranges, _GRAZING)
        angles = logs + np.log(cosines / ranges**2)
        deviations = np.abs(angles - angles.mean(axis=1, keepdims=True)).mean(axis=1)
        best, radius = candidates[deviations.argmin()], radius / 2
    return best if deviations.min() < _EXPLAINED * plain else None
