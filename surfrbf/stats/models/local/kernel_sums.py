"""Sums over all sites, weighted by a Gaussian of their distance, which never underflow."""

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints
from surfrbf.errors import InputError
from surfrbf.stats.models.local.grouping import compact_groups, merge_cells

MANY_SITES = 20_000  # From here on, noise in the data dwarfs what approximate sums lose.
MOST_PAIRS = 2 * 10**12  # Of queries and sites: up to a quarter of an hour of one core.
_CELL = 1 / 8  # Bandwidths. Merging the sites in such a cell narrows the kernel by under a thousandth.
_MERGED_COLUMNS = 4  # With more, hardly any sites share a cell.
_QUERIES, _POINTS = 256, 1024  # A tile stays in cache.
_EXACT, _CLOSE = 1e-12, 1e-6  # The share of a total that the skipped tiles may hold: with few sites, and with many.
_SINGLE_RADIUS = 24.0  # Bandwidths. In a tile within it, single precision keeps four digits of each weight.
_FAINT = 1e-16  # A smaller total is summed again, relative to the nearest site.
_LEAST_EXPONENT = {np.float32: -70.0, np.float64: -300.0}  # Subnormal numbers are slow.
_FAR = 1e15  # Bandwidths, whose square single precision still holds.
_CELLS = 1 << 21


def kernel_sums(
    queries: Floats, points: Floats, sums: Floats, bandwidth: float, skip: Ints | None = None
) -> tuple[Floats, Floats]:
    """Σⱼ exp(−|q − pⱼ|²/2h²) · sums[j] for each query q, as a (queries,) log factor and (queries, columns) totals.

    The first column of `sums` is at least 1. `skip` names a site for each query to leave out.
    """
    if skip is None and len(points) > MANY_SITES and points.shape[1] <= _MERGED_COLUMNS:
        points, sums = merge_cells(points, sums, _CELL * bandwidth)
    if len(queries) * len(points) > MOST_PAIRS:
        raise InputError(
            f"{len(queries):,} rows are too many for a kernel model this large, which takes "
            f"{MOST_PAIRS // len(points):,} at a time; `surfrbf stats rbf` has no such limit"
        )
    skip = np.full(len(queries), -1) if skip is None else skip
    tiles, blocks = _Tiles(points, sums, bandwidth), compact_groups(queries, _QUERIES)
    logs, totals = np.zeros(len(queries)), np.zeros((len(queries), sums.shape[1]))

    def add_near(block: int, _: int) -> None:
        totals[blocks[block]] = tiles.total(queries[blocks[block]] / bandwidth, skip[blocks[block]])

    def add_all(start: int, stop: int) -> None:
        rows = faint[start:stop]
        left = _left(queries[rows] / bandwidth)
        exponents = _without(left[:, :-1] @ right[:-1], skip[rows])
        top = exponents.max(axis=1, keepdims=True, initial=-np.finfo(np.float64).max)
        exponents -= top
        logs[rows], totals[rows] = top[:, 0] + left[:, -1], _weights(exponents) @ sums

    in_pieces(add_near, len(blocks), 1)
    if len(faint := np.flatnonzero(totals[:, 0] < _FAINT)):
        right = _right(points / bandwidth)
        in_pieces(add_all, len(faint), max(_CELLS // len(points), 1))
    return logs, totals


class _Tiles:
    """Compact groups of sites, each in coordinates around its own center. Lengths are in bandwidths."""

    def __init__(self, points: Floats, sums: Floats, bandwidth: float) -> None:
        groups, many = compact_groups(points, _POINTS), len(points) > MANY_SITES
        self.tolerance = _CLOSE if many else _EXACT
        # Responses are brought near 1, where single precision holds their differences.
        self.offsets = np.append(0, (sums[:, 1:] / sums[:, :1]).min(axis=0))
        sums = sums - sums[:, :1] * self.offsets
        self.units = np.ldexp(1.0, np.frexp(sums.max(axis=0))[1])
        self.tile_of, self.place_of = np.full((2, len(points) + 1), -1)  # The last stands for no site.
        self.lows, self.highs = np.empty((2, len(groups), points.shape[1]))
        self.counts, self.parts = np.array([sums[rows, 0].sum() for rows in groups]) / self.units[0], []
        for tile, rows in enumerate(groups):
            own = points[rows] / bandwidth
            self.tile_of[rows], self.place_of[rows] = tile, np.arange(len(rows))
            self.lows[tile], self.highs[tile], center = own.min(axis=0), own.max(axis=0), own.mean(axis=0)
            right = _right(own - center)
            kind = np.float32 if many and right[-2].min() > -(_SINGLE_RADIUS**2) / 2 else np.float64
            self.parts.append((center, right.astype(kind), (sums[rows] / self.units).astype(kind)))

    def total(self, queries: Floats, skip: Ints) -> Floats:
        """Adds the tiles, the weightiest first, until all the rest could not matter to any query."""
        gaps = np.maximum(np.maximum(self.lows - queries.max(axis=0), queries.min(axis=0) - self.highs), 0)
        bounds = self.counts * np.exp(np.vecdot(gaps, gaps) / -2)
        order = np.argsort(-bounds, kind="stable")
        total, own_tiles = np.zeros((len(queries), len(self.units))), self.tile_of[skip]
        with_skips = set(own_tiles.tolist())
        for tile, rest in zip(order, np.cumsum(bounds[order[::-1]])[::-1], strict=True):
            if rest < self.tolerance * max(total[:, 0].min(), _FAINT / self.units[0]):
                break
            center, right, sums = self.parts[tile]
            exponents = _left(np.clip(queries - center, -_FAR, _FAR)).astype(right.dtype) @ right
            if tile in with_skips:
                _without(exponents, np.where(own_tiles == tile, self.place_of[skip], -1))
            total += _weights(exponents) @ sums
        total *= self.units
        return total + total[:, :1] * self.offsets


def _left(queries: Floats) -> Floats:
    """Its product with `_right(points)` is −|q − p|²/2."""
    left = np.ones((len(queries), queries.shape[1] + 2))
    left[:, :-2], left[:, -1] = queries, np.vecdot(queries, queries) / -2
    return left


def _right(points: Floats) -> Floats:
    return np.vstack([points.T, np.vecdot(points, points) / -2, np.ones(len(points))])


def _without(exponents: Floats, columns: Ints) -> Floats:
    rows = np.flatnonzero(columns >= 0)
    exponents[rows, columns[rows]] = -np.inf
    return exponents


def _weights(exponents: Floats) -> Floats:
    return np.exp(exponents.clip(_LEAST_EXPONENT[exponents.dtype.type], 0, out=exponents), out=exponents)
