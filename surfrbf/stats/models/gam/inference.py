"""What a fit says: degrees of freedom, the scale, covariances and tests."""

from dataclasses import dataclass, replace

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.families import Logit, Probit
from surfrbf.stats.models.gam.fit import Fit
from surfrbf.stats.models.gam.likelihood import Likelihood
from surfrbf.stats.models.gam.tails import upper_tail

_NEGLIGIBLE = 1e-14  # An eigenvalue, as a share of the largest.
_FEWEST_RESIDUAL_DF = 1e-3  # Keeps the scale of an interpolating fit finite.
_MOST_STEPS, _SETTLED = 50, 1e-12  # For the null model's intercept; the second is its squared score, relatively.


@dataclass(frozen=True)
class Inference:
    gram: Floats
    covariance: Floats  # φ(XᵀWX + S)⁻¹
    edf: Floats  # Of each column: the diagonal of F = (XᵀWX + S)⁻¹XᵀWX,
    test_edf: Floats  # and of 2F − F², which allows for the bias of smoothing.
    deviance: float
    scale: float
    residual_df: float
    dispersion: float | None  # Of counts: 1 if they are Poisson.


def infer(fit: Fit) -> Inference:
    trial, link, y = fit.trial, fit.likelihood.link, fit.problem.response
    if isinstance(link, Probit):
        trial = replace(trial, fit=replace(trial.fit, gram=fit.likelihood.design.gram(link.expected_weights(fit.eta))))
    inverse = trial.inverse * np.outer(~fit.aliased, ~fit.aliased)
    influence = inverse @ trial.fit.gram
    edf, deviance = influence.diagonal(), link.deviance(y, fit.eta)
    residual_df = residual_freedom(len(y), edf.sum())
    dispersion = _dispersion(y, link.mean(fit.eta), residual_df) if fit.problem.link == "log" else None
    scale = 1.0 if fit.problem.known_scale else deviance / residual_df if dispersion is None else dispersion
    test_edf = 2 * edf - np.einsum("ij,ji->i", influence, influence)
    return Inference(trial.fit.gram, scale * inverse, edf, test_edf, deviance, scale, residual_df, dispersion)


def residual_freedom(rows: int, edf: float) -> float:
    return max(rows - edf, _FEWEST_RESIDUAL_DF)


def null_deviance(likelihood: Likelihood) -> float:
    """With only the intercept and the offset."""
    link, y, offset = likelihood.link, likelihood.response, likelihood.offset
    intercept = link.start(y, offset)  # For the identity and the log link, it is the best one already.
    for _ in range(_MOST_STEPS if isinstance(link, Logit) else 0):
        score, weights = link.score_and_weights(y, intercept + offset)
        if score.sum() ** 2 <= _SETTLED * (score @ score):
            break
        intercept += np.clip(score.sum() / weights.sum(), -1, 1)
    return link.deviance(y, intercept + offset)


def p_value(coefficients: Floats, inference: Inference, columns: slice, known_scale: bool) -> float | None:
    """That a term is zero: Wald's test on its fitted values, at a rank near its edf (Wood 2013, Biometrika 100).

    None if the term is wholly aliased.
    """
    sizes, axes = np.linalg.eigh(inference.gram[columns, columns])
    root = (axes * np.sqrt(np.maximum(sizes, 0))).T
    variances, axes = np.linalg.eigh(root @ inference.covariance[columns, columns] @ root.T)
    usable = np.flatnonzero(variances > _NEGLIGIBLE * variances.max(initial=0))[::-1]
    if not len(usable):
        return None
    scores = (root @ coefficients[columns] @ axes)[usable] / np.sqrt(variances[usable])
    rank = float(np.clip(inference.test_edf[columns].sum().round(6), 1, len(usable)))
    whole, part = int(rank), rank % 1
    statistic, cross = scores[:whole] @ scores[:whole], 0.0
    if part:
        statistic += part * scores[whole] ** 2
        # This gives the statistic the mean and variance of χ² at a fractional rank. Its sign is arbitrary.
        cross = np.sqrt(2 * part * (1 - part)) * scores[whole - 1] * scores[whole]
    residual_df = None if known_scale else inference.residual_df
    return (upper_tail(statistic + cross, rank, residual_df) + upper_tail(statistic - cross, rank, residual_df)) / 2


def _dispersion(y: Floats, mean: Floats, residual_df: float) -> float:
    """Pearson's estimate with the correction of Fletcher (2012, Biometrika 99), as in mgcv."""
    relative = (y - mean) / np.maximum(mean, 1e-100)
    return float((y - mean) @ relative / residual_df / (1 + max(relative.mean(), -0.9)))
