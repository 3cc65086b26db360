"""REML, GCV and UBRE as functions of the log smoothing parameters ρ, with derivatives (Wood 2011, JRSS B 73).

Values and gradients are exact. Hessians hold the IRLS weights fixed, which costs only a few more steps. All three are
in units of log-likelihood, so one tolerance serves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.gam.likelihood import Expansion

Drift = Callable[[Floats, Floats], Floats]
Jet = tuple[float, Floats, Floats]  # A value, its gradient and its Hessian.


@dataclass(frozen=True)
class Penalties:
    """The diagonal penalty fixed + exp(ρ) @ diagonals."""

    diagonals: Floats  # (penalties, columns)
    fixed: Floats

    def total(self, logs: Floats) -> Floats:
        return self.fixed + np.exp(logs) @ self.diagonals


@dataclass(frozen=True)
class Trial:
    """The best coefficients for one ρ."""

    penalties: Penalties
    logs: Floats
    fit: Expansion

    @cached_property
    def parts(self) -> Floats:
        return np.exp(self.logs)[:, None] * self.penalties.diagonals

    @cached_property
    def penalty(self) -> Floats:
        return self.penalties.total(self.logs)

    @cached_property
    def inverse(self) -> Floats:
        return self.fit.inverse(self.penalty)

    @cached_property
    def motions(self) -> Floats:
        """(penalties, columns): the coefficients' derivatives in ρ."""
        return -(self.parts * self.fit.coefficients) @ self.inverse

    @property
    def edf(self) -> float:
        return len(self.penalty) - float(self.penalty @ self.inverse.diagonal())


@dataclass(frozen=True)
class Reml:
    """Minus the log marginal likelihood, by Laplace's approximation, with an unknown scale profiled out."""

    rows: int
    known_scale: bool

    def value(self, trial: Trial) -> float:
        misfit = self._misfit(trial)
        misfit = misfit if self.known_scale else self._freedom(trial) * np.log(misfit)
        prior = np.log(trial.penalty[trial.penalty > 0]).sum()
        return float(misfit + trial.fit.log_determinant(trial.penalty) - prior) / 2

    def derivatives(self, trial: Trial, drift: Drift | None) -> tuple[Floats, Floats]:
        parts, inverse, coefficients = trial.parts, trial.inverse, trial.fit.coefficients
        gradient = parts @ coefficients**2
        hessian = np.diag(gradient) + 2 * trial.motions @ (parts * coefficients).T
        if not self.known_scale:
            gradient, hessian = _of_logarithm(self._freedom(trial), (self._misfit(trial), gradient, hessian))
        shares = parts / np.where(trial.penalty > 0, trial.penalty, 1)
        volume = parts @ inverse.diagonal() - shares.sum(axis=1)
        hessian += np.diag(volume) - parts @ inverse**2 @ parts.T + shares @ shares.T
        if drift:
            volume += trial.motions @ drift(coefficients, inverse)
        return (gradient + volume) / 2, hessian / 2

    def _misfit(self, trial: Trial) -> float:
        return trial.fit.deviance + float(trial.penalty @ trial.fit.coefficients**2)

    def _freedom(self, trial: Trial) -> int:
        return self.rows - int(np.sum(trial.penalty == 0))


@dataclass(frozen=True)
class Gcv:
    """(n/2) log GCV; or for a known scale UBRE, as mgcv does."""

    rows: int
    known_scale: bool

    def value(self, trial: Trial) -> float:
        if self.known_scale:
            return trial.fit.deviance / 2 + trial.edf
        return self.rows * float(np.log(trial.fit.deviance) / 2 - np.log(max(self.rows - trial.edf, 1e-9)))

    def derivatives(self, trial: Trial, drift: Drift | None) -> tuple[Floats, Floats]:
        deviance, (edf, gradient, hessian) = _deviance(trial), _edf(trial, drift)
        if self.known_scale:
            return deviance[1] / 2 + gradient, deviance[2] / 2 + hessian
        misfit = _of_logarithm(self.rows / 2, deviance)
        freedom = _of_logarithm(-self.rows, (max(self.rows - edf, 1e-9), -gradient, -hessian))
        return misfit[0] + freedom[0], misfit[1] + freedom[1]


def _deviance(trial: Trial) -> Jet:
    motions, pull = trial.motions, trial.penalty * trial.fit.coefficients
    gradient, cross = -2 * motions @ pull, 2 * (trial.parts * (trial.inverse @ pull)) @ motions.T
    return trial.fit.deviance, gradient, 2 * motions @ trial.fit.gram @ motions.T + np.diag(gradient) + cross + cross.T


def _edf(trial: Trial, drift: Drift | None) -> Jet:
    parts, inverse = trial.parts, trial.inverse
    shrunk = (inverse * trial.penalty) @ inverse
    gradient = parts @ (shrunk.diagonal() - inverse.diagonal())
    hessian = np.diag(gradient) + 2 * parts @ (inverse * (inverse - shrunk)) @ parts.T
    if drift:
        gradient += trial.motions @ drift(trial.fit.coefficients, shrunk)
    return trial.edf, gradient, hessian


def _of_logarithm(weight: float, jet: Jet) -> tuple[Floats, Floats]:
    """The derivatives of weight · log(value)."""
    value, gradient, hessian = jet
    return weight * gradient / value, weight * (hessian / value - np.outer(gradient / value, gradient / value))
