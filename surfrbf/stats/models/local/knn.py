"""k-nearest-neighbor regression and classification, as estimators."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.checks import check_choice, check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.core.validation import Validation
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.local.neighbors import neighbor_averages
from surfrbf.stats.models.local.sites import LeaveOneOut, Sites
from surfrbf.stats.models.metric.scaling import scaling_choice
from surfrbf.stats.models.metric.threads import single_threaded_blas

_COUNTS = (1, 2, 3, 4, 5, 6, 7, 9, 11, 13, 15, 19, 25, 31, 39, 49, 63, 79, 99, 125, 159, 199, 251, 315, 399)


@dataclass(frozen=True)
class Neighbors:
    sites: Sites
    k: int
    validation: Validation


class _Neighbors(Estimator):
    """Averages the `k` nearest rows, with "uniform" `weights` or by inverse "distance". Leave-one-out chooses k."""

    state_type = Neighbors
    state_: Neighbors

    def __init__(self, k: int | None = None, weights: str = "uniform", scaling: str = "auto") -> None:
        self.k, self.weights, self.scaling = k, weights, scaling

    def _fit(self, data: Dataset) -> Neighbors:
        check_number("k", self.k, 1, len(data.response), whole=True)
        check_choice("weights", self.weights, ("uniform", "distance"))
        counts = [int(self.k)] if self.k else [count for count in _COUNTS if 2 * count <= len(data.response)]
        with single_threaded_blas():
            trial = LeaveOneOut(data, self.scaling)
            by_distance, sums = self.weights == "distance", trial.sites.sums
            parts = [
                neighbor_averages(part.points[part.at], part.points, sums, counts, by_distance, part)
                for part in trial.parts
            ]
        scores = [trial.score(predicted) for predicted in np.concatenate(parts, axis=1)]
        best = int(np.argmin([score.squared_error for score in scores]))
        return Neighbors(trial.sites, counts[best], scores[best])

    def _predict(self, values: Floats) -> Floats:
        sites = self.state_.sites
        queries, points = (sites.scaling.place(self.schema_, each) for each in (values, sites.values))
        with single_threaded_blas():
            (means,) = neighbor_averages(queries, points, sites.sums, [self.state_.k], self.weights == "distance")
        return means if self.schema_.classes else means[:, 0]

    def _summary(self) -> Summary:
        state = self.state_
        predictors, lines = state.sites.scaling.describe(self.schema_, None)
        facts = {"k": state.k, "weights": self.weights, "scaling": predictors} | state.validation.facts()
        choices = [
            f"Model: nearest neighbors, with {self.weights} weights",
            f"Neighbors: {state.k}, " + ("as given" if self.k else "by leave-one-out (--k sets it)"),
            scaling_choice(self.scaling),
        ]
        return Summary(facts, [*lines, "", str(state.validation)], choices)


class KNNRegressor(_Neighbors, Regressor):
    """The mean response of the k nearest rows."""


class KNNClassifier(_Neighbors, Classifier):
    """The shares of the classes among the k nearest rows."""
