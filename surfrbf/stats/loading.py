"""Estimators by name, and fitted ones from their files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from surfrbf.errors import InputError, SurfrbfError
from surfrbf.stats.core.estimator import Estimator
from surfrbf.stats.core.model_file import read_model_file
from surfrbf.stats.core.records import from_plain
from surfrbf.stats.core.registry import ESTIMATORS
from surfrbf.stats.data.schema import Schema

_COMPLAINTS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def estimator_class(name: str) -> type:
    return getattr(import_module(f"surfrbf.stats.models.{ESTIMATORS[name].module}"), name)


def load_model(path: str | Path) -> Any:  # noqa: ANN401
    """The estimator that `save` or -o wrote. Raises InputError."""
    content = read_model_file(path)
    with blaming_model(path, SurfrbfError, MemoryError):
        return _restore(content)


@contextmanager
def blaming_model(path: str | Path, *others: type[Exception]) -> Iterator[None]:
    """Take Python's and NumPy's own complaints, and the `others`, as signs of damage in the model's file."""
    caught: tuple[type[Exception], ...] = (*_COMPLAINTS, *others)
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # An absurd value gives NaN.
            yield
    except caught as error:
        if isinstance(error, SurfrbfError) and not isinstance(error, others):
            raise
        raise InputError(f"{path}: the model is damaged ({error})") from error


def _restore(content: dict[str, Any]) -> Estimator:
    model = estimator_class(content["estimator"])(**content["parameters"])
    model.schema_ = from_plain(Schema, content["schema"])
    model.state_ = from_plain(model.state_type, content["state"])
    if model.schema_.classes is not None:
        model.classes_ = np.array(content["labels"]).reshape(len(model.schema_.classes))
    _try_out(model)
    return model


def _try_out(model: Estimator) -> None:
    """Parts that do not fit together show here, and not in the middle of a user's job."""
    lows, highs = np.reshape([[feature.low, feature.high] for feature in model.schema_.features], (-1, 2)).T
    rows = np.array([lows, highs, lows])
    for name, column in model._columns(rows).items():
        name.encode()  # A class's label must be text that a table can hold.
        if column.shape != (len(rows),):
            raise ValueError(f"{name} has the wrong shape")
