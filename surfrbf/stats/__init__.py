"""Statistical models as scikit-learn-style estimators. Each is imported on first use."""

from importlib import import_module
from typing import Any

from surfrbf.stats.core.registry import ESTIMATORS

_HOMES = {"load_model": "loading", "read_table": "data.reading"}
__all__ = [*_HOMES, *ESTIMATORS]


def __getattr__(name: str) -> Any:  # noqa: ANN401
    if name in ESTIMATORS:
        return import_module("surfrbf.stats.loading").estimator_class(name)
    if name in _HOMES:
        return getattr(import_module(f"surfrbf.stats.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'surfrbf.stats' has no attribute {name!r}")
