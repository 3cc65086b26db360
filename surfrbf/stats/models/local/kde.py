"""Classification by a kernel density for each class, as an estimator."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import OptionError
from surfrbf.stats.core.checks import check_number
from surfrbf.stats.core.estimator import Classifier, Data
from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.data.schema import Dataset, Feature, Schema, level_position
from surfrbf.stats.data.table import listed
from surfrbf.stats.models.local.kernel import KernelAverage
from surfrbf.stats.models.local.kernel_sums import kernel_sums

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Priors = str | dict[str, float] | None


class KDEClassifier(KernelAverage, Classifier):
    """Bayes' rule on a Gaussian kernel density for each class. All classes share the bandwidth.

    `priors` is None for the classes' shares in training, "equal", or each class's weight: a dict, or "a=1,b=3".
    """

    def __init__(self, bandwidth: float | None = None, priors: Priors = None, scaling: str = "auto") -> None:
        super().__init__(bandwidth, scaling)
        self.priors = priors

    def predict_log_density(self, X: Data) -> Floats:
        """(n, classes): the logarithm of each class's density, in the units of the predictors."""
        return self._on_complete_rows(X, self._log_density)

    def _check_data(self, data: Dataset) -> None:
        if self.priors is not None:
            _read_priors(self.priors, data.schema)

    def _class_rows(self) -> Floats:
        return self.state_.sites.sums[:, 1:].sum(axis=0)

    def _priors(self) -> Floats:
        weights = self._class_rows() if self.priors is None else _read_priors(self.priors, self.schema_)
        return weights / weights.sum()

    def _predict(self, values: Floats) -> Floats:
        joint = super()._predict(values) * (self._priors() / self._class_rows())
        return joint / joint.sum(axis=1, keepdims=True)

    def _log_density(self, values: Floats) -> Floats:
        sites = self.state_.sites
        queries, points = self._place(values), self._place(sites.values)
        columns = []
        for counts in sites.sums[:, 1:].T:
            logs, totals = kernel_sums(queries, points[counts > 0], counts[counts > 0, None], self.state_.bandwidth)
            columns.append(logs + np.log(totals[:, 0] / counts.sum()))
        stretch = sites.scaling.stretch(values) / self.state_.bandwidth
        masses = [_kernel_mass(feature, own) for feature, own in zip(self.schema_.features, stretch.T, strict=True)]
        return np.column_stack(columns) - np.log(masses).sum(axis=0)[:, None]

    def _summary(self) -> Summary:
        report, classes = self._report("a Gaussian kernel density for each class"), self.schema_.classes or ()
        rows = list(zip(classes, self._class_rows().astype(np.int64), self._priors(), strict=True))
        shares = "Priors: the classes' shares of the rows (--priors sets them)"
        given = "Priors: as given; the error below is for the classes' shares of the rows"
        return replace(
            report,
            facts=report.facts | {"priors": {label: prior for label, _, prior in rows}},
            lines=[*aligned(["Class", "rows", "prior"], rows), "", *report.lines],
            choices=[*report.choices, shares if self.priors is None else given],
        )

    def _plot(self) -> "Figure":
        """Each class's density along each predictor, with the other predictors summed out."""
        from surfrbf.stats.core.plots import draw_classes, grid_of, make_panels

        figure, panels = make_panels(self.schema_.names)
        for index, (axes, feature) in enumerate(zip(panels, self.schema_.features, strict=False)):
            legend = self.schema_.classes if index == 0 else ()
            draw_classes(axes, feature, self._marginal(index, grid_of(feature)), legend or ())
            axes.set(ylabel="density" if feature.levels is None else "probability", ylim=(0, None))
        return figure

    def _marginal(self, index: int, grid: Floats) -> Floats:
        """(grid, classes) densities of one predictor."""
        sites, feature = self.state_.sites, self.schema_.features[index]
        own = [column for column, (owner, _) in enumerate(self.schema_.encoded_columns()) if owner == index]
        values = np.tile(sites.values[0], (len(grid), 1))
        values[:, index] = grid
        queries, points = (self._place(each)[:, own] for each in (values, sites.values))
        logs, totals = kernel_sums(queries, points, sites.sums, self.state_.bandwidth)
        mass = _kernel_mass(feature, sites.scaling.stretch(values)[:, index] / self.state_.bandwidth)
        return totals[:, 1:] * (np.exp(logs) / mass)[:, None] / self._class_rows()


def _kernel_mass(feature: Feature, stretch: Floats) -> Floats:
    """The kernel's integral over a number, or its sum over a factor's levels, which lie √2 apart."""
    if feature.levels is None:
        return np.sqrt(2 * np.pi) / stretch
    return 1 + (len(feature.levels) - 1) * np.exp(-np.square(stretch))


def _read_priors(priors: str | dict[str, float], schema: Schema) -> Floats:
    """A positive weight for each class."""
    classes = schema.classes or ()
    if priors == "equal":
        return np.ones(len(classes))
    wanted = f"priors must be equal, or CLASS=WEIGHT for each of {listed(classes)}, not {priors!r}"
    try:
        pairs = [pair.rsplit("=", 1) for pair in priors.split(",")] if isinstance(priors, str) else priors.items()
        given = {str(label).strip(): float(weight) for label, weight in pairs}
    except (ValueError, TypeError, AttributeError) as error:
        raise OptionError(wanted) from error
    places = [level_position(label, classes) for label in given]
    if sorted(places) != list(range(len(classes))):
        raise OptionError(wanted)
    for weight in given.values():
        check_number("a prior", weight, 1e-12, 1e12)
    return np.array(list(given.values()))[np.argsort(places)]
