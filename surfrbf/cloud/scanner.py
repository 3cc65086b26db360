"""Finds where a scanner stood, from the way the points thin out with range."""

import numpy as np

from surfrbf.arrays import Floats, Singles

_WITNESSES = 1500
_CANDIDATES = 48
_ROUNDS = 7  # Each halves the search radius.
_VARIED = 0.5  # The mean deviation of log area below which the density says nothing.
_EXPLAINED = 0.7  # The position must cut that deviation to this share.
_GRAZING = 0.15  # A smaller cosine is mostly the normal's error.


def find_scanner(points: Floats, normals: Singles, areas: Singles) -> Floats | None:
    """The position from which each point's area covers about the same solid angle, if there is one."""
    some = slice(None, None, 1 + len(points) // _WITNESSES)
    points, normals, logs = points[some], normals[some], np.log(areas[some], dtype=float)
    plain = np.abs(logs - logs.mean()).mean()
    if plain < _VARIED:
        return None
    best = np.median(points[logs <= np.median(logs)], axis=0)
    radius, steps = np.median(np.linalg.norm(points - best, axis=1)), np.random.default_rng(0)
    for _ in range(_ROUNDS):
        candidates = best + radius * np.vstack([np.zeros(3), steps.uniform(-1, 1, (_CANDIDATES, 3))])
        rays = candidates[:, None] - points
        ranges = np.sqrt(np.einsum("cnk,cnk->cn", rays, rays)) + 1e-12
        cosines = np.maximum(np.abs(np.einsum("cnk,nk->cn", rays, normals)) / ranges, _GRAZING)
        angles = logs + np.log(cosines / ranges**2)
        deviations = np.abs(angles - angles.mean(axis=1, keepdims=True)).mean(axis=1)
        best, radius = candidates[deviations.argmin()], radius / 2
    return best if deviations.min() < _EXPLAINED * plain else None
