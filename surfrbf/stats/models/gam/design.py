"""The model matrix X, as the four products that fitting and prediction need."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.models.gam.terms import Strand

Result = TypeVar("Result")

_PIECE_ROWS = 1024
_KEPT_BYTES = 400_000_000  # A larger dense matrix is made anew, piece by piece, for each product.
# Costs, in multiplications of a dense matrix product, as measured: of making one entry of X, of adding one row to one
# pair of strands, and of importing numba, spread over a fit's products.
_ENTRY_COST, _PAIR_COST, _IMPORT_COST = 150, 150, 1e9


class Design(Protocol):
    def times(self, coefficients: Floats) -> Floats:
        """Xβ"""

    def transposed(self, values: Floats) -> Floats:
        """Xᵀv"""

    def gram(self, weights: Floats, known: Floats | None = None) -> Floats:
        """XᵀWX, for weights that are not negative. `known` may hold some of its blocks, and NaN elsewhere."""

    def forms(self, matrix: Floats) -> Floats:
        """The diagonal of XMXᵀ, for a symmetric M."""


def make_design(terms: Sequence[Sequence[Strand]]) -> Design:
    """Whichever form is faster, from each term's strands. Both give the same numbers."""
    rows, columns = len(terms[0][0].cells), sum(strands[0].cubics.shape[2] for strands in terms)
    strands = [strand for each in terms for strand in each]
    powers = sum(4 * len(strand.cubics) for strand in strands)
    dense = rows * columns * (columns / 2 + _ENTRY_COST)
    if dense < _IMPORT_COST + rows * len(strands) ** 2 / 2 * _PAIR_COST + powers**2 * _ENTRY_COST:
        return DenseDesign(terms)
    from surfrbf.stats.models.gam.sparse_design import SparseDesign

    return SparseDesign(terms)


class DenseDesign:
    def __init__(self, terms: Sequence[Sequence[Strand]]) -> None:
        self.terms, self.rows = terms, len(terms[0][0].cells)
        self.keep = 8 * self.rows * sum(strands[0].cubics.shape[2] for strands in terms) <= _KEPT_BYTES
        self.pieces: dict[int, Floats] = {}

    def times(self, coefficients: Floats) -> Floats:
        return np.concatenate(self._each(lambda piece, _: piece @ coefficients))

    def transposed(self, values: Floats) -> Floats:
        return np.sum(self._each(lambda piece, rows: values[rows] @ piece), axis=0)

    def gram(self, weights: Floats, known: Floats | None = None) -> Floats:
        def of_pieces(start: int, stop: int) -> Floats:
            pieces = (
                self._piece(first) * roots[first : first + _PIECE_ROWS] for first in range(start, stop, _PIECE_ROWS)
            )
            return np.asarray(sum(piece.T @ piece for piece in pieces))

        # Each task returns a whole matrix, so there are at most 16 tasks.
        roots, share = np.sqrt(weights)[:, None], _PIECE_ROWS * (self.rows // (16 * _PIECE_ROWS) + 1)
        return np.asarray(sum(in_pieces(of_pieces, self.rows, share)))

    def forms(self, matrix: Floats) -> Floats:
        return np.concatenate(self._each(lambda piece, _: np.einsum("ij,ij->i", piece @ matrix, piece)))

    def _each(self, work: Callable[[Floats, slice], Result]) -> list[Result]:
        return in_pieces(lambda start, stop: work(self._piece(start), slice(start, stop)), self.rows, _PIECE_ROWS)

    def _piece(self, start: int) -> Floats:
        if start in self.pieces:
            return self.pieces[start]
        rows = slice(start, start + _PIECE_ROWS)
        piece = np.hstack(
            [sum((each.matrix(rows) for each in rest), first.matrix(rows)) for first, *rest in self.terms]
        )
        if self.keep:
            self.pieces[start] = piece
        return piece
