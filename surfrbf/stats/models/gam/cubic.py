"""Natural cubic splines, with their values at the knots as coefficients: mgcv's `cr` basis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Floats, Indices

_BUCKETS = 4096  # Far more than there are knots, so that few contain a knot.
_CACHED_ROWS = 1 << 16


def cached_pieces(rows: int) -> list[slice]:
    """Ranges short enough for NumPy's temporary arrays to stay in the processor's cache."""
    return [slice(start, start + _CACHED_ROWS) for start in range(0, rows, _CACHED_ROWS)]


def distinct_values(x: Floats) -> Floats:
    """In order. It is np.unique, in a third of the time."""
    ordered = np.sort(x)
    return ordered[np.append(True, ordered[1:] > ordered[:-1])]


def quantile_knots(x: Floats, count: int) -> Floats:
    """`count` knots, or one for each distinct value if there are fewer, spread evenly through the distinct values."""
    return spread_knots(distinct_values(x), count)


def spread_knots(distinct: Floats, count: int) -> Floats:
    """As `quantile_knots`, from the distinct values in order."""
    places = np.linspace(0, len(distinct) - 1, min(count, len(distinct)))
    below, above = distinct[np.floor(places).astype(np.int64)], distinct[np.ceil(places).astype(np.int64)]
    return below + places % 1 * (above - below)


@dataclass(frozen=True)
class CubicSpline:
    """k knots cut the line into k + 1 cells. In the outer two the spline is straight."""

    knots: Floats  # (k,), increasing, with k >= 2.

    def locate(self, x: Floats) -> tuple[Indices, Floats]:
        """Each x's cell, and its position u there: 0 to 1 between knots, and from the end knot outside them."""
        gaps = np.diff(self.knots)
        starts, widths = np.append(self.knots[0], self.knots), np.concatenate([gaps[:1], gaps, gaps[-1:]])
        cells, positions = np.empty(len(x), np.int32), np.empty(len(x))
        for rows in cached_pieces(len(x)):
            cells[rows] = own = _count_below(self.knots, x[rows])
            np.divide(x[rows] - starts.take(own), widths.take(own), out=positions[rows])
        return cells, positions

    def basis(self, x: Floats) -> Floats:
        """(n, k): column j is the spline that is 1 at knot j, and 0 at the others."""
        return evaluate_cubics(self.cubics, *self.locate(x))

    @cached_property
    def cubics(self) -> Floats:
        """(k + 1, 4, k): in each cell, the coefficients of 1, u, u² and u³ in each basis function."""
        count, squares = len(self.knots), np.diff(self._unit_knots)[:, None] ** 2
        values, bends = np.eye(count), np.zeros((count, count))
        bends[1:-1] = np.linalg.solve(*self._continuity)
        left, right = bends[:-1] * squares, bends[1:] * squares
        cubics = np.zeros((count + 1, 4, count))
        cubics[1:-1] = np.stack(
            [values[:-1], np.diff(values, axis=0) - left / 3 - right / 6, left / 2, (right - left) / 6], 1
        )
        cubics[0, :2] = cubics[1, :2]
        cubics[-1, :2] = values[-1], np.arange(4) @ cubics[-2]
        return cubics

    @cached_property
    def roughness_root(self) -> Floats:
        """(k - 2, k): |root @ values|² is the integral of f''², with x scaled so that the knots span 1."""
        band, differences = self._continuity
        return np.linalg.solve(np.linalg.cholesky(band), differences)

    @property
    def _unit_knots(self) -> Floats:
        return (self.knots - self.knots[0]) / np.ptp(self.knots)

    @cached_property
    def _continuity(self) -> tuple[Floats, Floats]:
        """B and D such that B f'' = D f, for second derivatives at the inner knots: the slope is then continuous."""
        gaps = np.diff(self._unit_knots)
        beside = np.diag(gaps[1:-1] / 6, 1)[: len(gaps) - 1, : len(gaps) - 1]
        slopes = np.diff(np.eye(len(self.knots)), axis=0) / gaps[:, None]
        return np.diag((gaps[:-1] + gaps[1:]) / 3) + beside + beside.T, np.diff(slopes, axis=0)


def _count_below(knots: Floats, x: Floats) -> NDArray[np.intp]:
    """The knots at or below each x. A table of even buckets spares most of a long x the binary search."""
    if len(x) < _BUCKETS:
        return np.searchsorted(knots, x, "right")

    def bucket(values: Floats) -> NDArray[np.intp]:
        places = values - knots[0]
        places *= _BUCKETS / np.ptp(knots)
        return np.fmin(np.fmax(places, 0, out=places), _BUCKETS, out=places).astype(np.intp)

    held = np.bincount(bucket(knots), minlength=_BUCKETS + 1)
    counts = np.where(held, -1, np.cumsum(held)).take(bucket(x))
    unsure = np.flatnonzero(counts < 0)
    counts[unsure] = np.searchsorted(knots, x[unsure], "right")
    return counts


def evaluate_cubics(cubics: Floats, cells: Indices, positions: Floats) -> Floats:
    """(n, m) from (cells, 4, m) coefficients, by Horner's rule."""
    total = cubics[:, 3].take(cells, axis=0)
    for power in (2, 1, 0):
        total *= positions[:, None]
        total += cubics[:, power].take(cells, axis=0)
    return total
