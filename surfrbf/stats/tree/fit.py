"""Grows a tree, prunes it as cross-validation advises, and states its splits in the data's own terms."""

from dataclasses import replace

import numpy as np

from surfrbf.arrays import Flags, Floats, Ints
from surfrbf.compute.threads import in_pieces
from surfrbf.stats.folds import make_folds
from surfrbf.stats.schema import Dataset
from surfrbf.stats.tree.growing import Grown, grow, rank_columns
from surfrbf.stats.tree.model import Model, Node
from surfrbf.stats.tree.pruning import held_out_errors, surviving

_FOLDS = 10
_CELLS = 2 * 10**7  # Rows × predictors, summed over the folds tried by default: some twenty seconds of one core.
_ROWS = 10**6  # The same for rows alone. Beyond either, fewer folds still hold out plenty.
_REGRESSION_LEAF = 5  # Rows. A class can be told from one.
_MOST_LEAVES = 50_000  # The default least leaf grows to keep a full tree under this.
_COMPLEXITIES = 64  # From the root's error down to a tenth of one row's share of it.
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
    data, ranks = replace(data, response=(data.response - center) / scale), rank_columns(data.values)
    complexities, grown = total * (shares + _ROUNDING), []

    def work(index: int, _: int) -> Floats:
        if not index:
            grown.append(grow(data, ranks, np.arange(rows), min_leaf, max_depth))
            return np.zeros((2, len(shares)))
        training, held_out = tried[index - 1]
        return held_out_errors(grow(data, ranks, training, min_leaf, max_depth), data, ranks, held_out, complexities)

    squares, hits = np.sum(in_pieces(work, len(tried) + 1, 1), axis=0) / sum(len(fold[1]) for fold in tried)
    best = _middle_of_best(squares)
    nodes = _nodes(grown[0], surviving(grown[0], complexities[[best]])[:, 0], data, total)
    nodes = [replace(node, prediction=center + scale * node.prediction) for node in nodes]
    error, accuracy = max(squares[best], 0) * scale**2, hits[best] if classify else None
    return Model(tuple(nodes), shares[best], min_leaf, len(splits), len(tried), error, accuracy)


def _middle_of_best(errors: Floats) -> int:
    """Of the first run of complexities with the least error. At its ends the folds' trees are about to change."""
    best = errors <= errors.min() + _ROUNDING
    first = int(best.argmax())
    return first and first + int(np.append(best[first:], False).argmin() - 1) // 2


def _nodes(tree: Grown, splits: Flags, data: Dataset, total: float) -> list[Node]:
    """The pruned tree in breadth-first order, so that a node's children are neighbors."""
    queue: list[tuple[int, Ints]] = [(0, np.arange(len(data.response)))]
    nodes, left, right = [], tree.nodes.children_left, tree.nodes.children_right
    columns, thresholds, sizes = tree.nodes.feature, tree.nodes.threshold, tree.nodes.n_node_samples
    for index, rows in queue:
        node = Node(len(rows), tree.predictions[index])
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
