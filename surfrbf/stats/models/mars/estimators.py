"""MARS as estimators."""

from functools import partial
from typing import TYPE_CHECKING

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats
from surfrbf.stats.core.checks import check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.losses import class_shares
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.mars.model import Model, selected, summarize
from surfrbf.stats.models.mars.terms import features_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DEGREE, MOST_TERMS = 10, 500


class _MARS(Estimator):
    state_type = Model
    state_: Model

    def __init__(self, degree: int = 2, max_terms: int | None = None, penalty: float | None = None) -> None:
        self.degree, self.max_terms, self.penalty = degree, max_terms, penalty

    @property
    def selected_(self) -> list[str]:
        """The predictors in the formula."""
        self._require_fit()
        return selected(self.state_, self.schema_)

    def _fit(self, data: Dataset) -> Model:
        check_number("degree", self.degree or 0, 1, MOST_DEGREE, whole=True)
        check_number("max_terms", self.max_terms, 2, MOST_TERMS, whole=True)
        check_number("penalty", self.penalty, 0)
        from surfrbf.stats.models.mars.fit import fit_mars  # Imported here, since prediction does not need numba.

        with using_threads():
            return fit_mars(data, self.degree, self.max_terms, self.penalty)

    def _summary(self) -> Summary:
        return summarize(self.state_, self.schema_, self.degree)

    def _plot(self) -> "Figure":
        from surfrbf.stats.core.components import draw_component, name_classes
        from surfrbf.stats.core.plots import make_panels

        groups = sorted({features_of(term) for term in self.state_.terms[1:]}, key=lambda each: (len(each), each))
        if not groups or len(groups[-1]) > 2:
            return super()._plot()
        figure, panels = make_panels([" × ".join(self.schema_.names[index] for index in each) for each in groups])
        for axes, features in zip(panels, groups, strict=False):
            draw_component(axes, self.schema_, features, partial(self.state_.component, features), self.sample_)
        name_classes(panels[0], self.schema_)
        return figure


class MARSRegressor(_MARS, Regressor):
    """A sum of products of hinges, grown greedily and pruned by GCV.

    degree: the most predictors in one term. max_terms: before pruning; None is 60 to 120, by the table's width.
    penalty: GCV's degrees of freedom for each knot; None also charges for each predictor in use.
    """

    def _predict(self, values: Floats) -> Floats:
        return self.state_.predictor(values)[:, 0]


class MARSClassifier(_MARS, Classifier):
    """Logistic or multinomial regression on the terms that MARS finds. The options are MARSRegressor's."""

    def _predict(self, values: Floats) -> Floats:
        return class_shares(self.state_.predictor(values))
