"""Least-squares weights for fixed bases, smoothed by a penalty or by truncation, and a free intercept."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.models.metric.tuning import FEWEST_ROWS
from surfrbf.stats.models.rbf.bases import Layer
from surfrbf.stats.models.rbf.network import Network
from surfrbf.stats.models.rbf.spectrum import Spectrum, exact_spectrum, penalty_whitener, quick_spectrum

_PENALTIES = np.logspace(2, -13, 151)  # Times the largest eigenvalue.
_LIGHT = 1e-3  # The same, for rows too few to tell noise from signal.
_EVERY_RANK = 300  # Higher ranks are tried in steps of 2%.
_CHECKED_ROWS, _CHECKED_SETTINGS = 3000, 24  # For leave-one-out.
_MISLED = 1.05  # Of the least leave-one-out error: GCV may not choose a setting that does worse.
_LEAST_SLACK = 1e-6  # Of 1 − leverage. Less is mostly rounding.


@dataclass(frozen=True)
class Problem:
    points: Floats  # (n, d)
    targets: Floats  # (n, outputs)
    copies: Ints  # (n,): how often each row occurs, where repeats are copies and not new measurements.

    @property
    def independent(self) -> float:
        return round((1 / self.copies).sum())


def solve_weights(
    layer: Layer, problem: Problem, solver: str, penalty: float | None, rank: int | None
) -> tuple[Network, float]:
    """The network and its mean squared leave-one-out error. GCV picks a penalty or rank that is None.

    The solver is "regularized", (GᵀG + λG₀)w = Gᵀd; "ridge", (GᵀG + λI)w = Gᵀd; or "svd". GCV takes every row to have
    the mean leverage, and so can favor wild fits to clustered rows. Then leave-one-out picks a smoother one.
    """
    decompose = exact_spectrum if solver == "svd" or penalty == 0 or layer.kernel == "linear" else quick_spectrum
    mean, whitener = problem.targets.mean(axis=0), penalty_whitener(layer) if solver == "regularized" else None
    spectrum = decompose(layer, problem.points, problem.targets - mean, whitener)
    squares, few = spectrum.squares, problem.independent < FEWEST_ROWS
    if solver == "svd":
        most = len(squares)
        settings = _ranks(most) if rank is None and not few else np.array([min(rank or most, most)])
        shares = (np.arange(most) < settings[:, None]).astype(np.float64)
    else:
        top = squares.max(initial=0)
        settings = top * (np.array([_LIGHT]) if few else _PENALTIES) if penalty is None else np.array([penalty])
        shares = squares / (squares + settings[:, None])
    edfs = 1 + shares.sum(axis=1)
    errors = spectrum.outside + np.square(1 - shares) @ np.square(spectrum.loadings).sum(axis=1)
    gcvs = errors / len(problem.points) / np.maximum(1 - edfs / problem.independent, 1e-9) ** 2
    smoother = np.unique(np.linspace(0, gcvs.argmin(), _CHECKED_SETTINGS).round().astype(np.int64))
    left_out = _leave_one_out(layer, problem, spectrum, shares[smoother])
    misled = bool(left_out[-1] > _MISLED * left_out.min())
    place = left_out.argmin() if misled else -1
    best = smoother[place]
    weights = spectrum.directions @ (spectrum.loadings * shares[best, :, None])
    network = Network(
        layer,
        weights,
        intercept=mean - spectrum.means @ weights,
        penalty=None if solver == "svd" else float(settings[best]),
        rank=int(settings[best]) if solver == "svd" else None,
        chosen_by=None if penalty is not None or rank else "default" if few else "leave-one-out" if misled else "GCV",
        edf=float(edfs[best]),
        gcv=float(gcvs[best]),
    )
    return network, float(left_out[place])


def _ranks(most: int) -> Ints:
    ranks = np.arange(most + 1)
    return ranks[(most - ranks) % np.where(ranks > _EVERY_RANK, ranks // 50, 1) == 0]


def _leave_one_out(layer: Layer, problem: Problem, spectrum: Spectrum, shares: Floats) -> Floats:
    """The mean squared error for each row of `shares`, from the leverages of a sample."""
    count = len(problem.points)
    rows = np.random.default_rng(0).permutation(count)[:_CHECKED_ROWS]
    left = (layer.bases(problem.points[rows]) - spectrum.means) @ spectrum.directions
    targets = problem.targets[rows] - problem.targets.mean(axis=0)
    slack = 1 - problem.copies[rows, None] * (1 / count + np.square(left) @ shares.T)
    total = np.zeros(len(shares))
    for own, loadings in zip(targets.T[:, :, None], spectrum.loadings.T, strict=True):
        errors = (own - left @ (shares * loadings).T) / np.maximum(slack, _LEAST_SLACK)
        total += np.square(np.where(slack > _LEAST_SLACK, errors, own)).mean(axis=0)
    return total
