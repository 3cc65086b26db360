"""The cubic smoothing spline in linear time, as the posterior mean of an integrated Wiener process (Wahba 1978).

A Kalman filter in information form runs from each end. Unlike the banded equations, it never divides by a gap, so it
stays accurate with a million knots, or with knots that nearly coincide.
"""

import math
from dataclasses import dataclass

import numpy as np

from surfrbf.compute.jit import kernel
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats


@dataclass(frozen=True)
class Posterior:
    """At each knot, for a scale of 1."""

    values: Floats
    slopes: Floats
    variances: Floats  # Of the values.
    covariances: Floats  # Of values with slopes.
    slope_variances: Floats
    log_determinant: float  # log|W + λK| − log|λK|₊, up to a constant.


def smooth(gaps: Floats, weights: Floats, sums: Floats, strength: float) -> Posterior:
    """Minimize Σ wᵢ(zᵢ − f(xᵢ))² + λ∫f''², given the n − 1 gaps between knots, w, the `sums` wz, and λ."""
    known = np.empty((2, 5, len(weights)))
    determinants = in_pieces(lambda side, _: _filter(gaps, weights, sums, 1 / strength, side == 1, known[side]), 2, 1)
    known[0] += known[1]
    _invert(weights, sums, known[0], known[1])
    values, slopes, variances, covariances, slope_variances = known[1]
    return Posterior(values, slopes, variances, covariances, slope_variances, determinants[0])


@kernel
def _filter(gaps: Floats, weights: Floats, sums: Floats, noise: float, backward: bool, known: Floats) -> float:
    """For each knot, what the earlier ones say of its value and slope: precision [[a, b], [b, c]] and vector (p, q)."""
    count, sign = len(weights), -1.0 if backward else 1.0
    a = b = c = p = q = determinant = logarithm = 0.0
    for step in range(count):
        knot = count - 1 - step if backward else step
        known[0, knot], known[1, knot], known[2, knot], known[3, knot], known[4, knot] = a, sign * b, c, p, sign * q
        a, p, determinant = a + weights[knot], p + sums[knot], determinant + weights[knot] * c
        if step == count - 1:
            break
        gap = gaps[knot - 1 if backward else knot]
        b, c, q = b - gap * a, c - gap * (2 * b - gap * a), q - gap * p
        # The process adds the covariance [[r, s], [s, t]] over the gap.
        r, s, t = noise * gap**3 / 3, noise * gap**2 / 2, noise * gap
        loss = 1 + a * r + 2 * b * s + c * t + determinant * r * t / 4
        p, q = (
            (p + (b * s + c * t) * p - (a * s + b * t) * q) / loss,
            (q + (a * r + b * s) * q - (b * r + c * s) * p) / loss,
        )
        a, b, c = (a + determinant * t) / loss, (b - determinant * s) / loss, (c + determinant * r) / loss
        determinant, logarithm = determinant / loss, logarithm + math.log(loss)
    return logarithm + math.log(determinant)


@kernel
def _invert(weights: Floats, sums: Floats, known: Floats, posterior: Floats) -> None:
    for knot in range(len(weights)):
        a, b, c = known[0, knot] + weights[knot], known[1, knot], known[2, knot]
        p, q, inverse = known[3, knot] + sums[knot], known[4, knot], 1 / (a * c - b * b)
        posterior[0, knot], posterior[1, knot] = (c * p - b * q) * inverse, (a * q - b * p) * inverse
        posterior[2, knot], posterior[3, knot], posterior[4, knot] = c * inverse, -b * inverse, a * inverse
