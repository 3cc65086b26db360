"""Fits a network: the distance, the width, the centers and the weights; then again without each held-out fold."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints
from surfrbf.errors import InputError
from surfrbf.stats.core.validation import Validation, targets_of, validate
from surfrbf.stats.data.folds import first_alike, originals
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.metric.criteria import evidence
from surfrbf.stats.models.metric.scaling import Scaling
from surfrbf.stats.models.metric.search import best_width
from surfrbf.stats.models.metric.tuning import FEWEST_ROWS, FOLDS, Fold, balanced_rows, learn_metric
from surfrbf.stats.models.rbf.bases import Layer
from surfrbf.stats.models.rbf.calibration import calibrate, probabilities
from surfrbf.stats.models.rbf.centers import greedy_centers, kmeans_centers
from surfrbf.stats.models.rbf.exact import interpolate, leave_one_out_error, merge_repeats
from surfrbf.stats.models.rbf.network import Network
from surfrbf.stats.models.rbf.recipe import USUAL_CENTERS, Recipe
from surfrbf.stats.models.rbf.training import train
from surfrbf.stats.models.rbf.weights import Problem, solve_weights

_METRIC_ROWS = 900  # Their cube is the cost.
_SEARCH_ROWS = 8000  # For the width, and for k-means and greedy centers.
_GAIN = 0.01  # Of the error: less is no reason to leave the width that the metric found.
_MOST_NARROWINGS = 20
_FEWEST_WATCHED = 10  # Rows, to tell when training should stop.


@dataclass(frozen=True)
class Fitted:
    scaling: Scaling
    network: Network
    centers: str | None  # How they were placed.
    solver: str
    calibration: Floats | None
    validation: Validation


def fit_network(data: Dataset, asked: Recipe) -> Fitted:
    asked.check()
    fitter = _Fitter(data, asked)
    recipe, everything = fitter.recipe, np.arange(len(data.response))
    learns = recipe.kernel != "linear" and (recipe.scaling == "auto" or recipe.width is None)
    metric = learn_metric(data, fitter.original, recipe.scaling, evidence if learns else None, _METRIC_ROWS)
    width, network = recipe.width or metric.width, None
    if recipe.width is None and recipe.kernel != "linear":
        width, network = fitter.search_width(metric.scaling, width)
    network = network or fitter.fit(metric.scaling, everything, width, strict=recipe.width is not None)

    def held_out(fold: Fold) -> Floats:
        own = fitter.fit(fold.scaling, fold.training, network.layer.width)
        return own.outputs(fold.scaling.place(data.schema, data.values[fold.held]))

    folds = metric.folds
    together = 1 if (recipe.n_centers or 0) <= USUAL_CENTERS and recipe.centers != "kmeans" else len(folds)
    parts = in_pieces(lambda start, stop: [held_out(fold) for fold in folds[start:stop]], len(folds), together)
    outputs = np.vstack([each for part in parts for each in part])
    targets, calibration = targets_of(data, np.concatenate([fold.held for fold in folds])), None
    if data.schema.classes:
        few = len(targets) < FEWEST_ROWS
        seen = network.outputs(metric.scaling.place(data.schema, data.values)) if few else outputs
        calibration = calibrate(seen, targets_of(data) if few else targets)
        outputs = probabilities(outputs, calibration)
    method = f"{len(folds)}-fold" if len(targets) == len(everything) else f"{len(folds)} of {FOLDS} folds"
    validation = validate(method, outputs, targets)
    return Fitted(metric.scaling, network, recipe.centers, str(recipe.solver), calibration, validation)


class _Fitter:
    """Fits one recipe to any rows of a dataset."""

    def __init__(self, data: Dataset, asked: Recipe) -> None:
        self.data, self.site, self.stop_early = data, first_alike(data.values), asked.n_centers is None
        self.recipe = asked.settled(len(np.unique(self.site)), len(data.schema.encoded_columns()))
        self.original = originals(data)

    def search_width(self, scaling: Scaling, start: float) -> tuple[float, Network | None]:
        """The width with the least leave-one-out error; and the network, if the search made the real one."""
        recipe, everything = self.recipe, np.arange(len(self.site))
        exact, count = recipe.solver == "exact", min(recipe.n_centers or 0, USUAL_CENTERS)
        rows = np.sort(np.random.default_rng(0).permutation(everything)[: USUAL_CENTERS if exact else _SEARCH_ROWS])
        problem = self._problem(scaling, rows)
        if problem.independent < FEWEST_ROWS:
            return start, None
        if exact:
            points, targets = merge_repeats(problem.points, problem.targets)
            return best_width(lambda width: leave_one_out_error(self._layer(points, width), targets), start, 1), None
        fixed = None if recipe.centers == "greedy" else self._centers(scaling, rows, start, count)

        @cache
        def trial(width: float) -> tuple[Network, float]:
            centers = self._centers(scaling, rows, width, count) if fixed is None else fixed
            return self._solve(self._layer(centers, width), problem)

        width = best_width(lambda width: trial(width)[1], start, 0, _GAIN)
        real = len(rows) == len(everything) and count == recipe.n_centers and not recipe.train
        return width, trial(width)[0] if real else None

    def fit(self, scaling: Scaling, rows: Ints, width: float, strict: bool = False) -> Network:
        """Unless `strict`, an interpolant's width shrinks until its matrix can be solved."""
        recipe, watched = self.recipe, rows[:0]
        if recipe.solver == "exact":
            return self._interpolate(self._problem(scaling, rows), width, strict)
        if recipe.train and len(rows) >= FOLDS * _FEWEST_WATCHED:
            aside = np.random.default_rng(recipe.seed).integers(FOLDS, size=len(self.site))[self.original[rows]] == 0
            rows, watched = rows[~aside], rows[aside]
        problem = self._problem(scaling, rows)
        centers = self._centers(scaling, rows, width, recipe.n_centers or 1)
        network, _ = self._solve(self._layer(centers, width), problem)
        if recipe.train is None:
            return network
        check = self._problem(scaling, watched)
        pairs = (problem.points, problem.targets), (check.points, check.targets) if len(watched) else None
        return train(network, recipe.train, recipe.steps, *pairs)

    def _interpolate(self, problem: Problem, width: float, strict: bool) -> Network:
        points, targets = merge_repeats(problem.points, problem.targets)
        for narrowing in range(1 if strict else _MOST_NARROWINGS):
            if network := interpolate(self._layer(points, width / 2**narrowing), targets):
                return network
        advice = "give a smaller --width, or none" if strict else "leave out --solver exact"
        raise InputError(f"points lie too close together for exact interpolation at this width; {advice}")

    def _centers(self, scaling: Scaling, rows: Ints, width: float, count: int) -> Floats:
        recipe, data = self.recipe, self.data
        distinct = rows[np.unique(self.site[rows], return_index=True)[1]]
        if recipe.centers not in ("kmeans", "greedy"):
            return scaling.place(data.schema, data.values[balanced_rows(data, distinct, count, recipe.seed)])
        problem = self._problem(scaling, balanced_rows(data, rows, max(_SEARCH_ROWS, 2 * count), recipe.seed))
        count = min(count, len(distinct))
        if recipe.centers == "kmeans":
            return kmeans_centers(problem.points, count, recipe.seed)
        early = self.stop_early and problem.independent >= FEWEST_ROWS
        return greedy_centers(self._layer(problem.points, width), problem.points, problem.targets, count, early)

    def _problem(self, scaling: Scaling, rows: Ints) -> Problem:
        points = scaling.place(self.data.schema, self.data.values[rows])
        return Problem(points, targets_of(self.data, rows), np.bincount(self.original[rows])[self.original[rows]])

    def _layer(self, centers: Floats, width: float) -> Layer:
        return Layer(str(self.recipe.kernel), bool(self.recipe.normalize), centers, float(width))

    def _solve(self, layer: Layer, problem: Problem) -> tuple[Network, float]:
        return solve_weights(layer, problem, str(self.recipe.solver), self.recipe.penalty, self.recipe.rank)
