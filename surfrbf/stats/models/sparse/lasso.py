"""The group lasso along a path of penalties. It minimizes deviance / 2n + λ Σ w‖β / √s‖, with w² = Σ s in each group.

A group's columns are orthonormal, so with s = 1 its norm is the term's root mean square ‖f‖, which is SpAM with a
projection smoother (Ravikumar et al. 2009). With s small for rough columns, the norm's square is ‖f‖² plus a multiple
of ∫f''² (Meier, van de Geer and Bühlmann 2009).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Flags, Floats
from surfrbf.stats.core.losses import Loss, combine
from surfrbf.stats.models.sparse.groups import Group
from surfrbf.stats.models.sparse.proximal import Norms, minimize

_STEP, _MOST_STEPS = 0.8, 50  # From one λ to the next.
_PATIENCE = 4  # Steps without a better criterion.
_LEVEL = 1e-3  # Once every term is in, a step that improves the criterion less than this is the last.
_ROUGH, TIGHT = 3e-2, 1e-6  # How far the optimality conditions may be off, as a share of λ: on the way, and at the end.
_MOST_ITERATIONS = {_ROUGH: 30, TIGHT: 5000}
_PIECE = 8192  # Rows.
_HALF_SHRUNK = 3  # The column that the roughness penalty halves, which leaves a term some four degrees of freedom.


@dataclass(frozen=True)
class Solution:
    penalty: float  # λ
    coefficients: Floats  # (columns, outputs)
    sizes: Floats  # (groups,): each term's root mean square.
    deviance: float
    edf: float
    criterion: float  # log GCV, or for classes AIC for each row, with a like correction for few rows.


class GroupLasso:
    def __init__(self, design: Floats, groups: Sequence[Group], loss: Loss, smooth: bool) -> None:
        """`design` is `design_of(groups)`. `smooth` adds the roughness to each group's norm."""
        self.design, self.loss = design, loss
        own = [_ease(group) if smooth else np.ones(len(group.variances)) for group in groups]
        self.norms = Norms(np.array([1, *map(len, own)]), np.concatenate([[1.0], *own]))  # The intercept comes first.
        # These weights make useless terms of all sizes equally likely to enter.
        self.weights = np.sqrt([0.0, *map(np.sum, own)])
        self.coefficients, self.step = np.eye(design.shape[1], 1) * loss.start(), 1.0
        self.pulls = self._pulls(combine(design, self.coefficients))
        self.largest_penalty = float(self.pulls.max())

    def path(self, last: float | None = None) -> list[Solution]:
        """From the λ that keeps no term down to `last`, or until the criterion has passed its best."""
        path: list[Solution] = []
        for penalty in self.largest_penalty * _STEP ** np.arange(_MOST_STEPS):
            if last is not None and penalty <= last:
                break
            path.append(self.solve(penalty, _ROUGH))
            if last is None and _has_ended(path):
                break
        return path if last is None else [*path, self.solve(last, _ROUGH)]

    def solve(self, penalty: float, tolerance: float, start: Solution | None = None) -> Solution:
        """Works on the groups that are in or pull hard enough to enter, until no other does."""
        if start:
            self.coefficients = start.coefficients.copy()
            self.pulls = self._pulls(combine(self.design, self.coefficients))
        working = (self.norms.of(self.coefficients) > 0) | (self.pulls > penalty)
        working[0] = True
        while True:
            eta = self._solve_among(working, penalty, tolerance)
            self.pulls = self._pulls(eta)
            if not (entering := ~working & (self.pulls > penalty * (1 + tolerance))).any():
                return self._solution(penalty, eta)
            working |= entering

    def _pulls(self, eta: Floats) -> Floats:
        """For each group, the λ that its gradient balances."""
        gradient = self.design.T @ (self.loss.targets - self.loss.mean(eta)) / len(eta)
        return np.append(0, self.norms.of(gradient, 1)[1:] / self.weights[1:])

    def _solve_among(self, working: Flags, penalty: float, tolerance: float) -> Floats:
        columns = self.norms.spread(working)
        design = self.design if columns.all() else self.design[:, columns]

        def gradient(coefficients: Floats) -> Floats:
            def work(start: int, stop: int) -> Floats:
                rows = design[start:stop]
                return rows.T @ (self.loss.mean(combine(rows, coefficients)) - self.loss.targets[start:stop])

            return np.sum(in_pieces(work, len(design), _PIECE), axis=0) / len(design)

        self.coefficients[columns], self.step = minimize(
            gradient,
            self.coefficients[columns],
            self.norms.among(working),
            penalty * self.weights[working],
            self.step,
            tolerance * (penalty or tolerance * self.largest_penalty),
            _MOST_ITERATIONS[tolerance],
        )
        return combine(design, self.coefficients[columns])

    def _solution(self, penalty: float, eta: Floats) -> Solution:
        (rows, outputs), deviance, norms = eta.shape, self.loss.deviance(eta), self.norms
        # The degrees of freedom that orthogonal groups would have: each is shrunk, except along itself.
        firmness = (
            self.loss.weights(self.loss.mean(eta)).mean() * norms.ease * norms.spread(norms.of(self.coefficients))
        )
        divisors = firmness + penalty * norms.spread(self.weights)
        kept = np.divide(firmness, divisors, out=np.zeros_like(firmness), where=firmness > 0)[1:]
        leading = kept[np.cumsum(norms.counts)[:-1] - 1]
        edf = outputs * (1 + kept.sum()) + np.sum(1 - leading[leading > 0])
        left = 1 - edf / (rows * outputs)
        if left <= 0:
            criterion = np.inf
        elif self.loss.gaussian:
            criterion = np.log(max(deviance, np.finfo(float).tiny) / rows / left**2)
        else:
            criterion = (deviance + 2 * edf / left) / rows
        sizes = norms.of(self.coefficients, 0)[1:]
        return Solution(penalty, self.coefficients.copy(), sizes, deviance, edf, criterion)


def _ease(group: Group) -> Floats:
    """What a smoothing spline would leave of each column."""
    shares = group.variances / (group.variances + group.variances[min(_HALF_SHRUNK, len(group.variances) - 1)])
    return shares / shares[0]


def _has_ended(path: list[Solution]) -> bool:
    criteria = [solution.criterion for solution in path]
    if len(path) <= _PATIENCE:
        return False
    level = path[-1].sizes.all() and criteria[-2] - _LEVEL <= criteria[-1] <= criteria[-2]
    return bool(level or np.argmin(criteria) < len(path) - _PATIENCE)
