"""Pruned trees as estimators."""

from typing import TYPE_CHECKING

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats
from surfrbf.stats.core.checks import check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.tree.model import Model
from surfrbf.stats.models.tree.report import selected, summarize

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DEPTH, MOST_FOLDS = 1000, 100


class _Tree(Estimator):
    state_type = Model
    state_: Model

    def __init__(
        self,
        complexity: float | None = None,
        min_leaf: int | None = None,
        max_depth: int = 30,
        folds: int | None = None,
    ) -> None:
        self.complexity, self.min_leaf, self.max_depth, self.folds = complexity, min_leaf, max_depth, folds

    @property
    def selected_(self) -> list[str]:
        """The predictors that the tree splits on."""
        self._require_fit()
        return selected(self.state_, self.schema_)

    def _fit(self, data: Dataset) -> Model:
        check_number("complexity", self.complexity, 0, 1)
        check_number("min_leaf", self.min_leaf, 1, whole=True)
        check_number("max_depth", self.max_depth or 0, 1, MOST_DEPTH, whole=True)
        check_number("folds", self.folds, 2, MOST_FOLDS, whole=True)
        # Imported here, since prediction does not need scikit-learn.
        from surfrbf.stats.models.tree.fit import fit_tree

        min_leaf = self.min_leaf and min(self.min_leaf, len(data.response))
        with using_threads():
            return fit_tree(data, min_leaf, self.max_depth, self.complexity, self.folds)

    def _summary(self) -> Summary:
        return summarize(self.state_, self.schema_, self.complexity is not None)

    def _plot(self) -> "Figure":
        from surfrbf.stats.models.tree.diagram import plot_tree

        return plot_tree(self.state_, self.schema_)


class TreeRegressor(_Tree, Regressor):
    """CART with cost-complexity pruning.

    complexity: the share of the root's squared error that each leaf must remove; None chooses by cross-validation.
    min_leaf: the fewest rows in a leaf. folds: None is 10, of which a large table tries only some.
    """

    def _predict(self, values: Floats) -> Floats:
        return self.state_.predict(values)[:, 0]


class TreeClassifier(_Tree, Classifier):
    """CART, grown and pruned by the Gini index. The options are TreeRegressor's."""

    def _predict(self, values: Floats) -> Floats:
        return self.state_.predict(values)
