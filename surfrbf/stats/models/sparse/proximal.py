"""Minimizes a smooth loss plus Σ t‖β / √s‖ over groups of columns, by accelerated proximal gradient descent.

The step for the penalty is exact, so nearly orthogonal groups converge in a few iterations, however small s gets.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Flags, Floats, Ints

_BOLDER = 1.1  # Each iteration tries a step this much longer, as a logistic loss flattens along the path.
_CAUTION = 0.8  # A step that went too far is cut to this share of what the curvature allows.
_MOST_NEWTON_STEPS, _NEWTON_TOLERANCE = 50, 1e-12


@dataclass(frozen=True)
class Norms:
    """Each group's norm. Coefficients are (columns, outputs), with each group's columns together."""

    counts: Ints  # (groups,): of columns.
    ease: Floats  # (columns,): s, from 1 down to near 0 for a rough column.

    def sums(self, amounts: Floats) -> Floats:
        return np.add.reduceat(amounts, np.cumsum(self.counts) - self.counts)

    def spread(self, amounts: np.ndarray) -> np.ndarray:
        """From each group to its columns."""
        return np.repeat(amounts, self.counts)

    def of(self, coefficients: Floats, power: float = -1) -> Floats:
        """(groups,). The power 0 gives the plain norm, and 1 the dual one, which measures gradients."""
        return np.sqrt(self.sums(np.sum(coefficients**2, axis=1) * self.ease**power))

    def among(self, groups: Flags) -> "Norms":
        return Norms(self.counts[groups], self.ease[self.spread(groups)])

    def shrink(self, coefficients: Floats, thresholds: Floats) -> Floats:
        """The β that minimizes ½‖β − z‖² + Σ t‖β / √s‖. Newton's method finds each norm, as for a trust region."""
        alive = (self.of(coefficients, 1) > thresholds) & (thresholds > 0)
        shares = self.spread(thresholds == 0).astype(np.float64)
        if alive.any():
            own, columns = self.among(alive), self.spread(alive)
            squares, limits = own.ease * np.sum(coefficients[columns] ** 2, axis=1), own.spread(thresholds[alive])
            norms = np.zeros(len(own.counts))
            for _ in range(_MOST_NEWTON_STEPS):
                divisors = own.ease * own.spread(norms) + limits
                excess = own.sums(squares / divisors**2)
                if excess.max() <= 1 + _NEWTON_TOLERANCE:
                    break
                norms += excess * (np.sqrt(excess) - 1) / own.sums(squares * own.ease / divisors**3)
            shares[columns] = 1 - limits / divisors
        return coefficients * shares[:, None]


def minimize(
    gradient: Callable[[Floats], Floats],
    start: Floats,
    norms: Norms,
    thresholds: Floats,
    step: float,
    tolerance: float,
    most_iterations: int,
) -> tuple[Floats, float]:
    """The minimum, and the last step length. The momentum restarts when it points uphill."""
    current = ahead = start
    slope, momentum = gradient(ahead), 1.0
    for _ in range(most_iterations):
        moved = norms.shrink(ahead - step * slope, step * thresholds)
        change, new_slope = moved - ahead, gradient(moved)
        # This is the gradient at `moved` plus a subgradient of the penalty there, which is zero at the minimum.
        if norms.of(new_slope - slope - change / step, 1).max() <= tolerance:
            return moved, step
        if step * np.vdot(new_slope - slope, change) > np.vdot(change, change):
            step = _CAUTION * float(np.vdot(change, change) / np.vdot(new_slope - slope, change))
            continue
        momentum = 1.0 if np.vdot(change, moved - current) < 0 else momentum
        before, momentum = momentum, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        ahead, current = moved + (before - 1) / momentum * (moved - current), moved
        slope, step = new_slope if before == 1 else gradient(ahead), step * _BOLDER
    return current, step
