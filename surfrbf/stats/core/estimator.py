"""The shape that all models share: scikit-learn's, without importing it.

A model stores its options in `__init__`, returns a dataclass from `_fit`, and reads it back as `state_`.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError, OptionError, SurfrbfError
from surfrbf.io.tables.cells import to_number
from surfrbf.stats.core.model_file import write_model_file
from surfrbf.stats.core.registry import ESTIMATORS, MODELS
from surfrbf.stats.core.summary import Summary, with_data
from surfrbf.stats.data.schema import Dataset, Schema
from surfrbf.stats.data.selection import Wanted, choose_target, prepare
from surfrbf.stats.data.table import Column, as_column, as_table, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Data = Any  # An (n, p) array, a pandas or polars frame, a mapping of names to columns, or a Table.
_SAMPLE_ROWS = 2000  # Kept for plots, and never saved.


class NotFittedError(SurfrbfError, ValueError, AttributeError):
    """The model was used before `fit`."""


class Estimator:
    state_type: ClassVar[type]  # The dataclass that `_fit` returns.
    schema_: Schema
    state_: Any
    sample_: Dataset | None = None

    def fit(self, X: Data, y: Data = None, *, predictors: Sequence[str] | None = None) -> Self:
        """Fit to the complete rows. `y` is the response or its name in X; None takes y, target, response or the last.

        Without `predictors`, constant columns and identifiers are set aside.
        """
        table = as_table(X)
        wanted = self._wanted_columns(predictors)
        if y is None or isinstance(y, str):
            target = choose_target(table, wanted.target if y is None else y)
            others = {name: column for name, column in table.columns.items() if name != target}
            if target in [table.find(name) for name in wanted.required]:
                raise OptionError(f"the response {target!r} cannot also be a predictor")
            response, y, table = table.columns[target], None, replace(table, columns=others)
        else:
            target = wanted.target or str(getattr(y, "name", None) or "y")
            y = np.asarray(y)
            y = y[:, 0] if y.shape[1:] == (1,) else y
            response = as_column(y, target)
        data = prepare(table, target, response, isinstance(self, Classifier), wanted)
        self._check_data(data)
        self.schema_ = data.schema
        self._keep_labels(response, y)
        self.state_ = self._fit(data)
        rows = np.random.default_rng(0).choice(len(data.values), min(len(data.values), _SAMPLE_ROWS), replace=False)
        self.sample_ = Dataset(data.schema, data.values[rows], data.response[rows])
        return self

    def predict_columns(self, X: Data) -> dict[str, np.ndarray]:
        """The columns that `surfrbf stats predict` writes."""
        values = self._read(X)
        complete = _complete(values)
        columns = self._columns(self._computable(values, complete))
        return {name: _spread(column, complete) for name, column in columns.items()}

    def summary(self) -> Summary:
        self._require_fit()
        own = next(kind.__name__ for kind in type(self).__mro__ if kind.__name__ in ESTIMATORS)
        return with_data(self._summary(), ESTIMATORS[own].command, self.schema_)

    def plot(self, path: str | Path | None = None) -> "Figure":
        """A figure of the fit, also written as a PNG file if a path is given."""
        from surfrbf.io.pictures import write_picture

        self._require_fit()
        figure = self._plot()
        if path is not None:
            write_picture(figure, path)
        return figure

    def save(self, path: str | Path) -> None:
        """Write the JSON file that `load_model` and `surfrbf stats predict` read."""
        self._require_fit()
        parts = {
            "estimator": type(self).__name__,
            "parameters": self.get_params(),
            "labels": getattr(self, "classes_", None),
            "schema": self.schema_,
            "state": self.state_,
        }
        write_model_file(parts, path)

    # What a model supplies. `values` is (n, features) without NaN, as in a Dataset.

    def _fit(self, data: Dataset) -> Any:  # noqa: ANN401
        raise NotImplementedError

    def _predict(self, values: Floats) -> Floats:
        """(n,) from a regressor; (n, classes) probabilities from a classifier."""
        raise NotImplementedError

    def _summary(self) -> Summary:
        raise NotImplementedError

    def _columns(self, values: Floats) -> dict[str, np.ndarray]:
        return {"prediction": self._predict(values)}

    def _plot(self) -> "Figure":
        from surfrbf.stats.core.plots import plot_profiles

        return plot_profiles(self.schema_, self._predict, self.sample_)

    def _wanted_columns(self, predictors: Sequence[str] | None) -> Wanted:
        return Wanted(required=predictors or (), others=not predictors)

    # What scikit-learn asks for.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: object) -> Self:
        if unknown := parameters.keys() - self.get_params().keys():
            raise OptionError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(parameters)
        return self

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.inputs)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.schema_.named:
            raise AttributeError("the model was fitted to an array without names")
        return np.array(self.schema_.inputs, object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "state_")

    def __sklearn_tags__(self) -> Any:  # noqa: ANN401
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        shared = {"target_tags": TargetTags(required=True), "input_tags": InputTags(allow_nan=True, string=True)}
        if isinstance(self, Classifier):
            return Tags("classifier", classifier_tags=ClassifierTags(multi_class=not self.two_classes_only), **shared)
        return Tags("regressor", regressor_tags=RegressorTags(), **shared)

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(given)})"

    def _check_data(self, data: Dataset) -> None:
        """Regressors take any data."""

    def _keep_labels(self, response: Column, given: np.ndarray | None) -> None:
        """Regressors have none."""

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _read(self, X: Data) -> Floats:
        self._require_fit()
        return self.schema_.read(as_table(X))

    def _computable(self, values: Floats, complete: np.ndarray) -> Floats:
        """The complete rows, or a stand-in if there are none, so that no model meets an empty array."""
        if not complete.any():
            return np.array([[feature.low for feature in self.schema_.features]])
        return values if complete.all() else values[complete]

    def _on_complete_rows(self, X: Data, compute: Callable[[Floats], np.ndarray]) -> np.ndarray:
        values = self._read(X)
        complete = _complete(values)
        return _spread(compute(self._computable(values, complete)), complete)


class Regressor(Estimator):
    def predict(self, X: Data) -> Floats:
        """(n,), NaN where a predictor is missing or has an unseen level."""
        return self._on_complete_rows(X, self._predict)

    def score(self, X: Data, y: Data) -> float:
        """R², over the rows that have a response and a prediction."""
        truth = np.asarray(y, np.float64).ravel()
        errors = truth - self.predict(X)
        known = ~np.isnan(errors)
        return float(1 - np.mean(errors[known] ** 2) / np.var(truth[known]))


class Classifier(Estimator):
    two_classes_only: ClassVar[bool] = False
    classes_: np.ndarray  # The labels as the caller gave them, in the order of `schema_.classes`.

    def predict_proba(self, X: Data) -> Floats:
        """(n, classes), NaN where a predictor is missing or has an unseen level."""
        return self._on_complete_rows(X, self._predict)

    def predict(self, X: Data) -> np.ndarray:
        """The likeliest class of each row, or None where it has no probabilities."""
        shares = self.predict_proba(X)
        return _likeliest(self.classes_, shares)

    def score(self, X: Data, y: Data) -> float:
        """Accuracy, over the rows that have a response and a prediction."""
        shares, truth = self.predict_proba(X), as_column(np.ravel(y), "y")
        known = ~np.isnan(shares[:, 0] + truth.values)
        return float(np.mean(self.classes_[shares[known].argmax(axis=1)] == np.ravel(y)[known]))

    def _columns(self, values: Floats) -> dict[str, np.ndarray]:
        return self._class_columns("prediction", self._predict(values))

    def _with_classes(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """For models with a band, whose prediction is the second class's probability."""
        return columns | self._class_columns(
            "class", np.column_stack([1 - columns["prediction"], columns["prediction"]])
        )

    def _class_columns(self, name: str, shares: Floats) -> dict[str, np.ndarray]:
        classes = self.schema_.classes or ()
        columns = {f"probability_{label}": share for label, share in zip(classes, shares.T, strict=True)}
        return {name: _likeliest(np.array(classes, object), shares)} | columns

    def _check_data(self, data: Dataset) -> None:
        count = len(data.schema.classes or ())
        if self.two_classes_only and count > 2:
            commands = ", ".join(dict.fromkeys(model.command for model in MODELS if model.multiclass))
            raise InputError(
                f"the response {data.schema.target!r} has {count} classes ({listed(data.schema.classes or (), 4)}), "
                "and this model takes two; "
                f"--target picks another, and these `surfrbf stats` commands fit it: {commands}"
            )

    def _keep_labels(self, response: Column, given: np.ndarray | None) -> None:
        classes = self.schema_.classes or ()
        if given is None:
            self.classes_ = np.array(classes if response.levels else [to_number(label) for label in classes])
            return
        labeled = response.labeled()
        first_rows = [np.argmax(labeled.values == (labeled.levels or ()).index(label)) for label in classes]
        self.classes_ = given[first_rows]


def _complete(values: Floats) -> np.ndarray:
    return np.asarray(~np.isnan(values).any(axis=1))


def _likeliest(classes: np.ndarray, shares: Floats) -> np.ndarray:
    known = ~np.isnan(shares[:, 0])
    return _spread(classes[shares[known].argmax(axis=1)], known)


def _spread(computed: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """Results for the complete rows among all rows, with NaN or None for the others."""
    if len(complete) and complete.all():
        return computed
    filler, kind = (np.nan, np.float64) if computed.dtype.kind == "f" else (None, object)
    spread = np.full((len(complete), *computed.shape[1:]), filler, kind)
    spread[complete] = computed[: complete.sum()]
    return spread
