"""The list of statistical models. It imports none of them, so that the command line starts at once."""

from dataclasses import dataclass
from importlib import import_module


@dataclass(frozen=True)
class Model:
    module: str  # Holds the estimators; relative to surfrbf.stats.
    estimators: tuple[str, ...]
    command: str  # `surfrbf stats COMMAND` is the `command` in surfrbf/cli/stats/COMMAND.py.
    multiclass: bool = False


MODELS = (
    Model("gam.estimators", ("GAMRegressor", "GAMClassifier"), "gam"),
    Model("spline.estimators", ("SplineRegressor", "SplineClassifier"), "spline"),
)

ESTIMATORS = {name: model for model in MODELS for name in model.estimators}


def estimator_class(name: str) -> type:
    return getattr(import_module(f"surfrbf.stats.{ESTIMATORS[name].module}"), name)
