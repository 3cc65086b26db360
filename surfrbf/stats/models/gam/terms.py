"""A model's terms, and their columns in the model matrix.

Every term is a sum of strands, and a strand is a piecewise cubic: a smooth, a line or a factor is one strand, and a
tensor product is four. The matrix algebra then needs to know of nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surfrbf.core.arrays import Floats, Indices
from surfrbf.stats.data.table import Table
from surfrbf.stats.models.gam.cubic import CubicSpline, cached_pieces, evaluate_cubics
from surfrbf.stats.models.gam.expression import Expression


@dataclass(frozen=True)
class Strand:
    """Row i of its columns is factors[i] · Σₚ positions[i]ᵖ · cubics[cells[i], p]."""

    cubics: Floats  # (cells, 4, columns)
    cells: Indices
    positions: Floats
    factors: Floats | None = None

    def times(self, factors: Floats | None) -> "Strand":
        if factors is None:
            return self
        return replace(self, factors=factors if self.factors is None else factors * self.factors)

    def matrix(self, rows: slice = slice(None)) -> Floats:
        columns = evaluate_cubics(self.cubics, self.cells[rows], self.positions[rows])
        return columns if self.factors is None else columns * self.factors[rows, None]

    def column_sums(self) -> Floats:
        sums = np.zeros(self.cubics.shape[:2])
        for rows in cached_pieces(len(self.cells)):
            cells, positions = self.cells[rows].astype(np.intp), self.positions[rows]
            powers = None if self.factors is None else self.factors[rows]
            for power in range(4):
                if power:
                    powers = positions if powers is None else powers * positions
                sums[:, power] += np.bincount(cells, powers, len(sums))
        return np.tensordot(sums, self.cubics)


@dataclass(frozen=True)
class Term:
    label: str
    kind: str  # "intercept", "factor", "linear" or "smooth".
    variables: tuple[Expression, ...]
    knots: tuple[Floats, ...]  # For each variable. A linear term has two: its mean, and one deviation above.
    # (values, columns): from coefficients to the values at the levels, or the knots (the last variable's vary fastest).
    transform: Floats
    by: Expression | None = None
    level: int | None = None  # The smooth is zero unless the factor `by` has this level.

    def __post_init__(self) -> None:
        if self.transform.ndim != 2 or any(len(knots) < 2 or np.diff(knots).min() <= 0 for knots in self.knots):
            raise ValueError(f"{self.label} has no valid knots")

    @property
    def size(self) -> int:
        return self.transform.shape[1]

    def factors(self, table: Table) -> Floats | None:
        """What `by` multiplies each row with."""
        if self.by is None:
            return None
        values = self.by.evaluate(table)
        return values if self.level is None else (values == self.level).astype(np.float64)

    def strands(self, table: Table) -> list[Strand]:
        inputs = [variable.evaluate(table) for variable in self.variables] or [np.zeros(table.rows)]
        return [strand.times(self.factors(table)) for strand in self.strands_at(inputs)]

    def strands_at(self, inputs: Sequence[Floats]) -> list[Strand]:
        """For the variables' values, without `by`."""
        if not self.knots:
            if not 0 <= inputs[0].min() <= inputs[0].max() < len(self.transform):
                raise ValueError(f"{self.label} lacks a level")
            return [Strand(self.cubics[0], inputs[0].astype(np.int32), np.zeros(len(inputs[0])))]
        cells, positions = CubicSpline(self.knots[0]).locate(inputs[0])
        if len(self.knots) == 1:
            return [Strand(self.cubics[0], cells, positions)]
        across, second = CubicSpline(self.knots[1]).locate(inputs[1])
        cells = cells * np.int32(len(self.knots[1]) + 1) + across
        return [Strand(cubics, cells, positions, second**power) for power, cubics in enumerate(self.cubics)]

    def matrix_at(self, inputs: Sequence[Floats]) -> Floats:
        return np.sum([strand.matrix() for strand in self.strands_at(inputs)], axis=0)

    @cached_property
    def cubics(self) -> list[Floats]:
        """For each strand."""
        if not self.knots:
            return [self.transform[:, None] * np.eye(4, 1)]
        first, *others = (CubicSpline(knots).cubics for knots in self.knots)
        if not others:
            return [first @ self.transform]
        grid = self.transform.reshape(*map(len, self.knots), self.size)
        both = np.einsum("api,bqj,ijm->qabpm", first, others[0], grid, optimize=True)
        return list(both.reshape(4, -1, 4, self.size))


def column_ranges(terms: Sequence[Term]) -> list[slice]:
    ends = np.cumsum([term.size for term in terms]).tolist()
    return [slice(end - term.size, end) for term, end in zip(terms, ends, strict=True)]
