"""Ways to choose a network's centers."""

import warnings
from dataclasses import replace

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.metric.scaling import squared_distances
from surfrbf.stats.models.rbf.bases import Layer

_PATIENCE = 30  # Centers added without a better GCV.
_DEPENDENT = 1e-9  # Of a basis's length: with less left after projection, it adds only rounding.
_KMEANS_STEPS = 20  # Centers need to be spread well, not to be the exact means.


def kmeans_centers(points: Floats, count: int, seed: int) -> Floats:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, max_iter=_KMEANS_STEPS, random_state=seed).fit(points).cluster_centers_


def greedy_centers(layer: Layer, points: Floats, targets: Floats, most: int, stop_early: bool) -> Floats:
    """Put each new center on the point with the largest residual, and refit by one step of Gram–Schmidt.

    With `stop_early`, the count is the one with the least GCV.
    """
    rows, plain, points_in_widths = len(points), replace(layer, normalize=False), points / layer.width
    basis, residuals = np.empty((most + 1, rows)), targets - targets.mean(axis=0)
    basis[0] = rows**-0.5
    chosen: list[int] = []
    untried, scores, failures = np.ones(rows, bool), [], 0
    while len(chosen) < most and untried.any() and failures < _PATIENCE:
        row = int(np.where(untried, np.square(residuals).sum(axis=1), -1).argmax())
        untried[row] = False
        column = plain.of_squares(squared_distances(points_in_widths[row : row + 1], points_in_widths))[0]
        length, known = np.linalg.norm(column), basis[: len(chosen) + 1]
        for _ in range(2):  # One pass leaves nearly dependent columns far from orthogonal.
            column -= (known @ column) @ known
        if np.linalg.norm(column) <= _DEPENDENT * length:
            failures += 1
            continue
        chosen.append(row)
        basis[len(chosen)] = column = column / np.linalg.norm(column)
        residuals -= np.outer(column, column @ residuals)
        scores.append(np.square(residuals).sum() / max(rows - 1 - len(chosen), 1e-9) ** 2)
        if stop_early and len(scores) - np.argmin(scores) > _PATIENCE:
            break
    return points[(chosen[: np.argmin(scores) + 1] if stop_early and chosen else chosen) or [0]]
