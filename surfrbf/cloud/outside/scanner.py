"""Finds where scanners stood, from the way the points thin out with range.

A station that turns by equal angles has a density of cos(incidence) / (range² cos(elevation)). Stations are added to a
mixture one at a time, each where it most raises the likelihood of the points.
"""

import numpy as np

from surfrbf.cloud.orient.known import GRAZING
from surfrbf.core.arrays import PROBES, Floats, Singles, subsample
from surfrbf.space.vectors import lengths

_CANDIDATES, _MOST_STATIONS = 24, 8
_ROUNDS = 5  # Each halves the search radius.
_SHARES = 0.15, 0.9  # Of the points, for a new station: it is one of many, or the only one.
_VARIED = 0.5  # The standard deviation of log density below which it says nothing. Random points have half of this.


def find_stations(points: Floats, normals: Singles, areas: Singles, counts: Floats, left: float) -> Floats:
    """(k, 3) positions; none unless they cut the deviation of the log density to the share `left`.

    They must also explain it better than distant views do, whose density is a steady trend in the position and the
    normal. Each sample stands for one of the `areas`, and for one of the `counts` of points.
    """
    points, normals, areas, counts = (subsample(each, PROBES) for each in (points, normals, areas, counts))
    areas, counts, stations = areas / areas.sum(), counts / counts.sum(), np.empty((0, 3))
    if (plain := _deviation(counts / areas, counts)) < _VARIED:
        return stations
    rng, parts, model = np.random.default_rng(0), np.ones((1, len(points))), np.ones(len(points))
    trend = _trend(np.hstack([points, normals]), counts / areas, counts)
    goal = min(left * plain, _deviation(counts / areas / trend, counts))
    size = np.sqrt(counts @ lengths(points - counts @ points) ** 2)
    for _ in range(_MOST_STATIONS):
        excess = counts * (counts / areas / model) ** 2  # Most of all overhead, where the rings crowd.
        rows = rng.choice(len(points), 2 * _CANDIDATES, p=excess / excess.sum())
        candidates = points[rows] + size * rng.uniform(-0.7, 0.7, (len(rows), 1)) * normals[rows]
        for radius in size / 2 ** np.arange(2, 2 + _ROUNDS):
            densities = _densities(candidates, points, normals, areas)
            best = np.max([np.log(share * densities + (1 - share) * model) @ counts for share in _SHARES], 0).argmax()
            station, density = candidates[best], densities[best]
            candidates = station + radius * np.vstack([np.zeros(3), rng.uniform(-1, 1, (_CANDIDATES, 3))])
        stations, parts = np.vstack([stations, station]), np.vstack([parts, density])
        shares = np.ones(len(parts))
        for _ in range(_CANDIDATES):  # Expectation and maximization.
            shares *= parts @ (counts / (shares @ parts))
        model = shares @ parts
        deviation = _deviation(counts / areas / model, counts)
        if deviation < goal:
            return stations
        if deviation > plain * left ** ((len(stations) - 1) / _MOST_STATIONS):  # It will not get there.
            break
    return stations[:0]


def _densities(stations: Floats, points: Floats, normals: Singles, areas: Floats) -> Floats:
    """(k, n) each with a mean of 1 over the area."""
    rays = stations[:, None] - points
    ranges = lengths(rays)
    cosines = np.einsum("knc,nc->kn", rays, normals) / ranges
    sides = np.sign(cosines @ areas)[:, None]  # A station sees one side of a surface.
    incidences = np.maximum(cosines * sides, GRAZING)
    densities = incidences / (ranges * np.maximum(lengths(rays[..., :2]), GRAZING * ranges))
    return densities / (densities @ areas)[:, None]


def _trend(columns: Floats, densities: Floats, weights: Floats) -> Floats:
    """The weighted least-squares fit of a density whose logarithm is linear in the columns."""
    terms, roots = np.column_stack([np.ones(len(columns)), columns - weights @ columns]), np.sqrt(weights)
    return np.exp(terms @ np.linalg.lstsq(terms * roots[:, None], np.log(densities) * roots)[0])


def _deviation(ratios: Floats, weights: Floats) -> float:
    logs = np.log(ratios)
    return float(np.sqrt(weights @ (logs - weights @ logs) ** 2))
