"""RBF networks, as estimators."""

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.metric.threads import single_threaded_blas
from surfrbf.stats.models.rbf.calibration import probabilities
from surfrbf.stats.models.rbf.fitting import Fitted, fit_network
from surfrbf.stats.models.rbf.options import NetworkOptions
from surfrbf.stats.models.rbf.report import summarize


class _RBFNetwork(Estimator):
    """The parameters are the options of `surfrbf stats rbf`; `penalty` is --lambda. None leaves one to the data."""

    state_type = Fitted
    state_: Fitted

    def __init__(
        self,
        kernel: str | None = None,
        normalize: bool = False,
        centers: str | None = None,
        n_centers: int | None = None,
        width: float | None = None,
        solver: str | None = None,
        penalty: float | None = None,
        rank: int | None = None,
        train: str | None = None,
        steps: int = 300,
        scaling: str = "auto",
        seed: int = 0,
    ) -> None:
        self.kernel, self.normalize, self.width, self.scaling = kernel, normalize, width, scaling
        self.centers, self.n_centers, self.seed = centers, n_centers, seed
        self.solver, self.penalty, self.rank, self.train, self.steps = solver, penalty, rank, train, steps

    def _fit(self, data: Dataset) -> Fitted:
        with single_threaded_blas():
            return fit_network(data, NetworkOptions(**self.get_params()))

    def _predict(self, values: Floats) -> Floats:
        state = self.state_
        with single_threaded_blas():
            outputs = state.network.outputs(state.scaling.place(self.schema_, values))
        return outputs[:, 0] if state.calibration is None else probabilities(outputs, state.calibration)

    def _summary(self) -> Summary:
        return summarize(self.state_, NetworkOptions(**self.get_params()), self.schema_)


class RBFRegressor(_RBFNetwork, Regressor):
    """A constant plus a weighted sum of radial bases."""


class RBFClassifier(_RBFNetwork, Classifier):
    """A network with an output for each class, calibrated to probabilities on held-out rows."""
