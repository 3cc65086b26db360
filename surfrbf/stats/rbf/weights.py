"""Least-squares weights for fixed bases, smoothed by a penalty or by truncation, and a free intercept."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from surfrbf.arrays import Floats, Ints
from surfrbf.compute.threads import in_pieces
from surfrbf.stats.metric.tuning import FEWEST_ROWS
from surfrbf.stats.rbf.bases import Layer
from surfrbf.stats.rbf.network import Network

_BLOCK_ROWS = 8192
_MOST_PARTS = 8  # Each holds a triangle of bases² numbers.
_REDUNDANT = 1e-11  # Of G₀'s largest diagonal entry: a center whose pivot is less adds nothing but rounding.
_NEGLIGIBLE, _NEGLIGIBLE_EXACT = 1e-14, 1e-24  # Of the largest squared singular value.
_PENALTIES = np.logspace(2, -13, 151)  # Times the largest eigenvalue.
_LIGHT = 1e-3  # The same, for rows too few to tell noise from signal.
_EVERY_RANK = 300  # Higher ranks are tried in steps of 2%.
_CHECKED_ROWS, _CHECKED_SETTINGS = 4000, 24  # For leave-one-out.
_MISLED = 1.05  # Of the least leave-one-out error: a setting that does worse is not taken on GCV's word.
_LEAST_SLACK = 1e-6  # Of 1 − leverage. Less is mostly rounding.


@dataclass(frozen=True)
class Problem:
    points: Floats  # (n, d)
    targets: Floats  # (n, outputs)
    copies: Ints  # (n,): how often each row occurs, where repeats are copies and not new measurements.

    @property
    def independent(self) -> float:
        return round((1 / self.copies).sum())


@dataclass(frozen=True)
class _Spectrum:
    """(bases − means) @ directions is U, whose columns are orthonormal."""

    means: Floats
    squares: Floats  # Of the singular values: descending, and positive.
    directions: Floats  # (bases, rank)
    loadings: Floats  # (rank, outputs): Uᵀ times the centered targets.
    outside: float  # The squared error that no weights remove.


def solve_weights(
    layer: Layer, problem: Problem, solver: str, penalty: float | None, rank: int | None
) -> tuple[Network, float]:
    """The network and its mean squared leave-one-out error. GCV picks a penalty or rank that is None.

    The solver is "regularized", (GᵀG + λG₀)w = Gᵀd; "ridge", (GᵀG + λI)w = Gᵀd; or "svd". GCV takes every row to have
    the mean leverage, and so can favor wild fits to clustered rows. Then leave-one-out picks a smoother one.
    """
    spectrum = _decompose(layer, problem, solver, exact=solver == "svd" or penalty == 0 or layer.kernel == "linear")
    squares, few = spectrum.squares, problem.independent < FEWEST_ROWS
    if solver == "svd":
        most = len(squares)
        settings = _ranks(most) if rank is None and not few else np.array([min(rank or most, most)])
        shares = 1.0 * (np.arange(most) < settings[:, None])
    else:
        top = squares.max(initial=0)
        settings = top * (np.array([_LIGHT]) if few else _PENALTIES) if penalty is None else np.array([penalty])
        shares = squares / (squares + settings[:, None])
    edfs = 1 + shares.sum(axis=1)
    errors = spectrum.outside + np.square(1 - shares) @ np.square(spectrum.loadings).sum(axis=1)
    gcvs = errors / len(problem.points) / np.maximum(1 - edfs / problem.independent, 1e-9) ** 2
    smoother = np.unique(np.linspace(0, gcvs.argmin(), _CHECKED_SETTINGS).round().astype(np.int64))
    left_out = _leave_one_out(layer, problem, spectrum, shares[smoother])
    misled = bool(left_out[-1] > _MISLED * left_out.min())
    place = left_out.argmin() if misled else -1
    best = smoother[place]
    weights = spectrum.directions @ (spectrum.loadings * shares[best, :, None])
    network = Network(
        layer,
        weights,
        intercept=problem.targets.mean(axis=0) - spectrum.means @ weights,
        penalty=None if solver == "svd" else float(settings[best]),
        rank=int(settings[best]) if solver == "svd" else None,
        chosen_by=None if penalty is not None or rank else "default" if few else "leave-one-out" if misled else "GCV",
        edf=float(edfs[best]),
        gcv=float(gcvs[best]),
    )
    return network, float(left_out[place])


def _ranks(most: int) -> Ints:
    ranks = np.arange(most + 1)
    return ranks[(most - ranks) % np.where(ranks > _EVERY_RANK, ranks // 50, 1) == 0]


def _leave_one_out(layer: Layer, problem: Problem, spectrum: _Spectrum, shares: Floats) -> Floats:
    """The mean squared error for each row of `shares`, from the leverages of a sample."""
    count = len(problem.points)
    rows = np.random.default_rng(0).permutation(count)[:_CHECKED_ROWS]
    left = (layer.bases(problem.points[rows]) - spectrum.means) @ spectrum.directions
    targets = problem.targets[rows] - problem.targets.mean(axis=0)
    slack = 1 - problem.copies[rows, None] * (1 / count + np.square(left) @ shares.T)
    total = np.zeros(len(shares))
    for own, loadings in zip(targets.T[:, :, None], spectrum.loadings.T, strict=True):
        errors = (own - left @ (shares * loadings).T) / np.maximum(slack, _LEAST_SLACK)
        total += np.square(np.where(slack > _LEAST_SLACK, errors, own)).mean(axis=0)
    return total


def _triangle(layer: Layer, problem: Problem) -> Floats:
    """R of the QR factorization of [1, G, targets − mean], block by block. Its rows after the first are centered."""

    def reduce(start: int, stop: int) -> Floats:
        triangle: list[Floats] = []
        for first in range(start, stop, _BLOCK_ROWS):
            rows = slice(first, min(first + _BLOCK_ROWS, stop))
            block = [np.ones((rows.stop - first, 1)), layer.bases(problem.points[rows]), problem.targets[rows] - mean]
            triangle = [np.linalg.qr(np.block([*([each] for each in triangle), block]), "r")]
        return triangle[0]

    rows, mean = len(problem.points), problem.targets.mean(axis=0)
    parts = in_pieces(reduce, rows, max(-(-rows // _MOST_PARTS), _BLOCK_ROWS))
    return parts[0] if len(parts) == 1 else np.linalg.qr(np.vstack(parts), "r")


def _whitener(layer: Layer) -> Floats:
    """(m, rank) matrix W such that the penalty of the weights Wv is |v|².

    The multiquadric's G₀ is indefinite. Its penalty is −wᵀG₀w, which is positive where the weights sum to 0.
    """
    gram, conditional = layer.gram(), layer.kernel == "multiquadric"
    if conditional:
        gram = gram[:1] + gram[:, :1] - gram[0, 0] - gram
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=_REDUNDANT * gram.diagonal().max(), overwrite_a=True)
    whitener = np.zeros((len(gram), rank))
    whitener[pivots[:rank] - 1] = solve_triangular(factor[:rank, :rank], np.eye(rank), check_finite=False)
    if conditional:
        whitener[0] -= whitener.sum(axis=0)
    return whitener


def _decompose(layer: Layer, problem: Problem, solver: str, exact: bool) -> _Spectrum:
    """Unless `exact`, by eigenvectors, which are three times as fast and lose only what a penalty damps anyway."""
    triangle, outputs = _triangle(layer, problem), problem.targets.shape[1]
    bases, targets = triangle[1:, 1:-outputs], triangle[1:, -outputs:]
    whitener = _whitener(layer) if solver == "regularized" else None
    white = bases if whitener is None else bases @ whitener
    if exact:
        left, singular, right = np.linalg.svd(white, full_matrices=False)
        squares, directions = singular**2, right.T
    else:
        squares, directions = (each[..., ::-1] for each in np.linalg.eigh(white.T @ white))
    kept = squares > max((_NEGLIGIBLE_EXACT if exact else _NEGLIGIBLE) * squares.max(initial=0), 1e-200)
    directions = directions[:, kept] / np.sqrt(squares[kept])
    loadings = left[:, kept].T @ targets if exact else directions.T @ (white.T @ targets)
    outside = float(np.square(targets - white @ (directions @ loadings)).sum())
    directions = directions if whitener is None else whitener @ directions
    return _Spectrum(triangle[0, 1:-outputs] / triangle[0, 0], squares[kept], directions, loadings, outside)
