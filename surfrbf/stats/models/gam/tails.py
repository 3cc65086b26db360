"""Upper tails of χ² and F. Importing SciPy's would take longer than all the rest of a small table's fit.

The series and continued fractions are Abramowitz and Stegun's 6.5.29, 6.5.31 and 26.5.8.
"""

import math
from collections.abc import Callable

_MOST_TERMS = 10_000  # Convergence takes about the root of the rank.
_SETTLED = 1e-15
_TINY = 1e-300  # Stands in for a zero denominator.


def upper_tail(statistic: float, rank: float, residual_df: float | None) -> float:
    """Of χ², or of rank · F if the scale was estimated."""
    if not 0 < statistic < math.inf:
        return math.nan if math.isnan(statistic) else float(statistic <= 0)
    if residual_df is None:
        return _upper_gamma(float(rank) / 2, max(float(statistic) / 2, _TINY))
    return _lower_beta(float(residual_df) / 2, float(rank) / 2, max(float(statistic) / residual_df, _TINY))


def _upper_gamma(a: float, x: float) -> float:
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x >= a + 1:
        return front / _fraction(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a))
    term = total = 1 / a
    for n in range(1, _MOST_TERMS):
        term *= x / (a + n)
        total += term
        if term < _SETTLED * total:
            break
    return 1 - front * total


def _lower_beta(a: float, b: float, odds: float) -> float:
    """At x = 1 / (1 + odds), which keeps both x and 1 − x exact."""
    front = b * math.log(odds) - (a + b) * math.log1p(odds) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    if odds > (b + 1) / (a + 1):
        return math.exp(front) / _beta_fraction(a, b, 1 / (1 + odds))
    return 1 - math.exp(front) / _beta_fraction(b, a, odds / (1 + odds))


def _beta_fraction(a: float, b: float, x: float) -> float:
    def step(n: int) -> tuple[float, float]:
        half = n // 2
        above = -(a + half) * (a + b + half) if n % 2 else half * (b - half)
        return above * x / ((a + n - 1) * (a + n)), 1

    return a * _fraction(1, step)


def _fraction(start: float, step: Callable[[int], tuple[float, float]]) -> float:
    """start + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where step(n) is (aₙ, bₙ)."""
    value, upper, lower = start, start, 0.0
    for n in range(1, _MOST_TERMS):
        above, beside = step(n)
        upper, lower = (beside + above / upper) or _TINY, 1 / ((beside + above * lower) or _TINY)
        value *= upper * lower
        if abs(upper * lower - 1) < _SETTLED and n % 2:
            break
    return value
