"""Finds where scanners stood, from the way the points thin out with range.

A station that turns by equal angles has a density of cos(incidence) / (range² cos(elevation)). Stations are added to a
mixture one at a time, each where it most raises the likelihood of the points.
"""

import numpy as np

from surfrbf.core.arrays import Floats, Singles, subsample
from surfrbf.space.vectors import lengths

_PROBED, _CANDIDATES, _MOST_STATIONS = 2000, 32, 4
_ROUNDS = 6  # Each halves the search radius.
_VARIED = 0.4  # The mean deviation of log density below which it says nothing. Random points have half of this.
_EXPLAINED = 0.55  # The stations must cut that deviation to this share.
_LEAST_COSINE = 0.1  # A smaller one is mostly the error of a normal, or of a position.


def find_stations(points: Floats, normals: Singles, areas: Singles, counts: Floats) -> Floats:
    """(k, 3) positions; none unless they explain the density. Samples have `counts` points."""
    points, normals, areas, counts = (subsample(each, _PROBED) for each in (points, normals, areas, counts))
    areas, counts, stations = areas / areas.sum(), counts / counts.sum(), np.empty((0, 3))
    if (plain := _deviation(counts / areas, counts)) < _VARIED:
        return stations
    rng, parts, model = np.random.default_rng(0), np.ones((1, len(points))), np.ones(len(points))
    size = np.sqrt(counts @ lengths(points - counts @ points) ** 2)
    for _ in range(_MOST_STATIONS):
        excess = np.maximum(counts - model * areas, 1e-12)
        rows = rng.choice(len(points), 2 * _CANDIDATES, p=excess / excess.sum())
        candidates = points[rows] + size * rng.uniform(-0.7, 0.7, (len(rows), 1)) * normals[rows]
        for radius in size / 2 ** np.arange(1, 1 + _ROUNDS):
            densities = _densities(candidates, points, normals, areas)
            best = (np.log(densities + 2 * model) @ counts).argmax()
            station, density = candidates[best], densities[best]
            near = density.argmax()  # The nearest surface alone cannot tell a station from its mirror image.
            both = np.array([station, station - 2 * normals[near] * (normals[near] @ (station - points[near]))])
            candidates = np.vstack([both, *(both + radius * rng.uniform(-1, 1, (_CANDIDATES // 2, 2, 3)))])
        stations, parts = np.vstack([stations, station]), np.vstack([parts, density])
        shares = np.ones(len(parts))
        for _ in range(_CANDIDATES):  # Expectation and maximization.
            shares *= parts @ (counts / (shares @ parts))
        model = shares @ parts
        if _deviation(counts / areas / model, counts) < _EXPLAINED * plain:
            return stations
    return stations[:0]


def _densities(stations: Floats, points: Floats, normals: Singles, areas: Floats) -> Floats:
    """(k, n) each with a mean of 1 over the area."""
    rays = stations[:, None] - points
    ranges = lengths(rays)
    incidences = np.maximum(np.abs(np.einsum("knc,nc->kn", rays, normals)) / ranges, _LEAST_COSINE)
    densities = incidences / (ranges * np.maximum(lengths(rays[..., :2]), _LEAST_COSINE * ranges))
    return densities / (densities @ areas)[:, None]


def _deviation(ratios: Floats, weights: Floats) -> float:
    logs = np.log(ratios)
    return float(weights @ np.abs(logs - weights @ logs))
