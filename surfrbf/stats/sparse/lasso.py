"""The group lasso along a path of penalties. It minimizes deviance / 2n + λ Σ w‖b‖, for a design of scaled columns.

The columns of a group are orthonormal, so unscaled they give ‖b‖ = ‖f‖, the root mean square of the term, which is SpAM
(Ravikumar et al. 2009). With rough columns scaled down, ‖b‖² = ‖f‖² + γ∫f''² (Meier, van de Geer and Bühlmann 2009).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from surfrbf.arrays import Flags, Floats
from surfrbf.stats.losses import Loss
from surfrbf.stats.sparse.groups import Group

_STEP, _MOST_STEPS = 0.8, 50  # From one λ to the next.
_PATIENCE = 4  # Steps without a better criterion.
_ROUGH, TIGHT = 1e-2, 1e-6  # How far the optimality conditions may be off, as a share of λ: on the way, and at the end.
_MOST_ITERATIONS = {_ROUGH: 200, TIGHT: 5000}
_HALF_SHRUNK = 3  # The column that the roughness penalty halves, which leaves a term some four degrees of freedom.
_BOLDER = 1.2  # Each iteration tries a step this much longer, as a logistic loss flattens along the path.


@dataclass(frozen=True)
class Solution:
    penalty: float  # λ
    coefficients: Floats  # (columns, outputs), for the design as it was given.
    sizes: Floats  # (groups,): each term's root mean square.
    deviance: float
    edf: float
    criterion: float  # log GCV, or for classes AIC for each row, with the same correction for few rows.


class GroupLasso:
    def __init__(self, design: Floats, groups: Sequence[Group], loss: Loss, smooth: bool) -> None:
        """`design` is `design_of(groups)`. `smooth` adds the roughness to each group's norm."""
        self.design, self.loss = design, loss
        own = [_shrinkage(group) if smooth else np.ones(len(group.variances)) for group in groups]
        self.scales = np.sqrt(np.concatenate([[1.0], *own]))[:, None]
        self.counts = np.array([1, *map(len, own)])  # Of columns. The intercept is a group with no penalty.
        self.weights = np.sqrt([0.0, *map(np.sum, own)])  # They give useless terms of all sizes the same chance.
        self.coefficients = np.eye(design.shape[1], 1) * loss.start()
        self.step = 1.0
        self.pulls = self._pulls(design @ self.coefficients)
        self.largest_penalty = float(self.pulls.max())

    def path(self, last: float | None = None) -> list[Solution]:
        """From the λ that keeps no term down to `last`, or until the criterion has passed its best."""
        path: list[Solution] = []
        for penalty in self.largest_penalty * _STEP ** np.arange(_MOST_STEPS):
            if last is not None and penalty <= last:
                break
            path.append(self.solve(penalty, _ROUGH))
            if last is None and np.argmin([each.criterion for each in path]) < len(path) - _PATIENCE:
                break
        return path if last is None else [*path, self.solve(last, _ROUGH)]

    def solve(self, penalty: float, tolerance: float, start: Solution | None = None) -> Solution:
        """Works on the groups that are in or pull hard enough to enter, until no other does."""
        if start:
            self.coefficients = start.coefficients / self.scales
            self.pulls = self._pulls(self.design @ start.coefficients)
        working = (_norms(self.coefficients, self.counts) > 0) | (self.pulls > penalty)
        working[0] = True
        while True:
            eta = self._solve_among(working, penalty, tolerance)
            self.pulls = self._pulls(eta)
            if not (entering := ~working & (self.pulls > penalty * (1 + tolerance))).any():
                return self._solution(penalty, eta)
            working |= entering

    def _pulls(self, eta: Floats) -> Floats:
        """For each group, the λ that its gradient balances."""
        gradient = self.scales * (self.design.T @ (self.loss.targets - self.loss.mean(eta))) / len(eta)
        return np.append(0, _norms(gradient, self.counts)[1:] / self.weights[1:])

    def _solve_among(self, working: Flags, penalty: float, tolerance: float) -> Floats:
        columns = np.repeat(working, self.counts)
        design, scales, loss = (
            self.design if columns.all() else self.design[:, columns],
            self.scales[columns],
            self.loss,
        )

        def gradient(coefficients: Floats) -> Floats:
            return scales * (design.T @ (loss.mean(design @ (scales * coefficients)) - loss.targets)) / len(design)

        self.coefficients[columns], self.step = _minimize(
            gradient,
            self.coefficients[columns],
            self.counts[working],
            penalty * self.weights[working],
            self.step,
            tolerance * penalty,
            _MOST_ITERATIONS[tolerance],
        )
        return design @ (scales * self.coefficients[columns])

    def _solution(self, penalty: float, eta: Floats) -> Solution:
        (rows, outputs), deviance = eta.shape, self.loss.deviance(eta)
        # The degrees of freedom that orthogonal groups would have: each is shrunk, except along itself.
        firmness = self.loss.weights(self.loss.mean(eta)).mean() * self.scales[:, 0] ** 2
        firmness *= np.repeat(_norms(self.coefficients, self.counts), self.counts)
        kept = firmness[1:] / np.maximum(firmness + penalty * np.repeat(self.weights, self.counts), 1e-300)[1:]
        leading = kept[np.cumsum(self.counts)[:-1] - 1]
        edf = outputs * (1 + kept.sum()) + np.sum(1 - leading[leading > 0])
        left = 1 - edf / (rows * outputs)
        if left <= 0:
            criterion = np.inf
        elif self.loss.gaussian:
            criterion = np.log(max(deviance, np.finfo(float).tiny) / rows / left**2)
        else:
            criterion = (deviance + 2 * edf / left) / rows
        coefficients = self.scales * self.coefficients
        return Solution(penalty, coefficients, _norms(coefficients, self.counts)[1:], deviance, edf, criterion)


def _shrinkage(group: Group) -> Floats:
    """What a smoothing spline would leave of each column."""
    shares = group.variances / (group.variances + group.variances[min(_HALF_SHRUNK, len(group.variances) - 1)])
    return shares / shares[0]


def _norms(coefficients: Floats, counts: np.ndarray) -> Floats:
    return np.sqrt(np.add.reduceat(np.sum(coefficients**2, axis=1), np.cumsum(counts) - counts))


def _minimize(
    gradient: Callable[[Floats], Floats],
    start: Floats,
    counts: np.ndarray,
    thresholds: Floats,
    step: float,
    tolerance: float,
    most_iterations: int,
) -> tuple[Floats, float]:
    """Accelerated proximal gradient descent, with restarts. Gives the minimum and the last step length."""
    current = ahead = start
    slope, momentum = gradient(ahead), 1.0
    for _ in range(most_iterations):
        moved = ahead - step * slope
        norms = _norms(moved, counts)
        kept = np.divide(np.maximum(norms - step * thresholds, 0), norms, out=np.zeros_like(norms), where=norms > 0)
        moved *= np.repeat(kept, counts)[:, None]
        change, new_slope = moved - ahead, gradient(moved)
        # This is the gradient at `moved` plus a subgradient of the penalty there, which is zero at the minimum.
        if _norms(new_slope - slope - change / step, counts).max() <= tolerance:
            return moved, step
        if step * np.vdot(new_slope - slope, change) > np.vdot(change, change):
            step /= 2
            continue
        momentum = 1.0 if np.vdot(change, moved - current) < 0 else momentum
        before, momentum = momentum, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        ahead, current = moved + (before - 1) / momentum * (moved - current), moved
        slope, step = new_slope if before == 1 else gradient(ahead), step * _BOLDER
    return current, step
