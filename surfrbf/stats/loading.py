"""Estimators by name, and fitted ones from their files."""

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


def estimator_class(name: str) -> type:
    return getattr(import_module(f"surfrbf.stats.models.{ESTIMATORS[name].module}"), name)


def load_model(path: str | Path) -> Any:  # noqa: ANN401
    """The estimator that `save` or -o wrote. Raises InputError."""
    content = read_model_file(path)
    try:
        return _restore(content)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, SurfrbfError) as error:
        raise InputError(f"{path}: the model is damaged ({error})") from error


def _restore(content: dict[str, Any]) -> Estimator:
    model = estimator_class(content["estimator"])(**content["parameters"])
    model.schema_ = from_plain(Schema, content["schema"])
    model.state_ = from_plain(model.state_type, content["state"])
    if model.schema_.classes is not None:
        model.classes_ = np.array(content["labels"]).reshape(len(model.schema_.classes))
    # Parts that do not fit together show here, and not in the middle of a user's job.
    model._columns(np.reshape([[feature.low, feature.high] for feature in model.schema_.features], (-1, 2)).T)
    return model
