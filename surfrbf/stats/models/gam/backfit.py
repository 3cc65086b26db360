"""Backfitting inside IRLS, at given degrees of freedom (Hastie and Tibshirani 1990).

Each smoother is applied to its partial residuals through XᵀWX, so that a sweep does not touch the rows.
"""

import logging
from collections.abc import Sequence

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.models.gam.criteria import Penalties, Trial
from surfrbf.stats.models.gam.likelihood import Expansion, Likelihood

_MOST_SWEEPS, _MOST_STEPS = 5000, 50
_SETTLED = 1e-12  # A gain, as a share of the deviance.

log = logging.getLogger(__name__)


def backfit(
    likelihood: Likelihood, penalties: Penalties, fit: Expansion, smooths: Sequence[tuple[slice, float]]
) -> Trial:
    """`smooths` has the columns and the degrees of freedom for each penalty."""
    plain = np.flatnonzero(~penalties.diagonals.any(axis=0))
    # Each smoother refits the intercept, which centers it with the weights, and all linear parts, which speeds it up.
    blocks = [np.append(plain, np.flatnonzero(diagonal)) for diagonal in penalties.diagonals] or [plain]
    for _ in range(_MOST_STEPS):
        logs = np.log(
            [
                _strength(fit.gram, diagonal, *smooth)
                for diagonal, smooth in zip(penalties.diagonals, smooths, strict=True)
            ]
        )
        penalty = penalties.total(logs)
        step = _sweeps(fit, penalty, blocks)
        if step @ fit.pull(penalty) <= _SETTLED * fit.deviance:
            break
        fit = likelihood.descend(fit, step, penalty)
    else:
        log.warning("backfitting did not settle, as happens when predictors nearly repeat each other")
    return Trial(penalties, logs, fit)


def _strength(gram: Floats, diagonal: Floats, columns: slice, freedom: float) -> float:
    """The λ at which the weighted smoother's trace is freedom + 1."""
    bends = np.flatnonzero(diagonal)
    line = np.setdiff1d(np.r_[0, columns], bends)
    cross = gram[np.ix_(line, bends)]
    rest = gram[np.ix_(bends, bends)] - cross.T @ np.linalg.lstsq(gram[np.ix_(line, line)], cross)[0]
    gains = np.linalg.eigvalsh(rest / np.sqrt(np.outer(diagonal[bends], diagonal[bends])))
    return _solve_trace(np.maximum(gains, 1e-200), freedom - 1)


def _solve_trace(gains: Floats, freedom: float) -> float:
    """The λ at which Σ gain / (gain + λ) equals `freedom`."""
    low, high = np.log(gains.max()) - 100, np.log(gains.max()) + 30
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if np.sum(gains / (gains + np.exp(middle))) > freedom else (low, middle)
    return float(np.exp(low))


def _sweeps(fit: Expansion, penalty: Floats, blocks: Sequence[Ints]) -> Floats:
    """The step to the working model's solution, one smoother at a time."""
    hessian, pull, step = fit.gram + np.diag(penalty), fit.pull(penalty), np.zeros(len(penalty))
    smoothers = [(block, fit.part(block).inverse(penalty[block]), hessian[block]) for block in blocks]
    for _ in range(_MOST_SWEEPS):
        gain = 0.0
        for block, smoother, rows in smoothers:
            change = smoother @ pull[block]
            gain += float(change @ pull[block])
            step[block] += change
            pull -= change @ rows
        if gain <= _SETTLED * fit.deviance / 100:
            break
    return step
