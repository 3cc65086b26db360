"""Cost-complexity pruning, for many complexities at once. A complexity is the squared error that a leaf must save."""

import numpy as np

from surfrbf.core.arrays import Flags, Floats, Ints, Singles
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.tree.growing import Grown


def surviving(tree: Grown, complexities: Floats) -> Flags:
    """(nodes, complexities): whether the best subtree below each node splits it."""
    profits = np.zeros((len(tree.means), len(complexities)))
    for parents, left, right in reversed(tree.forks):
        profits[parents] = np.maximum(tree.gains[parents, None] - complexities + profits[left] + profits[right], 0)
    return profits > 0


def held_out_errors(tree: Grown, data: Dataset, ranks: Singles, rows: Ints, complexities: Floats) -> Floats:
    """(2, complexities): the squared error on these rows, and how many get the right class."""
    leaves, response = tree.nodes.apply(tree.coding.apply(ranks, rows)), data.response[rows]
    predictions, classify = tree.predictions, bool(data.schema.classes)
    sums, counts = np.zeros_like(predictions), np.bincount(leaves, minlength=len(predictions))
    outputs = (response if classify else np.zeros(len(rows))).astype(np.int64)
    np.add.at(sums, (leaves, outputs), 1 if classify else response)
    for parents, left, right in reversed(tree.forks):
        sums[parents], counts[parents] = sums[left] + sums[right], counts[left] + counts[right]
    squares = np.sum(predictions * (counts[:, None] * predictions - 2 * sums), axis=1)
    hits = sums[np.arange(len(sums)), predictions.argmax(axis=1)]
    splits = surviving(tree, complexities)
    own = len(rows) if classify else response @ response
    return np.array([own + _over_leaves(tree, splits, squares), _over_leaves(tree, splits, hits)])


def _over_leaves(tree: Grown, splits: Flags, amounts: Floats) -> Floats:
    """(complexities,): the sum of the nodes' amounts over the leaves of each pruned tree."""
    totals = np.repeat(amounts[:, None], splits.shape[1], axis=1)
    for parents, left, right in reversed(tree.forks):
        totals[parents] = np.where(splits[parents], totals[left] + totals[right], totals[parents])
    return totals[0]
