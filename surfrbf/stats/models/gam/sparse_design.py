"""The model matrix of a long table, never formed: each row touches just four powers in each strand.

A product sums powers cell by cell, and then turns that small table into the basis. Its cost does not grow with the
number of knots, and nothing is rounded to a grid.
"""

from collections.abc import Sequence
from itertools import accumulate, combinations_with_replacement

import numpy as np

from surfrbf.compute.jit import kernel, unsigned
from surfrbf.compute.lanes import WIDTH, aligned, load, store
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Indices
from surfrbf.stats.models.gam.terms import Strand

_PIECE_ROWS = 1 << 16
# For each power of u, and then of v, the entries of a flat tile that hold it.
_PICKS = np.vstack([np.repeat(np.eye(4), 4, axis=1), np.tile(np.eye(4), 4)])


class SparseDesign:
    def __init__(self, terms: Sequence[Sequence[Strand]]) -> None:
        ends = list(accumulate(strands[0].cubics.shape[2] for strands in terms))
        self.strands = [strand for strands in terms for strand in strands]
        self.places = [
            slice(end - each.cubics.shape[2], end) for strands, end in zip(terms, ends, strict=True) for each in strands
        ]
        self.maps = [strand.cubics.reshape(4 * len(strand.cubics), strand.cubics.shape[2]) for strand in self.strands]
        self.pairs = list(combinations_with_replacement(range(len(self.strands)), 2))
        self.rows, self.columns = len(self.strands[0].cells), ends[-1]

    def times(self, coefficients: Floats) -> Floats:
        cubics = [strand.cubics @ coefficients[place] for strand, place in zip(self.strands, self.places, strict=True)]

        def of_rows(start: int, stop: int) -> Floats:
            total, part, rows = np.zeros(stop - start), np.empty(stop - start), slice(start, stop)
            for strand, own in zip(self.strands, cubics, strict=True):
                _evaluate(strand.cells[rows], strand.positions[rows], own, part)
                total += _scaled(part, rows, strand)
            return total

        return np.concatenate(in_pieces(of_rows, self.rows, _PIECE_ROWS))

    def transposed(self, values: Floats) -> Floats:
        def of_strand(index: int, _: int) -> Floats:
            strand = self.strands[index]
            sums = np.zeros((len(strand.cubics), 4))
            _add_powers(strand.cells, strand.positions, _scaled(values, slice(None), strand), sums)
            return sums.ravel() @ self.maps[index]

        total = np.zeros(self.columns)
        for place, part in zip(self.places, in_pieces(of_strand, len(self.strands), 1), strict=True):
            total[place] += part
        return total

    def gram(self, weights: Floats, known: Floats | None = None) -> Floats:
        known = np.full((self.columns, self.columns), np.nan) if known is None else known
        pairs = [pair for pair in self.pairs if np.isnan(known[self.places[pair[0]], self.places[pair[1]]]).any()]

        def of_pair(index: int, _: int) -> Floats:
            first, second = pairs[index]
            one, other = self.strands[first], self.strands[second]
            sums = aligned(len(one.cubics), len(other.cubics), 4, 8).view(np.float64)  # Tiles of 4 × 4.
            scaled = _scaled(weights, slice(None), one, other)
            _add_products(one.cells, one.positions, other.cells, other.positions, scaled, _PICKS, sums)
            block = self.maps[first].T @ sums.swapaxes(1, 2).reshape(4 * len(one.cubics), -1) @ self.maps[second]
            return block / 2 if first == second else block

        half = np.zeros((self.columns, self.columns))
        for (first, second), block in zip(pairs, in_pieces(of_pair, len(pairs), 1), strict=True):
            half[self.places[first], self.places[second]] += block
        return np.where(np.isnan(known), half + half.T, known)

    def forms(self, matrix: Floats) -> Floats:
        tiles = [self._tiles(matrix, *pair) for pair in self.pairs]

        def of_rows(start: int, stop: int) -> Floats:
            total, part, rows = np.zeros(stop - start), np.empty(stop - start), slice(start, stop)
            for (first, second), own in zip(self.pairs, tiles, strict=True):
                one, other = self.strands[first], self.strands[second]
                _evaluate_pair(
                    one.cells[rows], one.positions[rows], other.cells[rows], other.positions[rows], own, part
                )
                total += _scaled(part, rows, one, other)
            return total

        return np.concatenate(in_pieces(of_rows, self.rows, _PIECE_ROWS))

    def _tiles(self, matrix: Floats, first: int, second: int) -> Floats:
        """(cells, cells, 4, 4): a block of the matrix in powers, doubled if it also stands for its mirror image."""
        block = self.maps[first] @ matrix[self.places[first], self.places[second]] @ self.maps[second].T
        tiles = block.reshape(len(block) // 4, 4, -1, 4).swapaxes(1, 2)
        return np.ascontiguousarray(tiles) * (1 if first == second else 2)


def _scaled(values: Floats, rows: slice, *strands: Strand) -> Floats:
    for strand in strands:
        if strand.factors is not None:
            values = values * strand.factors[rows]
    return values


@kernel
def _evaluate(cells: Indices, positions: Floats, cubics: Floats, values: Floats) -> None:
    for row in range(len(cells)):
        cell, u = unsigned(cells[row]), positions[row]
        values[row] = cubics[cell, 0] + u * (cubics[cell, 1] + u * (cubics[cell, 2] + u * cubics[cell, 3]))


@kernel
def _add_powers(cells: Indices, positions: Floats, weights: Floats, sums: Floats) -> None:
    for row in range(len(cells)):
        cell, u, term = unsigned(cells[row]), positions[row], weights[row]
        for power in range(4):
            sums[cell, power] += term
            term *= u


@kernel
def _add_products(
    cells: Indices, us: Floats, others: Indices, vs: Floats, weights: Floats, picks: Floats, sums: Floats
) -> None:
    """A tile of 4 × 4 powers is one vector."""
    across = sums.shape[1]
    u0, u1, u2, u3 = load(picks, 0), load(picks, WIDTH), load(picks, 2 * WIDTH), load(picks, 3 * WIDTH)
    v0, v1, v2, v3 = load(picks, 4 * WIDTH), load(picks, 5 * WIDTH), load(picks, 6 * WIDTH), load(picks, 7 * WIDTH)
    for row in range(len(cells)):
        at, u, v = (cells[row] * across + others[row]) * WIDTH, us[row], vs[row]
        tile = (u0 + u * (u1 + u * (u2 + u * u3))) * (v0 + v * (v1 + v * (v2 + v * v3)))
        store(sums, at, load(sums, at) + weights[row] * tile)


@kernel
def _evaluate_pair(cells: Indices, us: Floats, others: Indices, vs: Floats, tiles: Floats, values: Floats) -> None:
    for row in range(len(cells)):
        tile, u, v, total = tiles[unsigned(cells[row]), unsigned(others[row])], us[row], vs[row], 0.0
        for power in range(3, -1, -1):
            total = total * u + (tile[power, 0] + v * (tile[power, 1] + v * (tile[power, 2] + v * tile[power, 3])))
        values[row] = total
