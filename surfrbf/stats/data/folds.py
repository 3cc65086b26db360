"""Seeded folds and samples for cross-validation, which give every class its share and keep copies together."""

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.data.schema import Dataset

# With fewer distinct rows the predictors are a small grid, whose cells repeat by design.
_FEWEST_ORIGINALS = 30
# Repeated measurements differ in their response. If repeats do under this share as often as by chance, they are copies.
_MOST_DISAGREEMENT = 0.1


def make_folds(data: Dataset, count: int = 5, seed: int = 0) -> list[tuple[Ints, Ints]]:
    """The (training rows, held-out rows) of up to `count` folds, none empty. A rare class can be absent in training."""
    original = originals(data)
    firsts = np.flatnonzero(original == np.arange(len(original)))
    order = np.random.default_rng(seed).permutation(firsts)
    if data.schema.classes:
        order = order[np.argsort(data.response[order], kind="stable")]
    fold = np.empty(len(original), np.int64)
    fold[order] = np.arange(len(order)) % count
    fold = fold[original]
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(min(count, len(order)))]


def originals(data: Dataset) -> Ints:
    """For each row, the first row that it is a copy of, or itself. A copy would vouch for its held-out original."""
    rows = np.arange(len(data.response))
    places = first_alike(data.values)
    place = first_alike(np.column_stack([places, data.response]))
    sizes, mixed = np.unique(places, return_counts=True)[1], len(np.unique(places[place != places]))
    agreement = np.sum((np.unique(data.response, return_counts=True)[1] / len(rows)) ** 2)  # High for rare events.
    copied = len(sizes) >= _FEWEST_ORIGINALS and mixed <= _MOST_DISAGREEMENT * np.sum(1 - agreement ** (sizes - 1))
    return place if copied else rows


def first_alike(matrix: Floats) -> Ints:
    """For each row, the first row equal to it."""
    whole = np.ascontiguousarray(matrix + 0.0).view(f"V{matrix.shape[1] * matrix.itemsize}")  # -0.0 + 0.0 is 0.0.
    _, firsts, inverse = np.unique(whole[:, 0], return_index=True, return_inverse=True)
    return firsts[inverse]


def distinct_rows(matrix: Floats) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's position among those."""
    return np.unique(first_alike(matrix), return_inverse=True)


def totals_by(groups: Ints, matrix: Floats) -> Floats:
    """(groups, columns) sums of the rows."""
    return np.stack([np.bincount(groups, column) for column in matrix.T], axis=1, dtype=np.float64)


def sample_rows(data: Dataset, most: int, seed: int = 0) -> Ints:
    """Up to `most` random rows, in order, with the classes in their proportions."""
    rows = len(data.response)
    if rows <= most:
        return np.arange(rows)
    order = np.random.default_rng(seed).permutation(rows)
    if data.schema.classes:
        order = order[np.argsort(data.response[order], kind="stable")]
    return np.sort(order[(2 * np.arange(most) + 1) * rows // (2 * most)])
