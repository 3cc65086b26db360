"""The deviance as a function of the coefficients, and penalized IRLS."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.core.families import Link
from surfrbf.stats.models.gam.design import Design

_JITTER = 1e-13  # On a unit diagonal: keeps a system solvable where rounding makes it singular.
_ROUNDING = 1e-13  # Of a deviance.
_MOST_STEPS, _MOST_HALVINGS = 100, 40


@dataclass(frozen=True)
class Expansion:
    """The deviance near some coefficients: D + δᵀGδ − 2gᵀδ. It is exact for a Gaussian response."""

    coefficients: Floats
    deviance: float
    gradient: Floats  # g, of the log-likelihood.
    gram: Floats  # G = XᵀWX

    def pull(self, penalty: Floats) -> Floats:
        """The gradient of the penalized log-likelihood, for a diagonal penalty."""
        return self.gradient - penalty * self.coefficients

    def step(self, penalty: Floats) -> Floats:
        """Newton's."""
        hessian, scales = self._hessian(penalty)
        return scales * np.linalg.solve(hessian, scales * self.pull(penalty))

    def inverse(self, penalty: Floats) -> Floats:
        """(G + S)⁻¹"""
        hessian, scales = self._hessian(penalty)
        inverse = np.linalg.inv(hessian) * np.outer(scales, scales)
        return (inverse + inverse.T) / 2

    def log_determinant(self, penalty: Floats) -> float:
        hessian, scales = self._hessian(penalty)
        return float(np.linalg.slogdet(hessian).logabsdet - 2 * np.log(scales).sum())

    def moved(self, step: Floats) -> "Expansion":
        """The same quadratic about another point."""
        change = self.gram @ step
        # A perfect fit leaves only rounding, of either sign.
        deviance = max(self.deviance - float(step @ (2 * self.gradient - change)), _ROUNDING * self.deviance)
        return Expansion(self.coefficients + step, deviance, self.gradient - change, self.gram)

    def part(self, columns: Ints) -> "Expansion":
        """With the other coefficients held."""
        gram = self.gram[np.ix_(columns, columns)]
        return Expansion(self.coefficients[columns], self.deviance, self.gradient[columns], gram)

    def _hessian(self, penalty: Floats) -> tuple[Floats, Floats]:
        """G + S scaled to a unit diagonal, and the scales."""
        scales = np.maximum(self.gram.diagonal() + penalty, 1e-200) ** -0.5
        hessian = self.gram * np.outer(scales, scales)
        np.fill_diagonal(hessian, 1 + _JITTER)
        return hessian, scales


@dataclass(frozen=True)
class Likelihood:
    design: Design
    link: Link
    response: Floats
    offset: Floats

    def predictor(self, coefficients: Floats) -> Floats:
        return self.design.times(coefficients) + self.offset

    def expand(
        self, coefficients: Floats, eta: Floats, deviance: float | None = None, known: Floats | None = None
    ) -> Expansion:
        score, weights = self.link.score_and_weights(self.response, eta)
        deviance = self.link.deviance(self.response, eta) if deviance is None else deviance
        return Expansion(coefficients, deviance, self.design.transposed(score), self.design.gram(weights, known))

    def descend(self, start: Expansion, step: Floats, penalty: Floats) -> Expansion:
        """Take the step, halved until the penalized deviance does not rise."""
        before = (start.deviance + penalty @ start.coefficients**2) * (1 + _ROUNDING)
        for halvings in range(_MOST_HALVINGS):
            coefficients = start.coefficients + step / 2**halvings
            eta = self.predictor(coefficients)
            deviance = self.link.deviance(self.response, eta)
            if deviance + penalty @ coefficients**2 <= before:
                return self.expand(coefficients, eta, deviance)
        return start

    def maximize(self, start: Expansion, penalty: Floats, tolerance: float = 1e-9) -> Expansion:
        """Penalized IRLS, until a step would lower the penalized deviance by less than the tolerance."""
        for _ in range(_MOST_STEPS):
            step = start.step(penalty)
            if step @ start.pull(penalty) < tolerance + _ROUNDING * start.deviance:
                break
            start, before = self.descend(start, step, penalty), start
            if start is before:
                break
        return start

    def drift(self, coefficients: Floats, matrix: Floats) -> Floats:
        """The gradient of trace(M XᵀWX) in the coefficients, which W depends on."""
        slopes = self.link.weight_slopes(self.response, self.predictor(coefficients))
        return self.design.transposed(slopes * self.design.forms(matrix))
