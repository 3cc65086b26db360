"""Units in which the search keeps its precision. They are powers of two, so that the way back is exact."""

from dataclasses import replace

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.mars.terms import Hinge, Term

_FAR = 1000.0  # Interquartile ranges of the distinct values.
_MIRRORED = {"above": "below", "below": "above"}


def choose_units(data: Dataset) -> Floats:
    """For each feature. It is negative if the top is far off: those rows would make all rising hinges look alike."""
    units = np.ones(data.values.shape[1])
    for index, feature in enumerate(data.schema.features):
        if feature.levels is None:
            distinct = np.unique(data.values[:, index])
            low, high = distinct[len(distinct) // 4], distinct[3 * len(distinct) // 4]
            far_top = feature.high - high > max(_FAR * (high - low), low - feature.low)
            units[index] = np.ldexp(-1.0 if far_top else 1.0, np.frexp(feature.high - feature.low)[1])
    return units


def restore(terms: list[Term], coefficients: Floats, units: Floats) -> tuple[tuple[Term, ...], Floats]:
    """The terms and coefficients of a fit to values / units, for the values themselves."""
    divisors = [
        np.prod([units[hinge.feature] if hinge.kind == "line" else abs(units[hinge.feature]) for hinge in term])
        for term in terms
    ]
    restored = tuple(tuple(_restored(hinge, float(units[hinge.feature])) for hinge in term) for term in terms)
    return restored, coefficients / np.array(divisors)[:, None]


def _restored(hinge: Hinge, unit: float) -> Hinge:
    kind = _MIRRORED.get(hinge.kind, hinge.kind) if unit < 0 else hinge.kind
    return replace(hinge, kind=kind, knot=hinge.knot * unit)
