"""Generalized additive models as estimators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError, OptionError
from surfrbf.stats.core.checks import check_choice, check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.families import BY_NAME, LINKS, band_columns
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.data.selection import Wanted
from surfrbf.stats.data.table import Column, Table, listed
from surfrbf.stats.models.gam.defaults import choose_family, default_term, is_measurement, is_poisson
from surfrbf.stats.models.gam.fit import Problem, fit_blocks
from surfrbf.stats.models.gam.formula import Formula, Request, parse_formula, parse_offset
from surfrbf.stats.models.gam.growth import fit_growing
from surfrbf.stats.models.gam.inference import infer
from surfrbf.stats.models.gam.model import Model, conclude
from surfrbf.stats.models.gam.report import summarize

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_DF, MOST_DF = 4.0, 100.0


class _GAM(Estimator):
    state_type = Model
    state_: Model
    formula: str | None
    family: str | None
    link: str | None
    offset: str | None
    method: str
    df: float | None

    def effect(self, label: str, *variables: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """A smooth's values at these values of its variables, on the link's scale, and its lower and upper 95% band."""
        self._require_fit()
        smooths = {term.label: index for index, term in enumerate(self.state_.terms) if term.kind == "smooth"}
        if label not in smooths or len(variables) != len(self.state_.terms[smooths[label]].variables):
            raise OptionError(f"give one of the smooths {listed(smooths)}, and an array for each of its variables")
        inputs = np.broadcast_arrays(*(np.ravel(values).astype(np.float64) for values in variables))
        return self.state_.effect(smooths[label], list(inputs))

    def _formula(self) -> Formula:
        formula = Formula(others=True) if self.formula is None else parse_formula(self.formula)
        if self.offset is not None:
            formula.offsets.append(parse_offset(self.offset))
        return formula

    def _wanted_columns(self, predictors: Sequence[str] | None) -> Wanted:
        formula = self._formula()
        required, others = [*formula.columns, *(predictors or ())], formula.others and not predictors
        target = formula.response.column if formula.response else None
        return Wanted(target, required, others, formula.excluded, formula.factors)

    def _fit(self, data: Dataset) -> Model:
        formula, table = self._formula(), self._table(data.values)
        requests = _requests(formula, table)
        self._check_options(requests)
        name, y = _response(formula, data)
        offset = sum((part.finite_numbers(table) for part in formula.offsets), np.zeros(table.rows))
        family, link = choose_family(y, name, self.family, self.link, bool(formula.offsets))
        # Counts first get a free scale: at a scale of 1, overdispersion would pass for detail, and grow the bases.
        problem = Problem(
            y, offset, "quasipoisson" if link == "log" else family, link, self.method, self.df or DEFAULT_DF
        )
        with using_threads():
            fit, overdispersed = fit_growing(problem, requests, table), False
            if (dispersion := infer(fit).dispersion if link == "log" else None) is not None:
                overdispersed = dispersion > 1 and not is_poisson(dispersion, y)
                is_guess = self.family is None and self.link is None and not formula.offsets
                if self.family == "poisson" or (self.family is None and is_poisson(dispersion, y)):
                    fit = fit_blocks(replace(problem, family="poisson"), fit.blocks)
                elif is_guess and is_measurement(y, BY_NAME[link].mean(fit.eta)):
                    problem = replace(problem, family="gaussian", link="identity")
                    fit, overdispersed = fit_growing(problem, requests, table), False
            return conclude(fit, name, tuple(formula.offsets), overdispersed)

    def _check_options(self, requests: Sequence[Request]) -> None:
        check_choice("family", self.family, (None, *LINKS))
        check_choice("link", self.link, (None, *BY_NAME))
        check_choice("method", self.method, ("reml", "gcv", "backfit"))
        for df in (self.df, *(request.df for request in requests)):
            check_number("df", df, 1, MOST_DF)
            if df is not None and self.method != "backfit":
                raise OptionError("df is for --method backfit; the other methods choose it, up to a smooth's k")
        if self.method == "backfit" and any(len(request.variables) > 1 for request in requests):
            raise OptionError("backfitting takes smooths of one variable; use --method reml for te() and ti()")

    def _table(self, values: Floats) -> Table:
        columns = zip(self.schema_.features, values.T, strict=True)
        return Table({feature.name: Column(column, feature.levels) for feature, column in columns}, len(values))

    def _mean(self, values: Floats) -> Floats:
        with using_threads():
            return BY_NAME[self.state_.link].mean(self.state_.predictor(self._table(values))[0])

    def _columns(self, values: Floats) -> dict[str, np.ndarray]:
        with using_threads():
            eta, errors = self.state_.predictor(self._table(values), self.state_.covariances)
        return band_columns(BY_NAME[self.state_.link], eta, errors[-1]) | {"se_link": errors[0]}

    def _summary(self) -> Summary:
        family_given = self.family is not None and not isinstance(self, Classifier)
        return summarize(self.state_, self.schema_, self.method, family_given, self.formula is not None)

    def _plot(self) -> "Figure":
        from surfrbf.stats.models.gam.effects import plot_effects

        return plot_effects(self.state_, self.schema_, self._table(self.sample_.values) if self.sample_ else None)


class GAMRegressor(_GAM, Regressor):
    """A GAM for measurements or counts.

    formula: in mgcv's notation; an array's columns are x1, x2 and so on. None gives each column a term.
    family, link: None follows the response. offset: such as "log(exposure)".
    method: "reml", "gcv", or "backfit" with `df` degrees of freedom for each smooth.
    """

    def __init__(
        self,
        formula: str | None = None,
        family: str | None = None,
        link: str | None = None,
        offset: str | None = None,
        method: str = "reml",
        df: float | None = None,
    ) -> None:
        self.formula, self.family, self.link = formula, family, link
        self.offset, self.method, self.df = offset, method, df

    def _predict(self, values: Floats) -> Floats:
        return self._mean(values)


class GAMClassifier(_GAM, Classifier):
    """A binomial GAM for two classes, with the "logit" or "probit" link. The other options are GAMRegressor's."""

    two_classes_only = True
    family = "binomial"

    def __init__(
        self,
        formula: str | None = None,
        link: str | None = None,
        offset: str | None = None,
        method: str = "reml",
        df: float | None = None,
    ) -> None:
        self.formula, self.link, self.offset, self.method, self.df = formula, link, offset, method, df

    def _predict(self, values: Floats) -> Floats:
        share = self._mean(values)
        return np.column_stack([1 - share, share])

    def _columns(self, values: Floats) -> dict[str, np.ndarray]:
        return self._with_classes(super()._columns(values))


def _requests(formula: Formula, table: Table) -> list[Request]:
    """The formula's terms, and a default one for each predictor that it does not name."""
    named = {table.find(name) for name in formula.columns}
    return formula.terms + [default_term(name, table) for name in table.columns if name not in named]


def _response(formula: Formula, data: Dataset) -> tuple[str, Floats]:
    if formula.response is None or formula.response.operation == "column":
        return data.schema.target, data.response
    column = Column(data.response, data.schema.classes)
    y = formula.response.finite_numbers(Table({formula.response.column: column}, len(data.response)))
    if not np.ptp(y):
        raise InputError(f"the response {formula.response.text} is constant")
    return formula.response.text, y
