"""A MARS model's basis functions: products of hinges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.data.schema import Schema


@dataclass(frozen=True)
class Hinge:
    feature: int
    kind: str  # "above" is max(0, x − knot), "below" max(0, knot − x), "line" x − knot, and "level" is x == knot.
    knot: float

    def at(self, values: Floats) -> Floats:
        x = values[:, self.feature]
        if self.kind == "level":
            return (x == self.knot).astype(np.float64)
        if self.kind == "line":
            return x - self.knot
        return np.maximum({"above": 1.0, "below": -1.0}[self.kind] * (x - self.knot), 0)

    def text(self, schema: Schema) -> str:
        feature = schema.features[self.feature]
        if feature.levels:
            return f"[{feature.name} = {feature.levels[int(self.knot)]}]"
        if self.kind == "below":
            return f"h({self.knot:.15g} - {feature.name})"
        shifted = f"({feature.name} {'-' if self.knot >= 0 else '+'} {abs(self.knot):.15g})"
        return f"h{shifted}" if self.kind == "above" else shifted if self.knot else feature.name


Term = tuple[Hinge, ...]  # With none it is the intercept.


def features_of(term: Term) -> tuple[int, ...]:
    return tuple(sorted(hinge.feature for hinge in term))


def basis(terms: Sequence[Term], values: Floats) -> Floats:
    """(n, terms)"""
    columns = np.ones((len(values), len(terms)), order="F")
    for column, term in zip(columns.T, terms, strict=True):
        for hinge in term:
            column *= hinge.at(values)
    return columns
