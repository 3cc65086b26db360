"""Sizes the bases: a start that suits the table, then doubling wherever the fit asks for more."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.stats.data.table import Table
from surfrbf.stats.models.gam.bases import Block, build_blocks, intercept_block
from surfrbf.stats.models.gam.cubic import cached_pieces, distinct_values
from surfrbf.stats.models.gam.fit import Fit, Groundwork, Problem, fit_blocks
from surfrbf.stats.models.gam.formula import FEWEST_KNOTS, Request
from surfrbf.stats.models.gam.inference import infer

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_COLUMNS = 4000  # Time grows with the cube of this.
_BUDGET = 1000  # Columns, for bases that we size ourselves.
_FIRST_KNOTS = ((100_000, 40), (20_000, 20), (0, 10))  # From so many rows, so many knots: it spares a second fit.
_FIRST_TENSOR_KNOTS, _LEAST_KNOTS = 5, 4
_MOST_KNOTS = {1: 160, 2: 20}  # By the number of variables.
_BACKFIT_KNOTS = 60  # With these, a smooth of a few degrees of freedom is the smoothing spline to three digits.
_CROWDED = 0.75  # A smooth whose edf exceed this share of its columns is held back by its basis.
_PATTERN_SIGMAS = 4.0
_AS_NOISY = 0.95  # Of the deviance before growth.
_KNOT_ROWS = 100_000  # So many place the quantiles of a longer column well enough,
_KNOT_VALUES = 10_000  # if they hold this many values. Otherwise each rare value counts.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Plan:
    request: Request
    distinct: list[Floats]  # For each variable of a smooth,
    knots: tuple[int, ...]  # as is this.
    copies: int  # One for each level of a factor.

    @property
    def columns(self) -> int:
        return self.copies * math.prod(self.knots)

    def resized(self, knots: Sequence[int]) -> "_Plan":
        return replace(self, knots=tuple(map(min, knots, map(len, self.distinct))))


def fit_growing(problem: Problem, requests: Sequence[Request], table: Table) -> Fit:
    """Bases without a given k double until each has room to spare, and leaves no pattern in the residuals."""
    plans = _first_plans(problem, _each(lambda request: _plan(request, table), requests), table.rows)
    built: dict[int, list[Block]] = {}
    earlier = None
    while True:
        log.info("Fitting %d coefficients", sum(plan.columns for plan in plans))
        built |= _build({index: plan for index, plan in enumerate(plans) if index not in built}, table)
        fit = fit_blocks(problem, _in_order(built, table), earlier)
        if problem.method == "backfit" or not (grown := _grown(plans, fit, earlier)):
            return fit
        built = {index: built[index] for index, plan in enumerate(plans) if plan.knots == grown[index].knots}
        plans, earlier = grown, fit.groundwork
        del fit  # Frees the old model matrix before the next is built.


def _plan(request: Request, table: Table) -> _Plan:
    if request.kind == "plain":
        return _Plan(request, [], (), len(request.variables[0].levels(table) or "x"))
    distinct = [_knot_values(variable.finite_numbers(table), bool(request.knots)) for variable in request.variables]
    return _Plan(request, distinct, (), len((request.by and request.by.levels(table)) or "x"))


def _knot_values(x: Floats, exactly: bool) -> Floats:
    """The distinct values that knots are spread through. A given k gets mgcv's knots exactly."""
    if not exactly and len(x) > 2 * _KNOT_ROWS:
        rows = np.sort(np.random.default_rng(0).integers(len(x), size=_KNOT_ROWS))
        if len(sample := distinct_values(np.append(x[rows], [x.min(), x.max()]))) >= _KNOT_VALUES:
            return sample
    return distinct_values(x)


def _first_plans(problem: Problem, plans: list[_Plan], rows: int) -> list[_Plan]:
    usual = next(knots for least, knots in _FIRST_KNOTS if rows >= least)
    if problem.method == "backfit":
        usual = max(_BACKFIT_KNOTS, 4 * math.ceil(max([problem.df, *(plan.request.df or 0 for plan in plans)])))
    smooths = max(sum(plan.copies for plan in plans if len(plan.distinct) == 1), 1)
    # Among many smooths, each gets fewer knots; beyond mgcv's 10, only while they are cheap.
    share = _BUDGET // smooths
    usual = min(usual, max(share if problem.method == "backfit" else max(share // 3, min(share, 10)), _LEAST_KNOTS))
    if problem.method != "backfit":  # With a coefficient for each row, the criteria may choose to interpolate.
        spare = rows - 2 - sum(plan.copies for plan in plans if not plan.distinct)
        usual = min(usual, max(spare // smooths + 1, FEWEST_KNOTS))
    plans = [
        plan.resized(plan.request.knots or ((usual,) if len(plan.distinct) == 1 else (_FIRST_TENSOR_KNOTS,) * 2))
        for plan in plans
    ]
    for plan in plans:
        if plan.request.knots not in (None, plan.knots):
            log.warning(
                "%s has too few distinct values for its k, which becomes %s",
                plan.request.label,
                "×".join(map(str, plan.knots)),
            )
    if (columns := sum(plan.columns for plan in plans)) > MOST_COLUMNS:
        raise InputError(
            f"the model needs {columns:,} coefficients, and the limit is {MOST_COLUMNS:,}; use fewer terms or knots"
        )
    return plans


def _build(plans: dict[int, _Plan], table: Table) -> dict[int, list[Block]]:
    built = _each(lambda plan: build_blocks(plan.request, table, plan.knots, plan.distinct), list(plans.values()))
    return dict(zip(plans, built, strict=True))


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return in_pieces(lambda index, _: work(items[index]), len(items), 1) if items else []


def _in_order(built: dict[int, list[Block]], table: Table) -> list[Block]:
    """Plain terms come before smooths, so that a smooth's linear part is the one to give way if they are aliased."""
    blocks = [block for index in sorted(built) for block in built[index]]
    return [intercept_block(table), *sorted(blocks, key=lambda block: block.term.kind == "smooth")]


def _grown(plans: list[_Plan], fit: Fit, earlier: Groundwork | None) -> list[_Plan] | None:
    """With the cramped bases doubled, as far as the budget goes. None if there is no change."""
    if all(plan.request.knots or not plan.distinct for plan in plans):
        return None
    cramped, room = _cramped(fit, earlier), min(_BUDGET, len(fit.eta) // 2) - sum(plan.columns for plan in plans)
    grown = []
    for plan in plans:
        larger = plan
        if plan.request in cramped and not plan.request.knots:
            larger = plan.resized([min(2 * count, _MOST_KNOTS[len(plan.knots)]) for count in plan.knots])
        grown.append(larger if larger.columns - plan.columns <= room else plan)
        room -= grown[-1].columns - plan.columns
    return grown if any(new.knots != old.knots for new, old in zip(grown, plans, strict=True)) else None


def _cramped(fit: Fit, earlier: Groundwork | None) -> list[Request | None]:
    inference = infer(fit)
    score, weights = fit.likelihood.link.score_and_weights(fit.problem.response, fit.eta)
    variances = np.maximum(inference.scale * weights, np.finfo(float).tiny)
    is_as_noisy = earlier is not None and inference.deviance > _AS_NOISY * earlier.deviance

    def is_cramped(smooth: tuple[Block, slice]) -> bool:
        block, columns = smooth
        if inference.edf[columns].sum() > _CROWDED * block.term.size:
            return True
        # A basis that passed before passes again, unless growth elsewhere has cleared much of the noise.
        has_passed = is_as_noisy and earlier is not None and earlier.has(block.term)
        return not has_passed and _leaves_pattern(block, score, variances)

    smooths = [each for each in zip(fit.blocks, fit.ranges, strict=True) if each[0].term.kind == "smooth"]
    return [block.request for (block, _), cramped in zip(smooths, _each(is_cramped, smooths), strict=True) if cramped]


def _leaves_pattern(block: Block, score: Floats, variances: Floats) -> bool:
    """Whether residuals, summed over quarters of the cells, are larger than chance makes them.

    It finds waves too short for the basis to see at all, where the edf stay low.
    """
    strand = block.strands[0]
    sums = np.zeros((3, 4 * len(strand.cubics)))
    for rows in cached_pieces(len(score)):
        bins = 4 * strand.cells[rows] + np.clip(4 * strand.positions[rows], 0, 3).astype(np.intp)
        own, expected = score[rows], variances[rows]
        if strand.factors is not None:
            own, expected = own * strand.factors[rows], expected * strand.factors[rows] ** 2
        sums += [np.bincount(bins, each, sums.shape[1]) for each in (own, own * own, expected)]
    # The larger of the expected and the observed variance, so that outliers and uneven noise make no pattern.
    spread = sums[1:].max(axis=0)
    squares = sums[0, spread > 0] ** 2 / spread[spread > 0]
    return bool(squares.sum() > len(squares) + _PATTERN_SIGMAS * math.sqrt(2 * len(squares)))
