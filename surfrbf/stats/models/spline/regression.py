"""Least-squares B-splines. A Bézier curve is one without interior knots."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats

_SINGULAR = 1e-14  # Of the largest eigenvalue of the normal equations.
_LEAST_SLACK = 1e-8  # Of 1 − leverage. With less, the curve is free to do anything without that row.
_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class LeastSquares:
    spline: BSpline
    squared_error: float  # The mean.
    left_out: float  # The mean squared leave-one-out error; infinite for an interpolant.


def spread_knots(distinct: Floats, degree: int, count: int) -> Floats:
    """Interior knots at quantiles, set in from the ends so that the most there can be give an interpolant."""
    inset = (degree - 1) / 2
    places = np.linspace(inset, len(distinct) - 1 - inset, count + 2)[1:-1]
    return np.interp(places, np.arange(len(distinct)), distinct)


def fit_bspline(x: Floats, y: Floats, degree: int, interior: Floats) -> LeastSquares | None:
    """None if the points do not determine the curve."""
    knots = np.concatenate([np.full(degree + 1, x.min()), interior, np.full(degree + 1, x.max())])
    design = BSpline.design_matrix(x, knots, degree)
    squares, directions = np.linalg.eigh((design.T @ design).toarray())
    if squares[0] <= _SINGULAR * squares[-1]:
        return None
    root, coefficients = directions / np.sqrt(squares), np.full(len(squares), y.mean())
    for _ in range(3):  # Refinement wins back what the normal equations lose.
        coefficients += root @ (root.T @ (design.T @ (y - design @ coefficients)))
    errors = y - design @ coefficients
    leverages = in_pieces(lambda start, stop: np.square(design[start:stop] @ root).sum(axis=1), len(x), _BLOCK_ROWS)
    slack = 1 - np.concatenate(leverages)
    left_out = np.square(errors / slack).mean() if slack.min() > _LEAST_SLACK else np.inf
    return LeastSquares(BSpline(knots, coefficients, degree), float(np.square(errors).mean()), float(left_out))


def straight_beyond(spline: BSpline, x: Floats) -> Floats:
    """The spline between its end knots, and its tangents outside them."""
    inside = np.clip(x, spline.t[0], spline.t[-1])
    slopes = spline(spline.t[[0, -1]], 1)
    return spline(inside) + (x - inside) * np.where(x < inside, *slopes)
