"""Fits one model with its bases fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surfrbf.core.arrays import Flags, Floats
from surfrbf.errors import InputError
from surfrbf.stats.core.families import BY_NAME
from surfrbf.stats.models.gam.backfit import backfit
from surfrbf.stats.models.gam.bases import Block
from surfrbf.stats.models.gam.criteria import Gcv, Penalties, Reml, Trial
from surfrbf.stats.models.gam.design import make_design
from surfrbf.stats.models.gam.likelihood import Expansion, Likelihood
from surfrbf.stats.models.gam.smoothness import Criterion, choose_exactly, choose_for_quadratic, choose_on_the_way
from surfrbf.stats.models.gam.terms import Term, column_ranges

# From this many rows, the weights barely move with the smoothing parameters, and ignoring that saves most passes.
LONG_TABLE = 20_000
_LARGE_MODEL = 5e8  # Rows × columns². From here too they are ignored: the exact criterion would take minutes.
PRIOR_DEVIATION = 5.0  # Under separation: of a level's effect, and of a linear effect over one standard deviation.
_REPEATED = 1e-10  # A column is aliased if the earlier ones leave no more of its square than this.
_PINNED = 1e30  # A penalty that holds an aliased coefficient at zero.
_PROBE_TOLERANCE = 1e-6  # Of the deviance: a step is then a thousandth of a standard error.
# If such a step still changes the linear predictor by this share of its size, or of _FAR, it has no maximum.
_RUNAWAY, _FAR = 0.005, 10.0


@dataclass(frozen=True)
class Problem:
    response: Floats
    offset: Floats
    family: str
    link: str
    method: str
    df: float  # For backfitting, where a term gives none.

    @property
    def known_scale(self) -> bool:
        return self.family in ("binomial", "poisson")


@dataclass(frozen=True)
class Groundwork:
    """What a fit can spare the next, in which some of the same terms have larger bases."""

    terms: Sequence[Term]
    gram: Floats  # With only the intercept fitted, where both fits start.
    logs: Floats
    deviance: float

    def has(self, term: Term) -> bool:
        return any(term is own for own in self.terms)

    def known_logs(self, blocks: Sequence[Block]) -> Floats:
        """Zero for the terms that have changed: one that was straight would stay so."""
        return self.logs * np.array([self.has(block.term) for block in blocks for _ in block.penalties])

    def known_gram(self, terms: Sequence[Term]) -> Floats:
        """NaN in the rows and columns of the terms that have changed."""
        old, new = (
            np.repeat([self.has(term) for term in terms], [term.size for term in each]) for each in (self.terms, terms)
        )
        known = np.full((len(new), len(new)), np.nan)
        known[np.ix_(new, new)] = self.gram[np.ix_(old, old)]
        return known


@dataclass(frozen=True)
class Fit:
    problem: Problem
    blocks: Sequence[Block]
    likelihood: Likelihood
    trial: Trial
    eta: Floats
    aliased: Flags  # For each column,
    runaway: Flags  # as is this: its coefficient would be infinite without a prior.
    groundwork: Groundwork

    @property
    def ranges(self) -> list[slice]:
        return column_ranges([block.term for block in self.blocks])


def fit_blocks(problem: Problem, blocks: Sequence[Block], earlier: Groundwork | None = None) -> Fit:
    """The first block is the intercept."""
    design = make_design([block.strands for block in blocks])
    likelihood = Likelihood(design, BY_NAME[problem.link], problem.response, problem.offset)
    coefficients = np.zeros(sum(block.term.size for block in blocks))
    coefficients[0] = likelihood.link.start(problem.response, problem.offset)
    terms = [block.term for block in blocks]
    known = earlier.known_gram(terms) if earlier else None
    start = likelihood.expand(coefficients, coefficients[0] + problem.offset, known=known)
    diagonals = _starting_penalties(blocks, start.gram.diagonal())
    unpenalized = diagonals.sum(axis=0) == 0
    aliased = _aliased(start.gram, unpenalized)
    penalties = Penalties(diagonals, aliased * _PINNED * start.gram[0, 0])
    if (needed := np.sum(unpenalized & ~aliased)) >= len(problem.response):
        raise InputError(
            f"{len(problem.response):,} rows are too few for {needed:,} effects; --predictors picks fewer columns"
        )
    # A short table's criterion may have several minima, so it is searched afresh.
    logs = earlier.known_logs(blocks) if earlier and len(problem.response) >= LONG_TABLE else np.zeros(len(diagonals))
    trial, runaway = _solve(problem, blocks, likelihood, penalties, start, logs)
    eta = likelihood.predictor(trial.fit.coefficients)
    if problem.family == "binomial" and len(diagonals) and np.array_equal(eta > 0, problem.response):
        # With every row classed right, the smoothing parameters run toward zero, so the bends need the prior too.
        runaway = runaway if runaway.any() else _largest(trial.fit.coefficients, start)
        penalties = _with_prior(penalties, blocks, start, bends=True)
        trial, _ = _solve(problem, blocks, likelihood, penalties, start, logs)
        eta = likelihood.predictor(trial.fit.coefficients)
    groundwork = Groundwork(terms, start.gram, trial.logs, trial.fit.deviance)
    return Fit(problem, blocks, likelihood, trial, eta, aliased, runaway, groundwork)


def freedom_of(block: Block, problem: Problem) -> float:
    """A smooth's degrees of freedom in backfitting."""
    return min((block.request and block.request.df) or problem.df, block.term.size)


def _solve(
    problem: Problem,
    blocks: Sequence[Block],
    likelihood: Likelihood,
    penalties: Penalties,
    start: Expansion,
    guess: Floats,
) -> tuple[Trial, Flags]:
    """The fit, and the runaway columns. A Gaussian fit searches for ρ from the guess."""
    rows, logs = len(problem.response), np.zeros(len(penalties.diagonals))
    criterion = (Gcv if problem.method == "gcv" else Reml)(rows, problem.known_scale)
    runaway = np.zeros(len(penalties.fixed), bool)
    is_large = rows >= LONG_TABLE or rows * len(runaway) ** 2 >= _LARGE_MODEL
    if problem.family != "gaussian" and problem.method != "backfit" and is_large:
        return _solve_large(criterion, blocks, likelihood, penalties, start)
    if problem.family != "gaussian":
        probe = likelihood.maximize(start, penalties.total(logs), _PROBE_TOLERANCE)
        runaway = _runaway(likelihood, probe, penalties.total(logs), start)
        if runaway.any():
            penalties = _with_prior(penalties, blocks, start)
        else:
            start = probe
    if problem.method == "backfit":
        ranges = zip(column_ranges([block.term for block in blocks]), blocks, strict=True)
        smooths = [(columns, freedom_of(block, problem)) for columns, block in ranges if len(block.penalties)]
        return backfit(likelihood, penalties, start, smooths), runaway
    if problem.family == "gaussian":
        return choose_for_quadratic(criterion, penalties, start, guess), runaway
    return choose_exactly(criterion, penalties, start, likelihood), runaway


def _solve_large(
    criterion: Criterion, blocks: Sequence[Block], likelihood: Likelihood, penalties: Penalties, start: Expansion
) -> tuple[Trial, Flags]:
    """Looks for separation only after the fit, and only if its last step is suspicious: that saves passes."""
    trial = choose_on_the_way(criterion, penalties, start, likelihood)
    if (runaway := _runaway(likelihood, trial.fit, trial.penalty, start)).any():
        trial = replace(trial, fit=likelihood.maximize(trial.fit, trial.penalty, _PROBE_TOLERANCE))
        if (runaway := _runaway(likelihood, trial.fit, trial.penalty, start)).any():
            trial = choose_on_the_way(criterion, _with_prior(penalties, blocks, start), start, likelihood)
    return replace(trial, fit=trial.fit.moved(trial.fit.step(trial.penalty))), runaway


def _starting_penalties(blocks: Sequence[Block], information: Floats) -> Floats:
    """(penalties, columns), each with the trace of its term's information, so that ρ = 0 is the start.

    mgcv starts about there too, so where the criterion has several minima both tend to find the same one.
    """
    diagonals = []
    for columns, block in zip(column_ranges([block.term for block in blocks]), blocks, strict=True):
        for own in block.penalties:
            diagonals.append(np.zeros(len(information)))
            diagonals[-1][columns] = own * max(information[columns].sum(), 1e-30 * information[0]) / own.sum()
    return np.reshape(diagonals, (-1, len(information)))


def _aliased(gram: Floats, unpenalized: Flags) -> Flags:
    """The unpenalized columns that earlier ones determine: Cholesky's method, skipping the empty pivots."""
    columns, aliased = np.flatnonzero(unpenalized), np.zeros(len(gram), bool)
    factor = np.zeros((len(columns), len(columns)))
    for index, column in enumerate(columns):
        rest = gram[column, columns[index:]] - factor[index:, :index] @ factor[index, :index]
        aliased[column] = rest[0] <= _REPEATED * gram[column, column]
        if not aliased[column]:
            factor[index:, index] = rest / np.sqrt(rest[0])
    return aliased


def _runaway(likelihood: Likelihood, fit: Expansion, penalty: Floats, start: Expansion) -> Flags:
    """The columns along which the likelihood rises forever: at its supposed maximum, Newton's step is still long."""
    step = fit.step(penalty)
    # Far out in a predictor's tail, any step is long, but so is the linear predictor.
    reach = _RUNAWAY * np.maximum(np.abs(likelihood.design.times(fit.coefficients)), _FAR)
    return _largest(step * (penalty == 0), start) & np.any(np.abs(likelihood.design.times(step)) > reach)


def _largest(step: Floats, start: Expansion) -> Flags:
    """The columns, but for the intercept, that do much of a step's work."""
    moves = np.abs(step) * np.sqrt(start.gram.diagonal())
    moves[0] = 0
    return moves > moves.max() / 10


def _with_prior(penalties: Penalties, blocks: Sequence[Block], start: Expansion, bends: bool = False) -> Penalties:
    """Adds a weak normal prior on each unpenalized coefficient but the intercept, and with `bends` on the others."""
    is_level = np.concatenate([np.full(block.term.size, block.term.kind == "factor") for block in blocks])
    free = bends | (penalties.total(np.zeros(len(penalties.diagonals))) == 0)
    prior = np.where(is_level, 1, start.gram.diagonal() / start.gram[0, 0]) * free / PRIOR_DEVIATION**2
    prior[0] = 0
    return replace(penalties, fixed=penalties.fixed + prior)
