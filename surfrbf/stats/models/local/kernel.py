"""Nadaraya–Watson regression, and the same average of class indicators, as estimators."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.checks import check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.core.validation import Validation
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.local.kernel_sums import kernel_sums
from surfrbf.stats.models.local.sites import LeaveOneOut, LeftOut, Sites
from surfrbf.stats.models.metric.scaling import WIDTH_RANGE, scaling_choice
from surfrbf.stats.models.metric.search import best_width
from surfrbf.stats.models.metric.threads import single_threaded_blas

_GAIN = 1e-4  # Of the error. Less is a plateau: all weight on the nearest row, or the same on all.


@dataclass(frozen=True)
class Smoother:
    sites: Sites
    bandwidth: float
    validation: Validation


class KernelAverage(Estimator):
    """Weights each row by a Gaussian of its distance, whose deviation is `bandwidth`. Leave-one-out chooses it."""

    state_type = Smoother
    state_: Smoother

    def __init__(self, bandwidth: float | None = None, scaling: str = "auto") -> None:
        self.bandwidth, self.scaling = bandwidth, scaling

    def _fit(self, data: Dataset) -> Smoother:
        check_number("bandwidth", self.bandwidth, *WIDTH_RANGE)

        @cache
        def score(bandwidth: float) -> Validation:
            return trial.score(np.vstack([_left_out(part, trial.sites.sums, bandwidth) for part in trial.parts]))

        with single_threaded_blas():
            trial = LeaveOneOut(data, self.scaling)
            bandwidth = self.bandwidth or best_width(lambda width: score(width).squared_error, trial.width, 2, _GAIN)
            return Smoother(trial.sites, float(bandwidth), score(bandwidth))

    def _place(self, values: Floats) -> Floats:
        return self.state_.sites.scaling.place(self.schema_, values)

    def _predict(self, values: Floats) -> Floats:
        sites = self.state_.sites
        with single_threaded_blas():
            _, totals = kernel_sums(self._place(values), self._place(sites.values), sites.sums, self.state_.bandwidth)
        return totals[:, 1:] / totals[:, :1] if self.schema_.classes else totals[:, 1] / totals[:, 0]

    def _summary(self) -> Summary:
        return self._report("Nadaraya–Watson average, with a Gaussian kernel")

    def _report(self, model: str) -> Summary:
        state = self.state_
        predictors, lines = state.sites.scaling.describe(self.schema_, "bandwidth", state.bandwidth)
        facts = {"bandwidth": state.bandwidth, "scaling": predictors} | state.validation.facts()
        source = "as given" if self.bandwidth else "by leave-one-out (--bandwidth sets it)"
        choices = [f"Model: {model}", f"Bandwidth: {state.bandwidth:.4g}, {source}", scaling_choice(self.scaling)]
        return Summary(facts, [*lines, "", str(state.validation)], choices)


class KernelRegressor(KernelAverage, Regressor):
    """The mean response, weighted by a Gaussian of the distance."""


class KernelClassifier(KernelAverage, Classifier):
    """The shares of the classes, weighted by a Gaussian of the distance."""


def _left_out(part: LeftOut, sums: Floats, bandwidth: float) -> Floats:
    logs, totals = kernel_sums(part.points[part.at], part.points, sums, bandwidth, part.at)
    shared = part.rest[:, 0] > 0
    totals[shared] = totals[shared] * np.exp(logs[shared, None]) + part.rest[shared]
    return totals[:, 1:] / totals[:, :1]
