"""A fitted tree, which predicts without scikit-learn."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Flags, Floats


@dataclass(frozen=True)
class Node:
    rows: int
    prediction: Floats  # (1,) in regression, or (classes,) probabilities.
    child: int = 0  # The left one's position, which the right one follows. A leaf has 0.
    feature: int = 0
    threshold: float = 0.0  # A number up to this goes left,
    levels: tuple[int, ...] = ()  # as do these levels of a factor.
    gain: float = 0.0  # The share of the root's squared error that the split removes.

    def goes_left(self, x: Floats) -> Flags:
        return np.isin(x, self.levels) if self.levels else x <= self.threshold


@dataclass(frozen=True)
class Model:
    nodes: tuple[Node, ...]  # Breadth first.
    complexity: float
    min_leaf: int
    folds: int
    folds_tried: int
    squared_error: float  # On held-out rows; for classes it is the Brier score.
    accuracy: float | None

    def __post_init__(self) -> None:
        children = [node.child for node in self.nodes if node.child]
        in_order = all(node.child > index for index, node in enumerate(self.nodes) if node.child)
        if not in_order or children != list(range(1, len(self.nodes), 2)) or len(self.nodes) % 2 == 0:
            raise ValueError("the nodes do not form a tree")
        if any(node.prediction.shape != self.nodes[0].prediction.shape or node.feature < 0 for node in self.nodes):
            raise ValueError("a node is incomplete")

    def predict(self, values: Floats) -> Floats:
        """(n, outputs)"""
        if max(node.feature for node in self.nodes) >= values.shape[1]:
            raise ValueError("a node splits on a column that is not there")
        predictions = np.empty((len(values), len(self.nodes[0].prediction)))
        waiting = [(self.nodes[0], np.arange(len(values)))]
        while waiting:
            node, rows = waiting.pop()
            if not node.child:
                predictions[rows] = node.prediction
            elif len(rows):
                left = node.goes_left(values[:, node.feature].take(rows))
                waiting += [(self.nodes[node.child], rows[left]), (self.nodes[node.child + 1], rows[~left])]
        return predictions

    def importances(self, features: int) -> Floats:
        """The share of the root's squared error that each feature's splits remove."""
        shares = np.zeros(features)
        np.add.at(shares, [node.feature for node in self.nodes], [node.gain for node in self.nodes])
        return shares
