"""A fitted GAM: what is saved, and how it predicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.core.families import BY_NAME, NORMAL_975
from surfrbf.stats.data.table import Column, Table
from surfrbf.stats.models.gam.design import make_design
from surfrbf.stats.models.gam.expression import Expression
from surfrbf.stats.models.gam.fit import Fit, freedom_of
from surfrbf.stats.models.gam.inference import infer, null_deviance, p_value
from surfrbf.stats.models.gam.terms import Term, column_ranges
from surfrbf.stats.models.gam.uncertainty import smoothing_uncertainty


@dataclass(frozen=True)
class Finding:
    """About one term."""

    edf: float
    p_value: float | None
    aliased: bool  # Other terms determine some of it.
    separates: bool


@dataclass(frozen=True)
class Model:
    family: str
    link: str
    response: str  # With any function that the formula applies to it.
    terms: tuple[Term, ...]  # The intercept is first.
    offsets: tuple[Expression, ...]
    coefficients: Floats
    covariance: Floats
    mean_variance: float  # Of the overall mean of the linear predictor, weighted as in IRLS.
    findings: tuple[Finding, ...]
    deviance: float
    null_deviance: float
    scale: float
    dispersion: float | None
    overdispersed: bool
    band_covariance: Floats | None = None  # If bands allow for the choice of smoothness, which `covariance` does not.

    def __post_init__(self) -> None:
        size = sum(term.size for term in self.terms)
        shapes = self.coefficients.shape, {each.shape for each in self.covariances}, len(self.findings)
        if shapes != ((size,), {(size, size)}, len(self.terms)) or self.link not in BY_NAME:
            raise ValueError("its parts do not fit together")

    @property
    def covariances(self) -> list[Floats]:
        """The first gives standard errors, and the last bands."""
        return [self.covariance] if self.band_covariance is None else [self.covariance, self.band_covariance]

    def predictor(self, table: Table, covariances: Sequence[Floats] = ()) -> tuple[Floats, Floats]:
        """The linear predictor, and its standard errors under each covariance. NaN where a function is undefined."""
        parts = [*self.offsets, *(part for term in self.terms for part in (*term.variables, term.by) if part)]
        valid = np.ones(table.rows, bool)
        for part in parts:
            valid &= part.operation == "column" or np.isfinite(part.evaluate(table))
        eta, errors = np.full(table.rows, np.nan), np.full((len(covariances), table.rows), np.nan)
        if not valid.any():
            return eta, errors
        if not valid.all():
            columns = {name: Column(each.values[valid], each.levels) for name, each in table.columns.items()}
            table = Table(columns, int(valid.sum()))
        design = make_design(in_pieces(lambda index, _: self.terms[index].strands(table), len(self.terms), 1))
        eta[valid] = design.times(self.coefficients) + sum(offset.evaluate(table) for offset in self.offsets)
        for own, covariance in zip(errors, covariances, strict=True):
            own[valid] = np.sqrt(np.maximum(design.forms(covariance), 0))
        return eta, errors

    def effect(self, index: int, inputs: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """A term's values and its 95% band.

        A centered smooth's band is never narrower than the overall mean's. Otherwise that of a nearly straight smooth
        would shrink to nothing where it crosses zero, and miss the truth (Marra and Wood 2012, Scand. J. Statist. 39).
        """
        term, columns = self.terms[index], column_ranges(self.terms)[index]
        own, least = term.matrix_at(inputs), self.mean_variance * (term.kind == "smooth" and term.by is None)
        variances = np.einsum("ij,ij->i", own @ self.covariances[-1][columns, columns], own)
        values, reach = own @ self.coefficients[columns], NORMAL_975 * np.sqrt(np.maximum(variances, least))
        return values, values - reach, values + reach


def conclude(fit: Fit, response: str, offsets: tuple[Expression, ...], overdispersed: bool) -> Model:
    problem, inference, coefficients = fit.problem, infer(fit), fit.trial.fit.coefficients * ~fit.aliased
    findings = []
    for block, columns in zip(fit.blocks, fit.ranges, strict=True):
        given = problem.method == "backfit" and block.term.kind == "smooth"
        edf = freedom_of(block, problem) if given else inference.edf[columns].sum()
        chance = p_value(coefficients, inference, columns, problem.known_scale)
        findings.append(Finding(float(edf), chance, bool(fit.aliased[columns].any()), bool(fit.runaway[columns].any())))
    # Other families' bands cover 95% or more as they are.
    has_uncertain_smoothing = problem.family == "binomial" and problem.method == "reml" and len(fit.trial.logs)
    return Model(
        family=problem.family,
        link=problem.link,
        response=response,
        terms=tuple(block.term for block in fit.blocks),
        offsets=offsets,
        coefficients=coefficients,
        covariance=inference.covariance,
        mean_variance=float(inference.scale / inference.gram[0, 0]),
        findings=tuple(findings),
        deviance=inference.deviance,
        null_deviance=null_deviance(fit.likelihood),
        scale=inference.scale,
        dispersion=inference.dispersion,
        overdispersed=overdispersed,
        band_covariance=inference.covariance + smoothing_uncertainty(fit.trial) if has_uncertain_smoothing else None,
    )
