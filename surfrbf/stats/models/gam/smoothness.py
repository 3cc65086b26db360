"""Chooses the smoothing parameters by Newton's method."""

from collections.abc import Callable

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.gam.criteria import Drift, Gcv, Penalties, Reml, Trial
from surfrbf.stats.models.gam.likelihood import Expansion, Likelihood

Criterion = Reml | Gcv
Refit = Callable[[Expansion, Floats], Expansion]

# Of ρ. Past these a smooth is unpenalized, or straight even if its knots are very uneven.
_LOWEST, _HIGHEST = -25.0, 100.0
_LONGEST_STEP = 5.0
_FLAT = 5e-4  # A gradient below which the degrees of freedom are settled to about 0.01.
_MOST_STEPS, _MOST_HALVINGS = 100, 12
_MOST_ROUNDS = 40
_SETTLED = 0.01  # Of the penalized deviance: a tenth of a standard error in any direction.


def choose_for_quadratic(criterion: Criterion, penalties: Penalties, start: Expansion, logs: Floats) -> Trial:
    """For a deviance that `start` describes exactly."""
    return _minimize(criterion, penalties, start, logs, lambda _, penalty: start.moved(start.step(penalty)), None)


def choose_exactly(criterion: Criterion, penalties: Penalties, start: Expansion, likelihood: Likelihood) -> Trial:
    """IRLS runs to its end for each trial, as in mgcv's gam."""
    logs = np.zeros(len(penalties.diagonals))
    return _minimize(criterion, penalties, start, logs, likelihood.maximize, likelihood.drift)


def choose_on_the_way(criterion: Criterion, penalties: Penalties, start: Expansion, likelihood: Likelihood) -> Trial:
    """Choose anew at each IRLS step, as mgcv's bam does: a few passes over the data in all.

    The result lacks its last step, which shows whether the likelihood has a maximum.
    """
    logs = np.zeros(len(penalties.diagonals))
    for _ in range(_MOST_ROUNDS):
        trial = choose_for_quadratic(criterion, penalties, start, logs)
        logs, step = trial.logs, trial.fit.coefficients - start.coefficients
        scale = 1 if criterion.known_scale else start.deviance / criterion.rows
        if step @ start.pull(trial.penalty) < _SETTLED * scale:
            return Trial(penalties, logs, start)
        start = likelihood.descend(start, step, trial.penalty)
    # The iteration cycles among fits that are about as good. Keep the last.
    return Trial(penalties, logs, likelihood.maximize(start, penalties.total(logs)))


def _minimize(
    criterion: Criterion, penalties: Penalties, start: Expansion, logs: Floats, refit: Refit, drift: Drift | None
) -> Trial:
    trial = Trial(penalties, logs, refit(start, penalties.total(logs)))
    value = criterion.value(trial)
    for _ in range(_MOST_STEPS if len(logs) else 0):
        step = _newton_step(trial.logs, *criterion.derivatives(trial, drift))
        if not step.any():
            break
        for halvings in range(_MOST_HALVINGS):
            logs = np.clip(trial.logs + step / 2**halvings, _LOWEST, _HIGHEST)
            candidate = Trial(penalties, logs, refit(trial.fit, penalties.total(logs)))
            if (candidate_value := criterion.value(candidate)) < value:
                trial, value = candidate, candidate_value
                break
        else:
            break  # Only rounding is left.
    return trial


def _newton_step(logs: Floats, gradient: Floats, hessian: Floats) -> Floats:
    """Downhill even where the criterion is concave, in the parameters that have not settled. Zero if all have."""
    free = (np.abs(gradient) > _FLAT / 10) & ~(((logs <= _LOWEST) | (logs >= _HIGHEST)) & (logs * gradient < 0))
    step = np.zeros(len(logs))
    if np.any(np.abs(gradient[free]) > _FLAT):
        curvatures, axes = np.linalg.eigh(hessian[np.ix_(free, free)])
        slopes = gradient[free] @ axes
        step[free] = -axes @ (slopes / np.maximum(np.abs(curvatures), np.abs(slopes) / _LONGEST_STEP + 1e-12))
    return step
