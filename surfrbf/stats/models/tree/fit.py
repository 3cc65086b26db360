"""Grows a tree, prunes it as cross-validation advises, and states its splits in the data's own terms."""

from dataclasses import replace

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Flags, Floats, Ints
from surfrbf.stats.data.folds import make_folds
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.tree.growing import Grown, grow, rank_columns
from surfrbf.stats.models.tree.model import Model, Node
from surfrbf.stats.models.tree.pruning import held_out_errors, surviving

_FOLDS = 10
_CELLS = 10**7  # Rows × predictors, summed over the folds tried by default: some fifteen seconds of one core.
_ROWS = 500_000  # The same for rows alone. Beyond either, fewer folds still hold out plenty.
_REGRESSION_LEAF = 5  # Rows. For classification, one is enough.
_MOST_LEAVES = 50_000  # The default least leaf grows to keep a full tree under this.
_COMPLEXITIES = 64  # From the root's error down to a tenth of one row's share of it.
_STANDARD_ERRORS = 0.5  # By which a smaller tree may trail the best. It spares chance splits, at almost no cost.
_ROUNDING = 1e-12  # Of the root's error.


def fit_tree(data: Dataset, min_leaf: int | None, max_depth: int, complexity: float | None, folds: int | None) -> Model:
    rows, classify = len(data.response), bool(data.schema.classes)
    center, scale = (0.0, 1.0) if classify else (float(data.response.mean()), float(data.response.std()))
    total = 1 - np.sum((np.bincount(data.response.astype(np.int64)) / rows) ** 2) if classify else 1.0
    least = 1 if classify else int(np.clip(rows // (2 * _REGRESSION_LEAF), 1, _REGRESSION_LEAF))
    min_leaf = min_leaf or max(least, rows // _MOST_LEAVES)
    shares = np.geomspace(1, 0.1 / rows, _COMPLEXITIES) if complexity is None else np.array([complexity])
    splits = make_folds(data, folds or _FOLDS)
    tried = splits if folds else splits[: max(min(_CELLS // data.values.size, _ROWS // rows), 1)]
    scaled, ranks = replace(data, response=(data.response - center) / scale), rank_columns(data.values)
    complexities, whole = total * (shares + _ROUNDING), []

    def work(index: int, _: int) -> Floats:
        """The first job is the tree of all rows, so that it grows beside those of the folds."""
        if not index:
            whole.append(grow(scaled, ranks, np.arange(rows), min_leaf, max_depth))
            return np.zeros((2, len(shares)))
        training, held_out = tried[index - 1]
        tree = grow(scaled, ranks, training, min_leaf, max_depth)
        return held_out_errors(tree, scaled, ranks, held_out, complexities)

    by_fold = np.array(in_pieces(work, len(tried) + 1, 1)[1:]) / sum(len(held_out) for _, held_out in tried)
    best = _choose(by_fold[:, 0])
    squares, hits = by_fold[:, :, best].sum(axis=0)
    nodes = _nodes(whole[0], surviving(whole[0], complexities[[best]])[:, 0], data, total)
    error, accuracy = max(squares, 0) * scale**2, hits if classify else None
    return Model(tuple(nodes), shares[best], min_leaf, len(splits), len(tried), error, accuracy)


def _choose(errors: Floats) -> int:
    """From (folds, complexities), the highest complexity that the folds cannot tell from the best.

    Of a run with equal errors it takes the middle, as at the ends the folds' trees are about to change.
    """
    totals = errors.sum(axis=0)
    behind = errors - errors[:, [totals.argmin()]]
    standard_error = np.sqrt(len(errors)) * behind.std(axis=0)  # Of the sum.
    first = int(np.argmax(behind.sum(axis=0) <= _STANDARD_ERRORS * standard_error + _ROUNDING))
    run = int(np.append(np.abs(totals[first:] - totals[first]) <= _ROUNDING, False).argmin())
    return first + (run - 1) // 2 if first else 0


def _nodes(tree: Grown, splits: Flags, data: Dataset, total: float) -> list[Node]:
    """The pruned tree in breadth-first order, so that a node's children are neighbors."""
    queue: list[tuple[int, Ints]] = [(0, np.arange(len(data.response)))]
    nodes, left, right = [], tree.nodes.children_left, tree.nodes.children_right
    columns, thresholds, sizes = tree.nodes.feature, tree.nodes.threshold, tree.nodes.n_node_samples
    for index, rows in queue:
        node = Node(
            len(rows), tree.predictions[index] if data.schema.classes else data.response[rows].mean(keepdims=True)
        )
        if splits[index]:
            feature, order = tree.coding.features[columns[index]], tree.coding.orders[columns[index]]
            node = replace(node, child=len(queue), feature=feature, gain=tree.gains[index] / total)
            x = data.values[rows, feature]
            if order is None:
                node = replace(node, threshold=_midpoint(x, sizes[left[index]]))
            else:
                node = replace(node, levels=tuple(np.flatnonzero(order <= thresholds[index]).tolist()))
            goes_left = node.goes_left(x)
            queue += [(left[index], rows[goes_left]), (right[index], rows[~goes_left])]
        nodes.append(node)
    return nodes


def _midpoint(x: Floats, on_left: int) -> float:
    """Between the `on_left` lowest values and the others, without the stray last digit of binary arithmetic."""
    below, above = np.partition(x, [on_left - 1, on_left])[on_left - 1 : on_left + 1]
    middle = float(f"{(below + above) / 2:.15g}")
    return middle if below <= middle < above else float(below)
