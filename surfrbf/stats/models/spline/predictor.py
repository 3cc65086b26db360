"""The one predictor of a spline."""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.data.table import listed

FEWEST_KNOTS = 3


def only_predictor(data: Dataset) -> Floats:
    first, *others = data.schema.features
    if others:
        raise InputError(f"a spline has one predictor; pick it from {listed(data.schema.names)} with --predictors")
    if first.levels is not None or len(np.unique(data.values)) < FEWEST_KNOTS:
        raise InputError(f"a spline needs {FEWEST_KNOTS} distinct numbers in column {first.name!r}")
    return data.values[:, 0]
