"""Grows a full tree with scikit-learn, on ranks: its single precision would merge large numbers that are close."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from surfrbf.core.arrays import Floats, Ints, Singles
from surfrbf.stats.data.schema import Dataset

# Pseudo-rows that shrink a node's class shares toward its parent's and the root's, so that none is 0.
_PRIOR_ROWS = 1.0
_MOST_SINGLED_LEVELS = 12  # Each level of such a factor is also offered alone, as another column to search.


@dataclass(frozen=True)
class Coding:
    """The columns that the splitter sees. A number has one. A factor has orders of its levels."""

    features: list[int]
    orders: list[Floats | None]  # Each level's place.

    def apply(self, ranks: Singles, rows: Ints) -> Singles:
        coded = np.empty((len(rows), len(self.features)), np.float32, order="F")
        for column, feature, order in zip(coded.T, self.features, self.orders, strict=True):
            own = ranks[:, feature].take(rows)
            column[:] = own if order is None else order[own.astype(np.int64)]
        return coded


@dataclass(frozen=True)
class Grown:
    """Nodes are numbered from the root, parents before their children."""

    nodes: Any  # scikit-learn's Tree.
    coding: Coding
    means: Floats  # (nodes, outputs): of the response, or of each class's indicator.

    @cached_property
    def forks(self) -> list[tuple[Ints, Ints, Ints]]:
        """For each depth: the nodes that split, their left children and their right."""
        left, right, level, forks = self.nodes.children_left, self.nodes.children_right, np.zeros(1, np.int64), []
        while len(level := level[left[level] >= 0]):
            forks.append((level, left[level], right[level]))
            level = np.concatenate(forks[-1][1:])
        return forks

    @cached_property
    def predictions(self) -> Floats:
        predictions, rows = self.means.copy(), self.nodes.n_node_samples[:, None]
        for parents, *sides in self.forks if predictions.shape[1] > 1 else ():
            for side in sides:
                pull = _PRIOR_ROWS / (rows[side] + _PRIOR_ROWS)
                predictions[side] += pull * ((predictions[parents] + predictions[0]) / 2 - predictions[side])
        return predictions

    @cached_property
    def gains(self) -> Floats:
        """(nodes,): how much each split lowers the squared error for each row of the tree. For classes it is Gini's."""
        gains, rows = np.zeros(len(self.means)), self.nodes.n_node_samples
        for parents, left, right in self.forks:
            apart = np.sum((self.means[left] - self.means[right]) ** 2, axis=1)
            gains[parents] = apart * rows[left] * rows[right] / rows[parents] / rows[0]
        return gains


def rank_columns(values: Floats) -> Singles:
    ranks = np.empty(values.shape, np.float32, order="F")
    for rank, column in zip(ranks.T, values.T, strict=True):
        rank[:] = np.unique(column, return_inverse=True)[1]
    return ranks


def grow(data: Dataset, ranks: Singles, rows: Ints, min_leaf: int, max_depth: int) -> Grown:
    """On these rows. A regression's response should be standardized, as the splitter's tolerances are absolute."""
    response, classes = data.response[rows], len(data.schema.classes or ())
    coding, kind = _coding(data, rows), DecisionTreeClassifier if classes else DecisionTreeRegressor
    tree = kind(min_samples_leaf=min_leaf, max_depth=max_depth, random_state=0)
    tree.fit(coding.apply(ranks, rows), response, check_input=False)
    means = np.zeros((tree.tree_.node_count, classes or 1))
    means[:, tree.classes_.astype(np.int64) if classes else [0]] = tree.tree_.value[:, 0]
    return Grown(tree.tree_, coding, means)


def _coding(data: Dataset, rows: Ints) -> Coding:
    features: list[int] = []
    orders: list[Floats | None] = []
    for index, feature in enumerate(data.schema.features):
        count = len(feature.levels or ())
        own = [_level_order(data, rows, index, count) if count else None]
        own += list(np.eye(count)) if 2 < count <= _MOST_SINGLED_LEVELS else []
        features, orders = features + [index] * len(own), orders + own
    return Coding(features, orders)


def _level_order(data: Dataset, rows: Ints, feature: int, count: int) -> Floats:
    """By the mean response, which holds the root's best split; for many classes, by their first principal component."""
    levels, response = data.values[rows, feature].astype(np.int64), data.response[rows]
    sizes = np.bincount(levels, minlength=count)[:, None]
    if classes := len(data.schema.classes or ()):
        sums = np.bincount(levels * classes + response.astype(np.int64), minlength=count * classes).reshape(count, -1)
    else:
        sums = np.bincount(levels, response, count)[:, None]
    leans = (sums - sizes * sums.sum(axis=0) / len(rows)) / np.maximum(sizes, 1)
    axis = np.linalg.svd(leans * np.sqrt(sizes), full_matrices=False).Vh[0]
    return np.argsort(np.argsort(leans @ axis, kind="stable")).astype(np.float64)
