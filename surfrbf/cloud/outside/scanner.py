"""Finds where scanners stood, from the way the points thin out with range.

A station that turns by equal angles has a density of cos(incidence) / (range² cos(elevation)). Stations are added to a
mixture one at a time, each where it most raises the likelihood of the points.
"""

import numpy as np

from surfrbf.core.arrays import Floats, Singles, subsample
from surfrbf.space.vectors import lengths

_PROBED, _CANDIDATES, _MOST_STATIONS = 2000, 24, 8
_ROUNDS = 5  # Each halves the search radius.
_VARIED = 0.5  # The standard deviation of log density below which it says nothing. Random points have half of this.
_LEAST_COSINE = 0.1  # A smaller one is mostly the error of a normal, or of a position.


def find_stations(points: Floats, normals: Singles, areas: Singles, counts: Floats, left: float) -> Floats:
    """(k, 3) positions; none unless they cut the deviation of the log density to the share `left`.

    Each sample stands for one of the `areas`, and for one of the `counts` of points.
    """
    points, normals, areas, counts = (subsample(each, _PROBED) for each in (points, normals, areas, counts))
    areas, counts, stations = areas / areas.sum(), counts / counts.sum(), np.empty((0, 3))
    if (plain := _deviation(counts / areas, counts)) < _VARIED:
        return stations
    rng, parts, model = np.random.default_rng(0), np.ones((1, len(points))), np.ones(len(points))
    size = np.sqrt(counts @ lengths(points - counts @ points) ** 2)
    for _ in range(_MOST_STATIONS):
        excess = counts * (counts / areas / model) ** 2  # Most of all overhead, where the rings crowd.
        rows = rng.choice(len(points), 2 * _CANDIDATES, p=excess / excess.sum())
        candidates = points[rows] + size * rng.uniform(-0.7, 0.7, (len(rows), 1)) * normals[rows]
        for radius in size / 2 ** np.arange(2, 2 + _ROUNDS):
            densities = _densities(candidates, points, normals, areas)
            best = (np.log(densities + 5 * model) @ counts).argmax()
            station, density = candidates[best], densities[best]
            candidates = station + radius * np.vstack([np.zeros(3), rng.uniform(-1, 1, (_CANDIDATES, 3))])
        stations, parts = np.vstack([stations, station]), np.vstack([parts, density])
        shares = np.ones(len(parts))
        for _ in range(_CANDIDATES):  # Expectation and maximization.
            shares *= parts @ (counts / (shares @ parts))
        model = shares @ parts
        deviation = _deviation(counts / areas / model, counts)
        if deviation < left * plain:
            return stations
        if deviation > plain * left ** ((len(stations) - 1) / _MOST_STATIONS):  # It will not get there.
            break
    return stations[:0]


def _densities(stations: Floats, points: Floats, normals: Singles, areas: Floats) -> Floats:
    """(k, n) each with a mean of 1 over the area."""
    rays = stations[:, None] - points
    ranges = lengths(rays)
    cosines = np.einsum("knc,nc->kn", rays, normals) / ranges
    incidences = np.maximum(
        cosines * np.sign(cosines @ areas)[:, None], _LEAST_COSINE
    )  # It sees one side of a surface.
    densities = incidences / (ranges * np.maximum(lengths(rays[..., :2]), _LEAST_COSINE * ranges))
    return densities / (densities @ areas)[:, None]


def _deviation(ratios: Floats, weights: Floats) -> float:
    logs = np.log(ratios)
    return float(np.sqrt(weights @ (logs - weights @ logs) ** 2))
