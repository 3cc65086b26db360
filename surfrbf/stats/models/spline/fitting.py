"""Fits a smoothing spline at a given strength, or finds the strength."""

import math
from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.families import BY_NAME
from surfrbf.stats.models.spline.smoother import Posterior, smooth

_GRID_STEP = 2.5  # In log λ: about a doubling of the degrees of freedom.
_MARGIN = 15.0  # In log λ, past the searched range: there a spline is straight, or interpolates, to rounding.
_HOPELESS = 100.0  # Of a logistic criterion above its best. Rougher fits are slow, and only get worse.
_MOST_STEPS, _MOST_HALVINGS = 100, 30
_SETTLED = 1e-9  # Of the penalized deviance.


@dataclass(frozen=True)
class SplineFit:
    strength: float  # λ, with x scaled to span 1.
    posterior: Posterior
    weights: Floats
    deviance: float
    penalty: float  # λ∫f''²

    @property
    def df(self) -> float:
        return float(self.weights @ self.posterior.variances)


class SplineProblem:
    """Rows, gathered at their distinct x. A logistic response is 0 or 1."""

    def __init__(self, x: Floats, y: Floats, logistic: bool) -> None:
        order = np.argsort(x)
        x, self.y, self.logistic = x[order], y[order], logistic
        first = np.append(True, np.diff(x) > 0)
        self.knots, self.places = x[first], np.cumsum(first) - 1
        self.gaps = np.diff(self.knots) / np.ptp(x)
        self.link = BY_NAME["logit" if logistic else "identity"]
        self.separated = logistic and any(x[self.y == one].max() <= x[self.y != one].min() for one in (0, 1))
        if self.separated:  # Half a row of the other class, spread over all, keeps the slope finite.
            self.y = self.y + (0.5 - self.y) / len(y)
        self.center = 0.0 if logistic else float(y.mean())
        self.y = self.y - self.center
        self._last = np.zeros(len(self.knots)), np.zeros(len(self.knots))  # Values f and Kf, for a warm start.
        self._totals = self._gathered(np.zeros(len(self.knots)))

    def fit(self, log_strength: float) -> SplineFit:
        strength = math.exp(log_strength)
        if self.logistic:
            return self._fit_logistic(strength)
        weights, sums = self._totals
        posterior = smooth(self.gaps, weights, sums, strength)
        penalty = max(float(posterior.values @ (sums - weights * posterior.values)), 0)
        return SplineFit(strength, posterior, weights, self.deviance(posterior.values), penalty)

    def deviance(self, values: Floats) -> float:
        return self.link.deviance(self.y, values[self.places])

    def log_strength_range(self) -> tuple[float, float]:
        """From all but interpolating to all but straight."""
        typical_gap = max(float(np.quantile(self.gaps, 0.25)), 1e-30)
        return math.log(1e-3 * typical_gap**3), math.log(100 * len(self.y))

    def within_reach(self, log_strength: float) -> float:
        low, high = self.log_strength_range()
        return min(max(log_strength, low - _MARGIN), high + _MARGIN)

    def for_df(self, df: float) -> float:
        """The log strength that gives these degrees of freedom, or the nearest there is."""
        from scipy.optimize import brentq

        high, lowest = self.within_reach(math.inf), self.within_reach(-math.inf)
        if self.fit(high).df >= df:
            return high
        low = min(high, math.log(len(self.y) / df**4))
        while self.fit(low).df < df:
            if low <= lowest:
                return low
            low, high = low - 2 * _GRID_STEP, low
        return float(brentq(lambda log_strength: self.fit(log_strength).df - df, low, high, xtol=1e-8))

    def best(self, method: str) -> float:
        """The log strength by "reml" or "gcv": a grid finds the deepest valley, and Brent's method its floor."""
        from scipy.optimize import minimize_scalar

        def criterion(log_strength: float) -> float:
            return self._criterion(self.fit(log_strength), method)

        low, high = self.log_strength_range()
        grid, values = np.arange(high, low, -_GRID_STEP), []
        for log_strength in grid:
            values.append(criterion(log_strength))
            if self.logistic and values[-1] > min(values) + _HOPELESS:
                break
        middle = grid[np.argmin(values)]
        bounds = middle - _GRID_STEP, middle + _GRID_STEP
        return float(minimize_scalar(criterion, bounds=bounds, options={"xatol": 1e-3}).x)

    def _criterion(self, fit: SplineFit, method: str) -> float:
        """Twice a negative log-likelihood, or its like. For the logistic spline GCV means UBRE, as in mgcv."""
        rows, tiny = len(self.y), 1e-25 * self.y @ self.y
        if method == "reml":
            misfit = fit.deviance + fit.penalty
            return (misfit if self.logistic else (rows - 2) * math.log(misfit + tiny)) + fit.posterior.log_determinant
        if self.logistic:
            return fit.deviance + 2 * fit.df
        return rows * math.log((fit.deviance + tiny) / max(rows - fit.df, 1e-9) ** 2)

    def _gathered(self, values: Floats) -> tuple[Floats, Floats]:
        """Each knot's IRLS weight, and that times its working response."""
        score, weights = self.link.score_and_weights(self.y, values[self.places])
        totals = np.asarray(np.bincount(self.places, weights), np.float64)
        return totals, totals * values + np.bincount(self.places, score)

    def _fit_logistic(self, strength: float) -> SplineFit:
        """Newton's method with halving. Kf is linear in f, so it gives the penalty f·λKf anywhere along a step."""
        values, bends = self._last
        objective = self.deviance(values) + strength * float(values @ bends)
        for _ in range(_MOST_STEPS):
            weights, sums = self._gathered(values)
            posterior = smooth(self.gaps, weights, sums, strength)
            step, bend_step = posterior.values - values, (sums - weights * posterior.values) / strength - bends
            before = objective
            for _ in range(_MOST_HALVINGS):
                penalty = strength * float((values + step) @ (bends + bend_step))
                objective = self.deviance(values + step) + penalty
                if objective <= before * (1 + _SETTLED):
                    break
                step, bend_step = step / 2, bend_step / 2
            values, bends = values + step, bends + bend_step
            if before - objective <= _SETTLED * before:
                break
        self._last = values, bends
        return SplineFit(strength, posterior, weights, objective - penalty, penalty)
