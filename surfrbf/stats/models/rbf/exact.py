"""The network that passes through every point."""

import numpy as np
from scipy.linalg import lapack

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.data.folds import distinct_rows, totals_by
from surfrbf.stats.models.rbf.bases import Layer
from surfrbf.stats.models.rbf.network import Network, block_rows

MISS = 1e-6  # Of the targets' range: a larger residual means that rounding has ruined the weights.


def merge_repeats(points: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The distinct points, each with its mean target. Repeats would make the matrix singular."""
    firsts, site = distinct_rows(points)
    return points[firsts], totals_by(site, targets) / np.bincount(site)[:, None]


def interpolate(layer: Layer, targets: Floats) -> Network | None:
    """With a constant, and weights that sum to 0, as the multiquadric needs. None if the matrix is all but singular."""
    return _solve(layer, targets)[0]


def leave_one_out_error(layer: Layer, targets: Floats) -> float:
    """The mean squared error, by Rippa's (1999) formula; infinite if there is no interpolant."""
    network, factor, pivots = _solve(layer, targets)
    if network is None:
        return np.inf
    inverse = lapack.dgetrs(factor, pivots, np.eye(len(factor)))[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.nan_to_num(np.square(network.weights / inverse.diagonal()[:-1, None]).mean(), nan=0.0))


def _solve(layer: Layer, targets: Floats) -> tuple[Network | None, Floats, np.ndarray]:
    count, mean = len(targets), targets.mean(axis=0)
    matrix = np.ones((count + 1, count + 1))
    matrix[count, count] = 0

    def fill(start: int, stop: int) -> None:
        matrix[start:stop, :count] = layer.bases(layer.centers[start:stop])

    in_pieces(fill, count, block_rows(layer))
    factor, pivots, singular = lapack.dgetrf(matrix.T, overwrite_a=True)  # The transpose needs no copy.
    if singular:
        return None, factor, pivots
    solution = lapack.dgetrs(factor, pivots, np.vstack([targets - mean, np.zeros_like(mean)]), trans=1)[0]
    network = Network(layer, solution[:count], mean + solution[count], edf=float(count))
    passes = np.abs(network.outputs(layer.centers) - targets).max() <= MISS * np.ptp(targets)
    return network if passes else None, factor, pivots
