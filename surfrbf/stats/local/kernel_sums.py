"""Sums over all sites, weighted by a Gaussian of their distance, which never underflow."""

import numpy as np

from surfrbf.arrays import Floats, Ints
from surfrbf.compute.threads import in_pieces
from surfrbf.stats.local.sites import column_variances

_QUERIES, _POINTS = 128, 1024  # A tile stays in cache.
_REACH = 12.0  # Bandwidths. A weight there is 5e-32, which is nothing beside _FAINT.
_FAINT = 1e-16  # A smaller total is summed again, relative to the nearest site.
_LEAST_EXPONENT = -300.0  # Subnormal numbers are slow.
_CELLS = 1 << 21


def kernel_sums(
    queries: Floats, points: Floats, sums: Floats, bandwidth: float, skip: Ints | None = None
) -> tuple[Floats, Floats]:
    """Σⱼ exp(−|q − pⱼ|²/2h²) · sums[j] for each query q, as a (queries,) log factor and (queries, columns) totals.

    The first column of `sums` is at least 1. `skip` names a site for each query to leave out.
    """
    axis = column_variances(points).argmax()
    order, turn = np.argsort(points[:, axis]), np.argsort(queries[:, axis])
    sums, keys = sums[order], points[order, axis]
    places, right = np.argsort(order), np.ones((len(points), points.shape[1] + 2))
    right[places, :-2], right[places, -2] = points, np.vecdot(points, points) / -2
    left = np.column_stack([queries, np.ones(len(queries)), np.vecdot(queries, queries) / -2])
    left /= bandwidth**2
    skip = np.full(len(queries), -1) if skip is None else places[skip]
    logs, totals = np.zeros(len(queries)), np.zeros((len(queries), sums.shape[1]))

    def add_near(start: int, stop: int) -> None:
        rows = turn[start:stop]
        low, high = np.searchsorted(keys, queries[rows[[0, -1]], axis] + (-_REACH * bandwidth, _REACH * bandwidth))
        own, skipped, total = left[rows], skip[rows], totals[rows]
        for first in range(low, high, _POINTS):
            tile = slice(first, min(first + _POINTS, high))
            total += _weights(_without(own @ right[tile].T, skipped - first)) @ sums[tile]
        totals[rows] = total

    def add_all(start: int, stop: int) -> None:
        rows = faint[start:stop]
        exponents = _without(left[rows, :-1] @ right[:, :-1].T, skip[rows])
        top = exponents.max(axis=1, keepdims=True, initial=-np.finfo(np.float64).max)
        exponents -= top
        logs[rows], totals[rows] = top[:, 0] + left[rows, -1], _weights(exponents) @ sums

    in_pieces(add_near, len(queries), _QUERIES)
    faint = np.flatnonzero(totals[:, 0] < _FAINT)
    in_pieces(add_all, len(faint), max(_CELLS // len(points), 1))
    return logs, totals


def _without(exponents: Floats, columns: Ints) -> Floats:
    rows = np.flatnonzero((columns >= 0) & (columns < exponents.shape[1]))
    exponents[rows, columns[rows]] = -np.inf
    return exponents


def _weights(exponents: Floats) -> Floats:
    return np.exp(np.clip(exponents, _LEAST_EXPONENT, 0, out=exponents), out=exponents)
