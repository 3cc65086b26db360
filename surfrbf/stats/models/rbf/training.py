"""Gradient training of a network's weights, centers and spreads."""

from dataclasses import replace

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.models.rbf.bases import apply_shapes, products
from surfrbf.stats.models.rbf.network import Network, block_rows

STAGES = ("weights", "centers", "widths", "covariances")  # Each stage also trains the parameters of the earlier ones.
_PATIENCE = 40  # Steps without a better error on the watched rows.
_LOG_REACH = 10.0  # Of the diagonal of a factor of Σ⁻¹.


class Objective:
    """Half the mean of the squared errors plus λ|w|², as a function of one vector.

    The vector holds the weights, the intercept, the centers in widths, and for each center a lower triangle L. Its
    diagonal is stored as logarithms, so Σ⁻¹ = LLᵀ is always positive definite.
    """

    def __init__(self, network: Network, stage: str, points: Floats, targets: Floats) -> None:
        self.network, self.points, self.targets = network, points, targets
        layer, count = network.layer, len(network.layer.centers)
        self.size = points.shape[1] if stage == "covariances" else 1
        self.lower = np.tril_indices(self.size)
        parts = [network.weights, network.intercept, layer.centers / layer.width, np.zeros((count, len(self.lower[0])))]
        self.parts = parts[: min(2 + STAGES.index(stage), len(parts))]
        self.start = np.concatenate([part.ravel() for part in self.parts])

    def unpack(self, vector: Floats) -> tuple[Network, Floats]:
        """The network, and its (m, size, size) triangles."""
        cuts = np.split(vector.copy(), np.cumsum([part.size for part in self.parts]))
        weights, intercept, *moved = (cut.reshape(part.shape) for cut, part in zip(cuts, self.parts, strict=False))
        layer, diagonal = self.network.layer, np.arange(self.size)
        triangles = np.zeros((len(weights), self.size, self.size))
        if len(moved) == 2:
            triangles[:, *self.lower] = moved[1]
        triangles[:, diagonal, diagonal] = np.exp(np.clip(triangles[:, diagonal, diagonal], -_LOG_REACH, _LOG_REACH))
        centers = moved[0] * layer.width if moved else layer.centers
        layer = replace(layer, centers=centers, shapes=triangles @ triangles.mT)
        return replace(self.network, layer=layer, weights=weights, intercept=intercept, edf=None, gcv=None), triangles

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        network, triangles = self.unpack(vector)
        layer, rows, penalty = network.layer, len(self.points), network.penalty or 0.0
        blocks = in_pieces(lambda start, stop: self._sums(network, slice(start, stop)), rows, block_rows(layer))
        sums = (np.sum(terms, axis=0) for terms in zip(*blocks, strict=True))
        error, weight_slopes, intercept_slopes, totals, firsts, seconds = sums
        centers, diagonal = layer.centers / layer.width, np.arange(self.size)
        offsets = firsts - totals[:, None] * centers
        # Σ pull · (x − c)(x − c)ᵀ for each center, or its trace.
        if self.size == 1:
            scatter = (seconds - ((firsts + offsets) * centers).sum(axis=1, keepdims=True))[:, :, None]
        else:
            scatter = seconds.reshape(triangles.shape) - firsts[:, :, None] * centers[:, None, :]
            scatter -= centers[:, :, None] * offsets[:, None, :]
        triangle_slopes = 2 * scatter @ triangles
        triangle_slopes[:, diagonal, diagonal] *= triangles[:, diagonal, diagonal]
        slopes = [
            weight_slopes + penalty * network.weights,
            intercept_slopes,
            -2 * apply_shapes(triangles @ triangles.mT, offsets),
            triangle_slopes[:, *self.lower],
        ]
        gradient = np.concatenate([np.ravel(slope) for slope in slopes[: len(self.parts)]])
        return (error + penalty * np.square(network.weights).sum()) / (2 * rows), gradient / rows

    def _sums(self, network: Network, rows: slice) -> tuple:
        """Over a block: the squared error, its slopes in the weights and intercept, and moments of its slopes in s."""
        layer, points = network.layer, self.points[rows]
        squares = layer.squares(points)
        log_slopes = layer.log_slopes(squares)
        bases = layer.of_squares(squares)
        errors = bases @ network.weights + network.intercept - self.targets[rows]
        pull = errors @ network.weights.T
        if layer.normalize:
            pull -= (pull * bases).sum(axis=1, keepdims=True)
        pull *= bases
        pull *= log_slopes
        points = points / layer.width
        moments = pull.sum(axis=0), pull.T @ points, pull.T @ products(points, self.size)
        return np.square(errors).sum(), bases.T @ errors, errors.sum(axis=0), *moments


def train(
    network: Network, stage: str, steps: int, fitted: tuple[Floats, Floats], watched: tuple[Floats, Floats] | None
) -> Network:
    """By L-BFGS on the `fitted` points and targets, keeping the step that did best on the `watched` ones, if any."""
    points, targets = fitted
    mean, scale = targets.mean(axis=0), float(targets.std(axis=0).max()) or 1.0
    standard = replace(network, weights=network.weights / scale, intercept=(network.intercept - mean) / scale)
    objective = Objective(standard, stage, points, (targets - mean) / scale)
    errors: list[float] = []
    best = network

    def watch(intermediate_result: OptimizeResult) -> None:
        nonlocal best
        now = objective.unpack(intermediate_result.x)[0]
        now = replace(now, weights=now.weights * scale, intercept=now.intercept * scale + mean, steps=len(errors))
        errors.append(np.square(now.outputs(watched[0]) - watched[1]).sum() if watched else -len(errors))
        if errors[-1] == min(errors):
            best = now
        if len(errors) - np.argmin(errors) > _PATIENCE:
            raise StopIteration

    watch(OptimizeResult(x=objective.start))
    options = {"maxiter": steps, "maxfun": 10 * steps, "ftol": 1e-12, "gtol": 1e-9}
    minimize(objective, objective.start, jac=True, method="L-BFGS-B", callback=watch, options=options)
    return best
