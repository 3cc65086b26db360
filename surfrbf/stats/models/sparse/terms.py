"""The terms of a sparse additive model: a function of one predictor, or a product of functions of two."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.gam.cubic import CubicSpline, evaluate_cubics


@dataclass(frozen=True)
class Warp:
    """asinh((x − center) / width): straight near the center, and a logarithm in the tails."""

    center: float
    width: float

    def at(self, x: Floats) -> Floats:
        return np.arcsinh((x - self.center) / self.width)


@dataclass(frozen=True)
class Margin:
    """Some functions of one feature, by their values at a spline's knots or at a factor's levels."""

    feature: int
    knots: Floats | None
    warp: Warp | None
    heights: Floats  # (knots or levels, functions)

    def at(self, values: Floats) -> Floats:
        x = values[:, self.feature]
        if self.knots is None:
            return self.heights[x.astype(np.int64)]
        return evaluate_cubics(self._cubics, *CubicSpline(self.knots).locate(self.warp.at(x) if self.warp else x))

    def times(self, matrix: Floats) -> "Margin":
        return replace(self, heights=self.heights @ matrix)

    @cached_property
    def _cubics(self) -> Floats:
        return CubicSpline(np.asarray(self.knots)).cubics @ self.heights


@dataclass(frozen=True)
class Term:
    """Some functions with mean zero: one margin's own, or for two margins, mixtures of all their products."""

    margins: tuple[Margin, ...]
    mixtures: Floats | None = None  # (1 + products, functions). The first row is a constant.

    @property
    def features(self) -> tuple[int, ...]:
        return tuple(margin.feature for margin in self.margins)

    def at(self, values: Floats) -> Floats:
        if self.mixtures is None:
            return self.margins[0].at(values)
        return products(*(margin.at(values) for margin in self.margins)) @ self.mixtures[1:] + self.mixtures[0]

    def times(self, matrix: Floats) -> "Term":
        if self.mixtures is None:
            return Term((self.margins[0].times(matrix),))
        return Term(self.margins, self.mixtures @ matrix)


def products(first: Floats, second: Floats) -> Floats:
    """Each column of the first times each of the second."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)
