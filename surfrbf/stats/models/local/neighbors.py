"""Averages over each query's k nearest rows."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.models.local.grouping import compact_groups
from surfrbf.stats.models.local.sites import LeftOut, column_variances

_ROOM_FOR_TIES = 8  # Sites fetched beyond the k-th.
_TIED = 1e-9  # Relative difference of two distances.
_CELLS = 1 << 22  # Of the largest array that a thread holds.
_MOST_TREE_DIMENSIONS = 10  # Past this, a tree visits most points, and matrix products are faster.
_PROBES = 8  # Balances the sample that bounds the last neighbor's distance against the points within that bound.
_TILE, _MOST_QUERIES, _PROBING = 1024, 128, 16  # Their products stay in cache.


def neighbor_averages(
    queries: Floats, points: Floats, sums: Floats, counts: Sequence[int], by_distance: bool, out: LeftOut | None = None
) -> Floats:
    """(counts, queries, outputs) means of the nearest rows, and those tied with the last. `sums` is as in Sites."""
    wanted = min(max(counts) + _ROOM_FOR_TIES, len(points))
    search = _searcher(points, wanted)

    def average(block: int, _: int) -> None:
        own = blocks[block]
        distances, found = search(queries[own])
        near = sums[found]
        if out is not None:
            rows, places = np.nonzero(found == out.at[own, None])
            near[rows, places] = out.rest[own[rows]]
        seen, rows = near[:, :, 0].cumsum(axis=1), np.arange(len(own))
        if by_distance:
            near /= np.maximum(distances, _TIED * distances[:, -1:] + 1e-100)[:, :, None]
        near = near.cumsum(axis=1)
        for index, count in enumerate(counts):
            reach = distances[rows, np.minimum((seen < count).sum(axis=1), wanted - 1), None]
            totals = near[rows, (distances <= reach * (1 + _TIED)).sum(axis=1) - 1]
            means[index, own] = totals[:, 1:] / totals[:, :1]

    # Queries that lie together visit the same points, which then stay in cache.
    blocks = compact_groups(queries, min(max(_CELLS // (wanted * sums.shape[1]), 1), _MOST_QUERIES))
    means = np.empty((len(counts), len(queries), sums.shape[1] - 1))
    in_pieces(average, len(blocks), 1)
    return means


def _searcher(points: Floats, wanted: int) -> Callable[[Floats], tuple[Floats, Ints]]:
    """A function from queries to the sorted distances and rows of their neighbors."""
    variances = column_variances(points)
    if np.sqrt(variances).sum() ** 2 <= _MOST_TREE_DIMENSIONS * variances.sum():
        tree = KDTree(points, leafsize=32)
        return lambda queries: tree.query(queries, np.arange(1, wanted + 1))
    right = np.column_stack([points, np.vecdot(points, points)])
    probes = right[:: max(int(np.sqrt(len(points) / (_PROBES * wanted))), 1)].copy()

    def search(queries: Floats) -> tuple[Floats, Ints]:
        left = np.column_stack([-2 * queries, np.ones(len(queries))])
        products, found = _nearest_by_products(left, right, probes, wanted)
        return np.sqrt(np.maximum(products + np.vecdot(queries, queries)[:, None], 0)), found

    return search


def _nearest_by_products(left: Floats, right: Floats, probes: Floats, wanted: int) -> tuple[Floats, Ints]:
    """Each left row's least products, in order, and the right rows that give them. `probes` are some of those."""
    bounds = np.empty((len(left), 1))
    for first in range(0, len(left), _PROBING):
        products = left[first : first + _PROBING] @ probes.T
        products.partition(wanted - 1, axis=1)
        bounds[first : first + _PROBING, 0] = products[:, wanted - 1]
    bounds += _TIED * (np.abs(bounds) + np.square(left).sum(axis=1, keepdims=True))
    hits = []
    for first in range(0, len(right), _TILE):
        products = left @ right[first : first + _TILE].T
        rows, columns = np.divmod(np.flatnonzero(products <= bounds), products.shape[1])
        hits.append((rows.astype(np.int16), first + columns, products[rows, columns]))
    rows, columns, products = map(np.concatenate, zip(*hits, strict=True))
    groups = np.split(np.argsort(rows, kind="stable"), np.cumsum(np.bincount(rows))[:-1])
    least = np.array([group[np.argsort(products[group])[:wanted]] for group in groups])
    return products[least], columns[least]
