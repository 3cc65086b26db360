"""What the uncertainty of the smoothing parameters adds to the covariance of the coefficients.

Binary responses carry so little information that REML often takes a faint curve for a line, whose band then misses
it. The usual first-order correction vanishes just there, so each smoothing parameter is averaged over its posterior.
"""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.gam.criteria import Trial

# Multiples of the chosen λ: from where a straight smooth bends freely, to where a rough one is straight.
_MULTIPLES = np.exp(np.arange(-20, 20, 0.25))[:, None]
_ROUNDING = 1e-15


def smoothing_uncertainty(trial: Trial) -> Floats:
    """E[(β(λ) − β̂)(β(λ) − β̂)ᵀ] for a scale of 1, summed over the penalties, with the other λ and the weights held.

    The prior on each λ is uniform in the degrees of freedom that it leaves.
    """
    total = np.zeros_like(trial.inverse)
    for part in trial.parts:
        columns = np.flatnonzero(part)
        roots, shares = np.sqrt(part[columns]), part[columns] / trial.penalty[columns]
        # Along these axes, a multiple of λ shrinks each coefficient on its own (Woodbury's identity).
        held, axes = np.linalg.eigh(trial.inverse[np.ix_(columns, columns)] * np.outer(roots, roots))
        held, bends = np.clip(held, _ROUNDING, 1 - _ROUNDING), roots * trial.fit.coefficients[columns] @ axes
        growth = 1 - held + _MULTIPLES * held
        moves, freedom = (_MULTIPLES - 1) * bends / growth, (1 - held) / growth
        criterion = moves @ bends + np.log(growth / (1 - shares + _MULTIPLES * shares)).sum(axis=1)
        weights = np.exp((criterion.min() - criterion) / 2) * np.sum(freedom * (1 - freedom), axis=1)
        directions = trial.inverse[:, columns] * roots @ axes
        total += directions @ (moves.T * (weights / weights.sum()) @ moves) @ directions.T
    return (total + total.T) / 2
