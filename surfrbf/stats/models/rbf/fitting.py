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
from surfrbf.stats.models.rbf.options import USUAL_CENTERS, NetworkOptions
from surfrbf.stats.models.rbf.training import train
from surfrbf.stats.models.rbf.weights import Problem, solve_weights

_METRIC_ROWS = 900  # The cost grows with the cube of this.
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


def fit_network(data: Dataset, asked: NetworkOptions) -> Fitted:
    asked.check()
    fitter = _Fitter(data, asked)
    settings, everything = fitter.settings, np.arange(len(data.response))
    learns = settings.kernel != "linear" and (settings.scaling == "auto" or settings.width is None)
    metric = learn_metric(data, fitter.original, settings.scaling, evidence if learns else None, _METRIC_ROWS)
    width, network = settings.width or metric.width, None
    if settings.width is None and settings.kernel != "linear":
        width, network = fitter.search_width(metric.scaling, width)
    network = network or fitter.fit(metric.scaling, everything, width, strict=settings.width is not None)

    def held_out(fold: Fold) -> Floats:
        own = fitter.fit(fold.scaling, fold.training, network.layer.width)
        return own.outputs(fold.scaling.place(data.schema, data.values[fold.held]))

    folds = metric.folds
    together = 1 if (settings.n_centers or 0) <= USUAL_CENTERS and settings.centers != "kmeans" else len(folds)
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
    return Fitted(metric.scaling, network, settings.centers, str(settings.solver), calibration, validation)


class _Fitter:
    """Fits one settings to any rows of a dataset."""

    def __init__(self, data: Dataset, asked: NetworkOptions) -> None:
        self.data, self.site, self.stop_early = data, first_alike(data.values), asked.n_centers is None
        self.settings = asked.settled(len(np.unique(self.site)), len(data.schema.encoded_columns()))
        self.original = originals(data)

    def search_width(self, scaling: Scaling, start: float) -> tuple[float, Network | None]:
        """The width with the least leave-one-out error; and the network, if the search made the real one."""
        settings, everything = self.settings, np.arange(len(self.site))
        exact, count = settings.solver == "exact", min(settings.n_centers or 0, USUAL_CENTERS)
        rows = np.sort(np.random.default_rng(0).permutation(everything)[: USUAL_CENTERS if exact else _SEARCH_ROWS])
        problem = self._problem(scaling, rows)
        if problem.independent < FEWEST_ROWS:
            return start, None
        if exact:
            points, targets = merge_repeats(problem.points, problem.targets)
            return best_width(lambda width: leave_one_out_error(self._layer(points, width), targets), start, 1), None
        fixed = None if settings.centers == "greedy" else self._centers(scaling, rows, start, count)

        @cache
        def trial(width: float) -> tuple[Network, float]:
            centers = self._centers(scaling, rows, width, count) if fixed is None else fixed
            return self._solve(self._layer(centers, width), problem)

        width = best_width(lambda width: trial(width)[1], start, 0, _GAIN)
        real = len(rows) == len(everything) and count == settings.n_centers and not settings.train
        return width, trial(width)[0] if real else None

    def fit(self, scaling: Scaling, rows: Ints, width: float, strict: bool = False) -> Network:
        """Unless `strict`, an interpolant's width shrinks until its matrix can be solved."""
        settings, watched = self.settings, rows[:0]
        if settings.solver == "exact":
            return self._interpolate(self._problem(scaling, rows), width, strict)
        if settings.train and len(rows) >= FOLDS * _FEWEST_WATCHED:
            aside = np.random.default_rng(settings.seed).integers(FOLDS, size=len(self.site))[self.original[rows]] == 0
            rows, watched = rows[~aside], rows[aside]
        problem = self._problem(scaling, rows)
        centers = self._centers(scaling, rows, width, settings.n_centers or 1)
        network, _ = self._solve(self._layer(centers, width), problem)
        if settings.train is None:
            return network
        check = self._problem(scaling, watched)
        pairs = (problem.points, problem.targets), (check.points, check.targets) if len(watched) else None
        return train(network, settings.train, settings.steps, *pairs)

    def _interpolate(self, problem: Problem, width: float, strict: bool) -> Network:
        points, targets = merge_repeats(problem.points, problem.targets)
        for narrowing in range(1 if strict else _MOST_NARROWINGS):
            if network := interpolate(self._layer(points, width / 2**narrowing), targets):
                return network
        advice = "give a smaller --width, or none" if strict else "leave out --solver exact"
        raise InputError(f"points lie too close together for exact interpolation at this width; {advice}")

    def _centers(self, scaling: Scaling, rows: Ints, width: float, count: int) -> Floats:
        settings, data = self.settings, self.data
        distinct = rows[np.unique(self.site[rows], return_index=True)[1]]
        if settings.centers not in ("kmeans", "greedy"):
            return scaling.place(data.schema, data.values[balanced_rows(data, distinct, count, settings.seed)])
        problem = self._problem(scaling, balanced_rows(data, rows, max(_SEARCH_ROWS, 2 * count), settings.seed))
        count = min(count, len(distinct))
        if settings.centers == "kmeans":
            return kmeans_centers(problem.points, count, settings.seed)
        early = self.stop_early and problem.independent >= FEWEST_ROWS
        return greedy_centers(self._layer(problem.points, width), problem.points, problem.targets, count, early)

    def _problem(self, scaling: Scaling, rows: Ints) -> Problem:
        points = scaling.place(self.data.schema, self.data.values[rows])
        return Problem(points, targets_of(self.data, rows), np.bincount(self.original[rows])[self.original[rows]])

    def _layer(self, centers: Floats, width: float) -> Layer:
        return Layer(str(self.settings.kernel), bool(self.settings.normalize), centers, float(width))

    def _solve(self, layer: Layer, problem: Problem) -> tuple[Network, float]:
        return solve_weights(layer, problem, str(self.settings.solver), self.settings.penalty, self.settings.rank)
