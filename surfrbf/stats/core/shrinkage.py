"""Ridge fits whose penalties maximize the marginal likelihood, by MacKay's (1992) fixed-point updates.

With many classes, the Hessian's blocks for single classes precondition the Newton steps and give the covariances.
"""

from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.core.losses import Loss, combine

_PIECE = 4096  # Rows.
_MOST_ROUNDS, _MOST_HALVINGS, _MOST_CONJUGATE_STEPS = 40, 30, 25
_SETTLED = 0.03  # The last round moves the log evidence less than this, for each output and root of the parts.
_FORCING = 1e-2  # Conjugate gradients stop at this share of the squared gradient.
_WIDEST_LOGIT = 100.0  # A prior deviation that keeps the coefficients of separated classes finite.
_LEAST_VARIANCE = 1e-12  # Of noise or of a prior, as a share of the targets' variance.


@dataclass(frozen=True)
class Prior:
    """Each coefficient is normal around 0, with its part's variance times its own `shape`. Part 0 is the intercept."""

    parts: Ints  # (columns,)
    shape: Floats  # (columns,), at most 1.

    def of(self, columns: Ints) -> "Prior":
        return Prior(self.parts[columns], self.shape[columns])


@dataclass(frozen=True)
class Shrunk:
    coefficients: Floats  # (columns, outputs)
    variances: Floats  # (columns,): of the prior.
    covariances: Floats  # (outputs, columns, columns): of the posterior.
    edf: Floats  # (columns,), summed over the outputs.
    deviance: float
    evidence: float  # The log marginal likelihood by Laplace's method, up to a constant.

    def support(self, columns: Ints) -> float:
        """The log Bayes factor for these columns against none of them, by the Savage–Dickey ratio."""
        root = np.sqrt(self.variances[columns])
        blocks = self.covariances[:, columns[:, None], columns] / np.outer(root, root)
        scaled = self.coefficients[columns].T[:, :, None] / root[:, None]
        return float(np.vdot(scaled, np.linalg.solve(blocks, scaled)) + np.linalg.slogdet(blocks)[1].sum()) / 2


def fit_shrunk(design: Floats, loss: Loss, prior: Prior, start: tuple[Floats, Floats] | None = None) -> Shrunk:
    """`design` has a first column of ones, and others of about unit variance. `start` is coefficients and variances."""
    rows, outputs = loss.targets.shape
    unit = float(loss.targets.var()) or 1.0 if loss.gaussian else 1.0
    widest = unit * _WIDEST_LOGIT**2 / (prior.shape if loss.gaussian else 1)
    coefficients, variances = start or (np.eye(design.shape[1], 1) * loss.start(), unit * prior.shape)
    variances = np.where(prior.parts == 0, np.inf if loss.gaussian else widest, variances)
    eta, grams, evidence = combine(design, coefficients), None, -np.inf
    scale = max(loss.deviance(eta) / rows, _LEAST_VARIANCE * unit) if loss.gaussian else 1.0
    for _ in range(_MOST_ROUNDS):
        mean, penalties = loss.mean(eta), scale / variances
        grams = grams if grams is not None and loss.gaussian else _grams(design, loss.weights(mean))
        hessians = grams + np.diag(penalties)
        inverses = np.linalg.inv(hessians)
        step = _newton_step(design, loss, mean, coefficients, penalties, inverses)
        coefficients, eta, deviance = _descend(design, loss, coefficients, eta, step, penalties)
        edf = np.clip(1 - penalties * np.einsum("kii->ki", inverses), 0, 1).sum(axis=0)
        misfit = (deviance + np.sum(penalties @ coefficients**2)) / scale + (rows - 1) * np.log(scale)
        volume = np.linalg.slogdet(hessians)[1].sum() - outputs * np.log(penalties[1:]).sum()
        before, evidence = evidence, -float(misfit + volume) / 2
        fit = Shrunk(coefficients, variances, scale * inverses, edf, deviance, evidence)
        if abs(evidence - before) < _SETTLED * outputs * np.sqrt(len(np.unique(prior.parts))):
            break
        proposed = np.clip(_variances(prior, coefficients, edf), _LEAST_VARIANCE * unit * prior.shape, None)
        variances = np.where(prior.parts == 0, variances, np.minimum(proposed, widest))
        if loss.gaussian:
            scale = max(deviance / max(rows - edf.sum(), 1), _LEAST_VARIANCE * unit)
    return fit


def _variances(prior: Prior, coefficients: Floats, edf: Floats) -> Floats:
    squares = np.bincount(prior.parts, np.sum(coefficients**2, axis=1) / prior.shape)
    return (squares / np.maximum(np.bincount(prior.parts, edf), _LEAST_VARIANCE))[prior.parts] * prior.shape


def _grams(design: Floats, weights: Floats) -> Floats:
    """(outputs, columns, columns): XᵀWX for each column of weights."""
    grams, roots = np.zeros((weights.shape[1], design.shape[1], design.shape[1])), np.sqrt(weights)
    shares = 2 if len(grams) == 1 else 1  # Of the rows, so that a lone output has work for two threads.

    def work(first: int, _: int) -> Floats:
        output, share = divmod(first, shares)
        total = np.zeros(grams.shape[1:])
        for at in range(share * _PIECE, len(design), shares * _PIECE):
            weighted = design[at : at + _PIECE] * roots[at : at + _PIECE, output, None]
            total += weighted.T @ weighted
        return total

    return np.reshape(in_pieces(work, shares * len(grams), 1), (len(grams), shares, *grams.shape[1:])).sum(axis=1)


def _newton_step(
    design: Floats, loss: Loss, mean: Floats, coefficients: Floats, penalties: Floats, inverses: Floats
) -> Floats:
    """By conjugate gradients, which one output does not need."""
    residual = design.T @ (loss.targets - mean) - penalties[:, None] * coefficients
    direction = np.einsum("kij,jk->ik", inverses, residual)
    if len(inverses) == 1:
        return direction
    step = np.zeros_like(coefficients)
    first = size = np.vdot(residual, direction)
    for _ in range(_MOST_CONJUGATE_STEPS):
        if size <= _FORCING * first:
            break
        bent = design.T @ loss.curvature(mean, combine(design, direction)) + penalties[:, None] * direction
        length = size / np.vdot(direction, bent)
        step, residual = step + length * direction, residual - length * bent
        conditioned = np.einsum("kij,jk->ik", inverses, residual)
        before, size = size, np.vdot(residual, conditioned)
        direction = conditioned + size / before * direction
    return step


def _descend(
    design: Floats, loss: Loss, coefficients: Floats, eta: Floats, step: Floats, penalties: Floats
) -> tuple[Floats, Floats, float]:
    """The coefficients, η and deviance after the step, halved until it lowers the penalized deviance."""
    change, deviance = combine(design, step), loss.deviance(eta)
    before = deviance + np.sum(penalties @ coefficients**2)
    for length in 0.5 ** np.arange(_MOST_HALVINGS):
        moved, moved_eta = coefficients + length * step, eta + length * change
        if (lowered := loss.deviance(moved_eta)) + np.sum(penalties @ moved**2) <= before:
            return moved, moved_eta, lowered
    return coefficients, eta, deviance
