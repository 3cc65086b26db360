"""Seeded folds and samples for cross-validation, which give every class its share and keep copies together."""

import numpy as np

from surfrbf.arrays import Floats, Ints
from surfrbf.stats.schema import Dataset

# With fewer distinct rows the predictors are a small grid, whose cells repeat by design.
_FEWEST_ORIGINALS = 30
# Repeated measurements differ in their response. If under this share of the repeats do, the repeats are copies.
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
    places, place = first_alike(data.values), first_alike(np.column_stack([data.values, data.response]))
    distinct, with_response = np.sum(places == rows), np.sum(place == rows)
    copied = distinct >= _FEWEST_ORIGINALS and with_response - distinct <= _MOST_DISAGREEMENT * (len(rows) - distinct)
    return place if copied else rows


def first_alike(matrix: Floats) -> Ints:
    """For each row, the first row equal to it."""
    whole = np.ascontiguousarray(matrix + 0.0).view(f"V{matrix.shape[1] * matrix.itemsize}")  # -0.0 + 0.0 is 0.0.
    _, firsts, inverse = np.unique(whole[:, 0], return_index=True, return_inverse=True)
    return firsts[inverse]


def sample_rows(data: Dataset, most: int, seed: int = 0) -> Ints:
    """Up to `most` random rows, in order, with the classes in their proportions."""
    rows = len(data.response)
    if rows <= most:
        return np.arange(rows)
    order = np.random.default_rng(seed).permutation(rows)
    if data.schema.classes:
        order = order[np.argsort(data.response[order], kind="stable")]
    return np.sort(order[(2 * np.arange(most) + 1) * rows // (2 * most)])
