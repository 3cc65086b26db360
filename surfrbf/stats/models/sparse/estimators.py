"""Sparse additive models as estimators."""

from typing import TYPE_CHECKING

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats
from surfrbf.stats.core.checks import check_choice, check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.losses import class_shares
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.sparse.fit import Settings, fit_sparse
from surfrbf.stats.models.sparse.model import Model, selected, summarize

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_KNOTS = 100


class _Sparse(Estimator):
    state_type = Model
    state_: Model

    def __init__(
        self,
        method: str = "group-lasso",
        penalty: float | None = None,
        interactions: bool = False,
        knots: int | None = None,
        refit: bool = True,
    ) -> None:
        self.method, self.penalty, self.interactions = method, penalty, interactions
        self.knots, self.refit = knots, refit

    @property
    def selected_(self) -> list[str]:
        """The predictors in the terms that were kept."""
        self._require_fit()
        return selected(self.state_, self.schema_)

    def _fit(self, data: Dataset) -> Model:
        check_choice("method", self.method, ("group-lasso", "spam"))
        check_number("lambda", self.penalty, 0)
        check_number("knots", self.knots, 2, MOST_KNOTS, whole=True)
        settings = Settings(self.method == "group-lasso", self.penalty, self.interactions, self.knots, self.refit)
        with using_threads():
            return fit_sparse(data, settings)

    def _summary(self) -> Summary:
        return summarize(self.state_, self.schema_, self.method, self.penalty is not None, self.refit)

    def _plot(self) -> "Figure":
        from surfrbf.stats.models.sparse.effects import plot_effects

        return plot_effects(self.state_, self.schema_, self.sample_)


class SparseRegressor(_Sparse, Regressor):
    """An additive model of only the predictors that matter.

    method: "group-lasso" penalizes each term's size and roughness together, and "spam" its size alone.
    penalty: λ; None chooses it along a path. interactions: whether pairs of predictors are candidates too.
    knots: of each spline; 2 is the plain lasso. refit: False gives the lasso's own shrunken solution.
    """

    def _predict(self, values: Floats) -> Floats:
        return self.state_.predictor(values)[:, 0]


class SparseClassifier(_Sparse, Classifier):
    """A sparse logistic or multinomial additive model. The options are SparseRegressor's."""

    def _predict(self, values: Floats) -> Floats:
        return class_shares(self.state_.predictor(values))
