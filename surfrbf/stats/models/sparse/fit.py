"""Fits a sparse additive model: the lasso's path screens the terms, and a refit judges and smooths those it lets in."""

from dataclasses import dataclass, replace

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.stats.core.losses import count_outputs, loss_of
from surfrbf.stats.core.shrinkage import Shrunk, fit_shrunk
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.data.subsample import balanced_sample, thinning_offset, without_copies
from surfrbf.stats.models.sparse.cleaning import clean, columns_of
from surfrbf.stats.models.sparse.groups import Group, design_of, main_group, pair_groups, prior_of, spans_of
from surfrbf.stats.models.sparse.lasso import TIGHT, GroupLasso, Solution
from surfrbf.stats.models.sparse.model import Kept, Model, Path

MOST_PAIRED_FEATURES = 1000  # Screening their pairs takes a square matrix of four columns for each.
_FEWEST_KNOTS, _MOST_KNOTS, _ALL_KNOTS = 10, 20, 400  # The curves share the last.
_SHORT_TABLE = 3000  # Rows. A table this short is never subsampled.
# The design's cells, and the multiplications in one Newton step, that the search and the last fit may take.
_SEARCH_BUDGET, _FINAL_BUDGET = (12 * 10**6, 4 * 10**9), (8 * 10**7, 4 * 10**10)
_ROW_ARRAYS = 20  # Each output costs a fit about as much as so many columns.
_MOST_SEARCHED_WIDTH = 500  # Of a wider design, about this many columns get in.
_MOST_CELLS = 8 * 10**7  # Of the design, of which the lasso copies a part.
_MOST_INVERSION_WORK = 10**10  # Outputs × columns³, in each round of a refit. Beyond it the lasso's solution stands.


@dataclass(frozen=True)
class Settings:
    smooth: bool
    penalty: float | None
    interactions: bool
    knots: int | None
    refit: bool


def fit_sparse(data: Dataset, settings: Settings) -> Model:
    features, outputs = data.values.shape[1], count_outputs(data.schema)
    center, scale = (0.0, 1.0) if data.schema.classes else (data.response.mean(), data.response.std())
    whole = replace(data, response=(data.response - center) / scale)
    data = without_copies(whole) if settings.penalty is None else whole
    knots = settings.knots or _default_knots(features * outputs, settings.smooth)
    width = sum(len(feature.levels or ()) or knots for feature in data.schema.features)
    sample = fitted = _affordable(data, width, min(width, _MOST_SEARCHED_WIDTH), _SEARCH_BUDGET)
    _check_size(len(sample.response), width, features if settings.interactions else 0)
    settings = replace(settings, penalty=settings.penalty and settings.penalty / scale)
    groups, path, chosen = _screen(sample, knots, settings)
    admitted = [group for group, size in zip(groups, chosen.sizes, strict=True) if size]
    kept, coefficients = admitted, chosen.coefficients[columns_of(groups, np.flatnonzero(chosen.sizes).tolist())]
    deviance, edf, edfs = chosen.deviance, chosen.edf, None
    if settings.refit and outputs * len(coefficients) ** 3 <= _MOST_INVERSION_WORK:
        rivals = {1: features, 2: features * (features - 1) // 2} if settings.penalty is None else None
        kept, fit = clean(admitted, sample.values, loss_of(sample), rivals)
        fitted, fit = _on_more_rows(data, sample, kept, fit)
        coefficients, deviance, edf, edfs = fit.coefficients, fit.deviance, float(fit.edf.sum()), fit.edf
    used = len(fitted.response)
    return Model(
        intercept=center + scale * coefficients[0] + thinning_offset(fitted, whole),
        terms=_terms(kept, scale * coefficients, edfs),
        path=_record(path, groups, scale),
        penalty=scale * chosen.penalty,
        admitted=len(admitted),
        refitted=edfs is not None,
        edf=edf,
        gcv=scale**2 * deviance / used / max(1 - edf / (used * outputs), 1 / used) ** 2,
        explained=1 - deviance / loss_of(fitted).null_deviance(),
        rows_searched=len(sample.response),
        rows_fitted=used,
    )


def _screen(sample: Dataset, knots: int, settings: Settings) -> tuple[list[Group], list[Solution], Solution]:
    """The candidates, the lasso's path, and its solution at the chosen penalty."""
    loss, groups = loss_of(sample), _main_groups(sample, knots)
    lasso = GroupLasso(design_of(groups, sample.values), groups, loss, settings.smooth)
    if settings.interactions and len(groups) > 1:
        additive = loss.mean(lasso.design @ _best(lasso.path()).coefficients)
        groups = groups + pair_groups(groups, sample.values, loss.targets - additive)
        lasso = GroupLasso(design_of(groups, sample.values), groups, loss, settings.smooth)
    path = lasso.path(settings.penalty)
    chosen = _best(path) if settings.penalty is None else path[-1]
    if settings.penalty is not None or not settings.refit:
        chosen = lasso.solve(chosen.penalty, TIGHT, chosen)
    elif not chosen.sizes.any():  # In a few rows, GCV sees only the shrinkage. The refit judges the first terms.
        chosen = next((solution for solution in path[1:] if solution.sizes.any()), chosen)
    return groups, path, chosen


def _terms(groups: list[Group], coefficients: Floats, edfs: Floats | None) -> tuple[Kept, ...]:
    return tuple(
        Kept(
            group.term.times(coefficients[span]),
            float(np.linalg.norm(coefficients[span])),
            None if edfs is None else float(edfs[span].sum()),
        )
        for group, span in zip(groups, spans_of(groups), strict=True)
    )


def _default_knots(curves: int, smooth: bool) -> int:
    """SpAM has no roughness penalty, so more knots would only add noise."""
    return int(np.clip(_ALL_KNOTS // curves, _FEWEST_KNOTS, _MOST_KNOTS)) if smooth else _FEWEST_KNOTS


def _affordable(data: Dataset, width: int, fitted_width: int, budget: tuple[int, int]) -> Dataset:
    outputs = count_outputs(data.schema)
    most = min(budget[0] // (width + _ROW_ARRAYS * outputs), budget[1] // (outputs * fitted_width**2))
    return balanced_sample(data, max(most, _SHORT_TABLE))


def _check_size(rows: int, width: int, paired: int) -> None:
    if paired > MOST_PAIRED_FEATURES:
        raise InputError(
            f"interactions take at most {MOST_PAIRED_FEATURES:,} predictors, and there are {paired:,}; "
            "fit without them first, and name the selected columns in --predictors"
        )
    if rows * width > _MOST_CELLS:
        raise InputError(
            f"{rows:,} rows by {width:,} basis functions is over the limit of {_MOST_CELLS:,} numbers; "
            "lower --knots, or name fewer --predictors"
        )


def _main_groups(sample: Dataset, knots: int) -> list[Group]:
    targets, features = loss_of(sample).targets, sample.schema.features

    def work(index: int, _: int) -> Group:
        return main_group(sample.values, index, len(features[index].levels or ()), knots, targets)

    return [group for group in in_pieces(work, len(features), 1) if len(group.variances)]


def _best(path: list[Solution]) -> Solution:
    return min(path, key=lambda solution: solution.criterion)


def _on_more_rows(data: Dataset, sample: Dataset, groups: list[Group], fit: Shrunk) -> tuple[Dataset, Shrunk]:
    """The same terms, fitted to as many rows as memory allows."""
    fitted = _affordable(data, len(fit.edf), len(fit.edf), _FINAL_BUDGET)
    if len(fitted.response) <= len(sample.response):
        return sample, fit
    start = fit.coefficients + np.eye(len(fit.edf), 1) * thinning_offset(sample, fitted)
    return fitted, fit_shrunk(
        design_of(groups, fitted.values), loss_of(fitted), prior_of(groups), (start, fit.variances)
    )


def _record(path: list[Solution], groups: list[Group], scale: float) -> Path:
    sizes: Floats = np.array([solution.sizes for solution in path]).T
    entered = np.flatnonzero(sizes.any(axis=1))
    return Path(
        scale * np.array([solution.penalty for solution in path]),
        tuple(groups[index].term.features for index in entered),
        tuple(scale * sizes[entered]),
    )
