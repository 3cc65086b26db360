"""Averages over each query's k nearest rows."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from surfrbf.arrays import Floats, Ints
from surfrbf.compute.threads import in_pieces
from surfrbf.stats.local.sites import LeftOut

_ROOM_FOR_TIES = 8  # Sites fetched beyond the k-th.
_TIED = 1e-9  # Relative difference of two distances.
_CELLS = 1 << 22  # Of the largest array that a thread holds.
_MOST_TREE_DIMENSIONS = 10  # Past this, a tree visits most points, and matrix products are faster.
_PROBES = 8  # Balances the sample that bounds the last neighbor's distance against the points within that bound.
_TILE, _MOST_QUERIES = 512, 256  # Their products stay in cache.


def neighbor_averages(
    queries: Floats, points: Floats, sums: Floats, counts: Sequence[int], by_distance: bool, out: LeftOut | None = None
) -> Floats:
    """(counts, queries, outputs) means of the nearest rows, and those tied with the last. `sums` is as in Sites."""
    wanted = min(max(counts) + _ROOM_FOR_TIES, len(points))
    search, cells = _searcher(points, wanted)

    def average(start: int, stop: int) -> Floats:
        distances, found = search(queries[start:stop])
        near = sums[found]
        if out is not None:
            rows, places = np.nonzero(found == out.at[start:stop, None])
            near[rows, places] = out.rest[start:stop][rows]
        seen, rows = near[:, :, 0].cumsum(axis=1), np.arange(stop - start)
        if by_distance:
            near /= np.maximum(distances, _TIED * distances[:, -1:] + 1e-100)[:, :, None]
        near, means = near.cumsum(axis=1), []
        for count in counts:
            reach = distances[rows, np.minimum((seen < count).sum(axis=1), wanted - 1), None]
            totals = near[rows, (distances <= reach * (1 + _TIED)).sum(axis=1) - 1]
            means.append(totals[:, 1:] / totals[:, :1])
        return np.array(means)

    piece = min(max(_CELLS // max(cells, wanted * sums.shape[1]), 1), _MOST_QUERIES)
    return np.concatenate(in_pieces(average, len(queries), piece), axis=1)


def _searcher(points: Floats, wanted: int) -> tuple[Callable[[Floats], tuple[Floats, Ints]], int]:
    """A function from queries to the sorted distances and rows of their neighbors, and its memory for each query."""
    variances = points.var(axis=0)
    if np.sqrt(variances).sum() ** 2 <= _MOST_TREE_DIMENSIONS * variances.sum():
        tree = KDTree(points, leafsize=32)
        return lambda queries: tree.query(queries, np.arange(1, wanted + 1)), wanted
    right = np.column_stack([-2 * points, np.square(points).sum(axis=1)])
    probes = right[:: max(int(np.sqrt(len(points) / (_PROBES * wanted))), 1)].copy()

    def search(queries: Floats) -> tuple[Floats, Ints]:
        found = _nearest_by_products(np.column_stack([queries, np.ones(len(queries))]), right, probes, wanted)
        return np.sort(np.linalg.norm(points[found] - queries[:, None], axis=2), axis=1), found

    return search, max(len(probes), wanted * points.shape[1])


def _nearest_by_products(left: Floats, right: Floats, probes: Floats, wanted: int) -> Ints:
    """For each row of `left`, the rows of `right` with the least products, in order. `probes` are some of them."""
    bounds = np.partition(left @ probes.T, wanted - 1, axis=1)[:, wanted - 1, None]
    bounds += _TIED * (np.abs(bounds) + np.square(left).sum(axis=1, keepdims=True))
    hits = []
    for first in range(0, len(right), _TILE):
        products = left @ right[first : first + _TILE].T
        rows, columns = np.divmod(np.flatnonzero(products <= bounds), products.shape[1])
        hits.append((rows.astype(np.int16), first + columns, products[rows, columns]))
    rows, columns, products = map(np.concatenate, zip(*hits, strict=True))
    groups = np.split(np.argsort(rows, kind="stable"), np.cumsum(np.bincount(rows))[:-1])
    return columns[np.array([group[np.argsort(products[group])[:wanted]] for group in groups])]
