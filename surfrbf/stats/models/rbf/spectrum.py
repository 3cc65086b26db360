"""The singular value decomposition of a layer's centered bases, found block by block in memory for bases² numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.linalg import lapack

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.models.rbf.bases import Layer

Part = TypeVar("Part")

_PRODUCT_ROWS, _QR_ROWS = 1024, 8192  # Of a block.
_MOST_PARTS = 8  # Each holds a matrix of bases² numbers.
_REDUNDANT = 1e-11  # Of G₀'s largest diagonal entry: a center whose pivot is less adds nothing but rounding.
_NEGLIGIBLE, _NEGLIGIBLE_EXACT = 1e-14, 1e-24  # Of the largest squared singular value.
_TINY = 1e-200


@dataclass(frozen=True)
class Spectrum:
    """(bases − means) @ directions is U, whose columns are orthonormal."""

    means: Floats
    squares: Floats  # Of the singular values: descending, and positive.
    directions: Floats  # (bases, rank)
    loadings: Floats  # (rank, outputs): Uᵀ times the targets.
    outside: float  # The squared error that no weights remove.


def exact_spectrum(layer: Layer, points: Floats, targets: Floats, whitener: Floats | None) -> Spectrum:
    """Of the bases times `whitener`, for centered targets, by the QR factorization of [1, bases, targets]."""

    def reduce(blocks: Iterator[slice]) -> Floats:
        triangle: list[Floats] = []
        for rows in blocks:
            block = np.column_stack([np.ones(len(points[rows])), layer.bases(points[rows]), targets[rows]])
            triangle = [np.asarray(np.linalg.qr(np.vstack([*triangle, block]), "r"))]
        return triangle[0]

    parts, outputs = _in_parts(reduce, len(points), _QR_ROWS), targets.shape[1]
    triangle = parts[0] if len(parts) == 1 else np.asarray(np.linalg.qr(np.vstack(parts), "r"))
    bases, reduced = triangle[1:, 1:-outputs], triangle[1:, -outputs:]  # The rows after the first are centered.
    left, singular, right = np.linalg.svd(bases if whitener is None else bases @ whitener, full_matrices=False)
    kept = singular**2 > max(_NEGLIGIBLE_EXACT * singular.max(initial=0) ** 2, _TINY)
    directions, loadings = right[kept].T / singular[kept], left[:, kept].T @ reduced
    return Spectrum(
        triangle[0, 1:-outputs] / triangle[0, 0],
        singular[kept] ** 2,
        directions if whitener is None else whitener @ directions,
        loadings,
        float(np.square(reduced - left[:, kept] @ loadings).sum()),
    )


def quick_spectrum(layer: Layer, points: Floats, targets: Floats, whitener: Floats | None) -> Spectrum:
    """The same by the normal equations, which are several times as fast and lose only what a penalty damps anyway."""
    guess = layer.bases(points[:: -(-len(points) // _PRODUCT_ROWS)]).mean(axis=0)  # Near the means, against rounding.

    def reduce(blocks: Iterator[slice]) -> list[Floats]:
        totals: list = [0.0, 0.0, 0.0]
        for rows in blocks:
            bases = layer.bases(points[rows]) - guess
            white = bases if whitener is None else bases @ whitener
            for index, term in enumerate((bases.sum(axis=0), white.T @ white, white.T @ targets[rows])):
                totals[index] += term
        return totals

    sums, gram, moments = (
        sum(own[1:], own[0]) for own in zip(*_in_parts(reduce, len(points), _PRODUCT_ROWS), strict=True)
    )
    white_sums = sums if whitener is None else sums @ whitener
    gram -= np.outer(white_sums, white_sums / len(points))
    squares, directions = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > max(_NEGLIGIBLE * squares.max(initial=0), _TINY))[::-1]
    directions = directions[:, kept] / np.sqrt(squares[kept])
    loadings = directions.T @ moments
    total = float(np.square(targets).sum())
    return Spectrum(
        guess + sums / len(points),
        squares[kept],
        directions if whitener is None else whitener @ directions,
        loadings,
        max(total - float(np.square(loadings).sum()), _NEGLIGIBLE * total),
    )


def penalty_whitener(layer: Layer) -> Floats:
    """(m, rank) matrix W such that the penalty of the weights Wv is |v|².

    The multiquadric's G₀ is indefinite. Its penalty is −wᵀG₀w, which is positive where the weights sum to 0.
    """
    gram, conditional = layer.gram(), layer.kernel == "multiquadric"
    if conditional:
        gram = gram[:1] + gram[:, :1] - gram[0, 0] - gram
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=_REDUNDANT * gram.diagonal().max(), overwrite_a=True)
    whitener = np.zeros((len(gram), rank))
    if rank:
        whitener[pivots[:rank] - 1] = np.triu(lapack.dtrtri(factor[:rank, :rank])[0])
    if conditional:
        whitener[0] -= whitener.sum(axis=0)
    return whitener


def _in_parts(reduce: Callable[[Iterator[slice]], Part], rows: int, block: int) -> list[Part]:
    """`reduce` on the blocks of each of a few parts of the rows, in parallel."""

    def part(start: int, stop: int) -> Part:
        return reduce(slice(first, min(first + block, stop)) for first in range(start, stop, block))

    return in_pieces(part, rows, max(-(-rows // _MOST_PARTS), block))
