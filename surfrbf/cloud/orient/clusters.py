"""Turns normals so that neighbors agree on the outside.

Clusters merge in Borůvka rounds. Each flip is decided by the sum of the votes on all edges between two clusters, so
that one misleading edge cannot turn a whole region.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.orient.votes import RANKS
from surfrbf.compute.jit import inline, kernel, signed, unsigned
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Floats, Indices, Singles

# A head start: nearest neighbors with a vote this strong join at once, but only within a small group of consecutive
# points, which is all that a wrong one can then spoil.
_SURE, _SURE_RANKS, _GROUP = 0.7, 4, 128


class Graph(NamedTuple):
    """Edges (2, e) between so many clusters, and the summed votes (e,) for their having the same sign."""

    nodes: int
    ends: Indices
    votes: Singles

    @classmethod
    def of(cls, nodes: int) -> "Graph":
        return cls(nodes, np.empty((2, 0), np.int32), np.empty(0, np.float32))

    @classmethod
    def joined(cls, nodes: int, graphs: list["Graph"]) -> "Graph":
        return cls(nodes, np.hstack([each.ends for each in graphs]), np.concatenate([each.votes for each in graphs]))

    def grounded(self, evidence: Floats) -> "Graph":
        """With a new first node that stands for the outside, and each cluster's evidence as its edge to that."""
        nodes = np.flatnonzero(evidence).astype(np.int32)
        ground = Graph(0, np.array([0 * nodes, nodes + 1]), evidence[nodes].astype(np.float32))
        return Graph.joined(self.nodes + 1, [self._replace(ends=self.ends + 1), ground])


def cluster(neighbors: Indices, votes: Singles, most: int) -> tuple[Singles, Indices, Graph]:
    """Each normal's sign and cluster, and the votes between the clusters, of which there are `most` if possible."""
    labels, signs = np.arange(len(votes), dtype=np.int32), np.ones(len(votes), np.float32)
    if len(votes) > most:
        spread(_join_sure, len(votes), 128 * _GROUP, neighbors, votes, labels, signs)
    ends, weights, count = (
        np.empty((2, votes.size), np.int32),
        np.empty(votes.size, np.float32),
        _flatten(labels, signs),
    )
    edges = _list_edges(neighbors, votes, labels, signs, ends, weights)
    flips, merged, graph = _merge(count, ends, weights, edges, most)
    return signs * flips[labels], merged[labels], graph


def merge_clusters(graph: Graph) -> tuple[Singles, Indices]:
    """The sign of each cluster, and the connected piece that it is in. A piece's first cluster keeps its side."""
    return _merge(graph.nodes, graph.ends.copy(), graph.votes.copy(), len(graph.votes), 0)[:2]


def _merge(count: int, ends: Indices, weights: Singles, edges: int, most: int) -> tuple[Singles, Indices, Graph]:
    """Uses up `ends` (2, e) and `weights`, of which `edges` count."""
    spare_ends, spare_weights = np.empty(edges, np.int32), np.empty(edges, np.float32)
    rounds = []
    while edges:
        edges = _sum_parallel(ends, weights, edges, np.zeros((2, count + 1), np.int32), spare_ends, spare_weights)
        if count <= most:
            break
        labels, signs = np.arange(count, dtype=np.int32), np.ones(count, np.float32)
        _join_best(ends, weights, edges, labels, signs, np.full(count, -1, np.int32))
        count = _flatten(labels, signs)
        edges = _relabel(ends, weights, edges, labels, signs)
        rounds.append((labels, signs))
    pieces, signs = np.arange(count, dtype=np.int32), np.ones(count, np.float32)
    for labels, earlier in reversed(rounds):
        pieces, signs = pieces[labels], earlier * signs[labels]
    return signs, pieces, Graph(count, ends[:, :edges].copy(), weights[:edges].copy())


@kernel
def _sum_parallel(
    ends: Indices, weights: Singles, count: int, tables: Indices, highs: Indices, sorted_weights: Singles
) -> int:
    """Replace the edges between each two clusters by their sum, in place, and return how many remain."""
    filled, last_seen = tables[0], tables[1]
    for edge in range(count):
        filled[min(ends[0, edge], ends[1, edge]) + 1] += 1
    for low in range(1, len(filled)):
        filled[low] += filled[low - 1]
    for edge in range(count):
        low = min(ends[0, edge], ends[1, edge])
        highs[filled[low]], sorted_weights[filled[low]] = max(ends[0, edge], ends[1, edge]), weights[edge]
        filled[low] += 1
    kept = begin = 0
    for low in range(len(filled) - 1):
        first = kept
        for edge in range(begin, filled[low]):
            high = highs[edge]
            if last_seen[high] > first:
                weights[last_seen[high] - 1] += sorted_weights[edge]
            else:
                ends[0, kept], ends[1, kept], weights[kept] = low, high, sorted_weights[edge]
                kept += 1
                last_seen[high] = kept
        begin = filled[low]
    return kept


@inline
def _root(parents: Indices, signs: Singles, cluster: int) -> tuple[int, float]:
    """A cluster's root and its sign against that root. Halves the path on the way."""
    sign = 1.0
    while parents[cluster] != cluster:
        parent = parents[cluster]
        signs[cluster] *= signs[parent]
        parents[cluster] = parents[parent]
        sign *= signs[cluster]
        cluster = parents[cluster]
    return cluster, sign


@inline
def _join(parents: Indices, signs: Singles, a: int, b: int, vote: float) -> None:
    (first, first_sign), (second, second_sign) = _root(parents, signs, a), _root(parents, signs, b)
    if first != second:
        parents[max(first, second)] = min(first, second)
        signs[max(first, second)] = first_sign * second_sign * (1.0 if vote >= 0 else -1.0)


@kernel
def _join_sure(start: int, stop: int, neighbors: Indices, votes: Singles, parents: Indices, signs: Singles) -> None:
    for point in range(start, stop):
        for column in range(_SURE_RANKS):
            other = signed(neighbors[point, RANKS[column]])
            if other // _GROUP == point // _GROUP and abs(votes[point, column]) > _SURE:
                _join(parents, signs, point, other, votes[point, column])


@kernel
def _join_best(ends: Indices, weights: Singles, count: int, parents: Indices, signs: Singles, best: Indices) -> None:
    """Join each cluster to the one that it has the strongest edge with."""
    for edge in range(count):
        for end in range(2):
            cluster = ends[end, edge]
            if best[cluster] < 0 or abs(weights[edge]) > abs(weights[best[cluster]]):
                best[cluster] = edge
    for edge in best:
        if edge >= 0:
            _join(parents, signs, signed(ends[0, edge]), signed(ends[1, edge]), weights[edge])


@kernel
def _flatten(labels: Indices, signs: Singles) -> int:
    """Turn parents into labels from 0, and signs against the parent into signs against the root. Counts the labels."""
    clusters = 0
    for cluster in range(len(labels)):  # A parent comes before its children, so it already has its label.
        parent = labels[cluster]
        signs[cluster] *= signs[parent]
        labels[cluster] = clusters if parent == cluster else labels[parent]
        clusters += parent == cluster
    return clusters


@kernel
def _list_edges(
    neighbors: Indices, votes: Singles, labels: Indices, signs: Singles, ends: Indices, weights: Singles
) -> int:
    kept = 0
    for point in range(len(votes)):
        for column in range(len(RANKS)):
            other = unsigned(neighbors[point, RANKS[column]])
            ends[0, kept], ends[1, kept] = labels[point], labels[other]
            weights[kept] = votes[point, column] * signs[point] * signs[other]
            kept += labels[point] != labels[other] and votes[point, column] != 0
    return kept


@kernel
def _relabel(ends: Indices, weights: Singles, count: int, labels: Indices, signs: Singles) -> int:
    kept = 0
    for edge in range(count):
        low, high = ends[0, edge], ends[1, edge]
        ends[0, kept], ends[1, kept], weights[kept] = (
            labels[low],
            labels[high],
            weights[edge] * signs[low] * signs[high],
        )
        kept += labels[low] != labels[high]
    return kept
