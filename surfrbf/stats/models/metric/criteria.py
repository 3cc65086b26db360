"""How well a placing of the rows explains their responses, and how to move them so that it does better.

A criterion takes (n, d) points, (n, k) centered targets and a log noise ratio. It returns a loss in nats, its (n, n)
derivative in the squared distances, and its derivative in the log noise ratio.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.metric.scaling import squared_distances

Criterion = Callable[[Floats, Floats, float], tuple[float, Floats, float]]

_FAINTEST = -40.0  # Smaller exponents lead to subnormal numbers, which are slow.
_EXACT = 1e-9  # Of the targets' variance: a perfect fit still has a finite loss.


def local_averages(points: Floats, targets: Floats, log_noise: float) -> tuple[float, Floats, float]:
    """The leave-one-out error of Nadaraya–Watson regression (Weinberger and Tesauro 2007), in single precision."""
    points, targets, count = points.astype(np.float32), targets.astype(np.float32), len(points)
    weights = squared_distances(points, points)
    np.fill_diagonal(weights, np.inf)
    weights -= weights.min(axis=1, keepdims=True)
    _gaussian(weights)
    totals = weights.sum(axis=1, keepdims=True)
    averages = weights @ targets / totals
    errors = averages - targets
    misfit = float(np.square(errors).sum()) + _EXACT * count
    errors *= -count / (2 * misfit) / totals
    weights *= np.column_stack([errors, (errors * averages).sum(axis=1)]) @ np.vstack(
        [targets.T, np.full(count, -1, np.float32)]
    )
    return count / 2 * np.log(misfit), weights, 0.0


def evidence(points: Floats, targets: Floats, log_noise: float) -> tuple[float, Floats, float]:
    """The negative log marginal likelihood of a Gaussian RBF network with a center at every row.

    Rasmussen and Williams (2006), equations 5.8 and 5.9, with the signal's variance at its best value.
    """
    count, noise = len(points), np.exp(log_noise)
    gram = _gaussian(squared_distances(points, points))
    np.fill_diagonal(gram, 1 + noise)
    factor, failed = lapack.dpotrf(gram.T, lower=True)
    if failed:
        return np.inf, np.zeros_like(gram), 0.0
    weights = lapack.dpotrs(factor, targets, lower=True)[0]
    misfit = float(np.vdot(weights, targets)) + _EXACT * count
    loss = count / 2 * np.log(misfit) + np.log(factor.diagonal()).sum()
    # One triangle of the inverse, doubled, stands for both: distances are symmetric, and 0 on the diagonal.
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    noise_slope = noise / 2 * (inverse.trace() - count / misfit * np.square(weights).sum())
    inverse -= (count / (2 * misfit) * weights) @ weights.T
    gram *= inverse
    gram *= -0.5
    return loss, gram, noise_slope


def _gaussian(squares: Floats) -> Floats:
    """In place."""
    squares *= -0.5
    return np.exp(np.maximum(squares, _FAINTEST, out=squares), out=squares)
