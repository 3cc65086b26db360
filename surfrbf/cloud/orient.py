"""Turns normals so that neighbors agree on the outside.

Clusters merge in Borůvka rounds. Each flip is decided by the sum of the votes on all edges between two clusters, so
that one misleading edge cannot turn a whole region.
"""

import numpy as np

from surfrbf.arrays import Floats, Indices, Singles
from surfrbf.cloud.patches import BREADTH, THICKNESS
from surfrbf.cloud.survey import Survey
from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.threads import spread

RANKS = np.array([1, 2, 3, 4, 6, 9, 12, 15])  # The neighbors that vote: the near ones, and a few to cross gaps.


def edge_votes(cloud: Survey, normals: Singles, noise: Singles) -> Singles:
    """(n, len(RANKS)) from 1, where two normals are surely on the same side of the surface, to -1."""
    votes = np.empty((len(normals), len(RANKS)), np.float32)
    spread(_vote, len(normals), 1 << 14, cloud.tree.points, cloud.neighbors, normals, noise, votes)
    return votes


def flatness(cloud: Survey) -> Singles:
    """From 1 where a neighborhood is a plane to 0 where it is a ball or a line."""
    return 1 - np.minimum(cloud.patches.shapes[THICKNESS] / cloud.patches.shapes[BREADTH], 1) ** 2


def agree(cloud: Survey, votes: Singles) -> tuple[Singles, Indices]:
    """The sign to give each normal, and the connected piece that it is in. Each piece may still be inside out."""
    count = len(votes)
    ends = np.empty((2, votes.size), np.int32)
    ends[0], ends[1] = np.repeat(np.arange(count, dtype=np.int32), len(RANKS)), cloud.neighbors[:, RANKS].ravel()
    weights, edges = votes.ravel().copy(), votes.size
    spare_ends, spare_weights = np.empty(edges, np.int32), np.empty(edges, np.float32)
    rounds = []
    while edges:
        edges = _sum_parallel(ends, weights, edges, np.zeros((2, count + 1), np.int32), spare_ends, spare_weights)
        labels, signs = np.arange(count, dtype=np.int32), np.ones(count, np.float32)
        count, edges = _merge(ends, weights, edges, labels, signs, np.full(count, -1, np.int32))
        rounds.append((labels, signs))
    pieces, signs = rounds.pop()
    for labels, earlier in reversed(rounds):
        pieces, signs = pieces[labels], earlier * signs[labels]
    return signs, pieces


@kernel
def _vote(
    start: int, stop: int, points: Floats, neighbors: Indices, normals: Singles, noise: Singles, votes: Singles
) -> None:
    """Mirror one normal in the plane halfway between the points, and compare it with the other (Xie et al. 2003).

    That holds around a crease and across a thin wall. An edge as short as the noise has no direction, and mirrors less.
    """
    for point in range(start, stop):
        for column in range(len(RANKS)):
            other = neighbors[point, RANKS[column]]
            cosine = rise = other_rise = 0.0
            square = 8.0 * noise[point] * noise[other]
            for axis in range(3):
                gap = points[other, axis] - points[point, axis]
                cosine += normals[point, axis] * normals[other, axis]
                rise += normals[point, axis] * gap
                other_rise += normals[other, axis] * gap
                square += gap * gap
            vote = cosine - 2.0 * rise * other_rise / square
            tangent = 1.0 - 0.8 * max(rise * rise, other_rise * other_rise) / square
            votes[point, column] = vote * vote * vote * tangent * tangent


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


@kernel
def _merge(
    ends: Indices, weights: Singles, count: int, labels: Indices, signs: Singles, best: Indices
) -> tuple[int, int]:
    """Join each cluster to the one it has the strongest edge with. Returns the numbers of clusters and edges left."""
    for edge in range(count):
        for end in range(2):
            cluster = ends[end, edge]
            if best[cluster] < 0 or abs(weights[edge]) > abs(weights[best[cluster]]):
                best[cluster] = edge
    for edge in best:
        if edge >= 0:
            first, first_sign = _root(labels, signs, signed(ends[0, edge]))
            second, second_sign = _root(labels, signs, signed(ends[1, edge]))
            if first != second:
                labels[max(first, second)] = min(first, second)
                signs[max(first, second)] = first_sign * second_sign * (1.0 if weights[edge] >= 0 else -1.0)
    clusters = 0
    for cluster in range(len(labels)):  # A parent comes before its children, so it already has its new label.
        parent = labels[cluster]
        signs[cluster] *= signs[parent]
        labels[cluster] = clusters if parent == cluster else labels[parent]
        clusters += parent == cluster
    kept = 0
    for edge in range(count):
        low, high = ends[0, edge], ends[1, edge]
        ends[0, kept], ends[1, kept], weights[kept] = (
            labels[low],
            labels[high],
            weights[edge] * signs[low] * signs[high],
        )
        kept += labels[low] != labels[high]
    return clusters, kept
