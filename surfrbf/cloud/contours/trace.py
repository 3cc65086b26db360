"""Strings the unordered points of one slice into closed loops, by joining the nearest loose ends first."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.contours.untangle import untangled
from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.compute.jit import kernel
from surfrbf.core.arrays import Floats, Indices, Ints
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import build_tree

_FEWEST_CORNERS = 5  # Fewer may be a knot of noise.
_BRIDGED = 0.25  # The share of a loop's length that may be without points.
_NOISY = {3: 0.22, 5: 0.4}  # So many neighbors this wide for their length are noise, or a circle of under nine points.
_GRAIN = 6.0  # Times the deviation of five neighbors from their line: spans the band that noise scatters them over.
_MERGES = 4  # Rounds of thinning: each about triples the distance between corners.
_RUNS = 100  # Enough to judge a slice's noise.
_CHOICES = 5  # Loose ends to consider for each, itself included.
_GROWTH = 3.0  # Of the longest link allowed, from round to round.
_FARTHEST = 2.0  # Spans the unit cube.


class Loop(NamedTuple):
    """`corners` (c, 3) in order, the `rows` of the points that they stand for, and the `longest` side."""

    corners: Floats
    rows: Ints
    longest: float


def trace(points: Floats, rows: Ints, step: float, gap: float) -> list[Loop]:
    """The loops among the rising `rows` of points in Morton order.

    Points are about `step` apart, and a side over `gap` long bridges a break.
    """
    if len(rows) < _FEWEST_CORNERS:
        return []
    seeds, owners, corners = _merge(points.take(rows, axis=0))
    order, labels = np.empty(len(seeds), np.int64), np.full(len(seeds), -1)
    order = order[: _walk(_link(seeds, corners, step), order, labels)]
    order = _with_tails(corners, order, labels)
    counts = np.bincount(labels[owners] + 1)
    members = np.split(rows[np.argsort(labels[owners], kind="stable")], np.cumsum(counts))[1:-1]
    loops = []
    for chain, member in zip(np.split(order, np.flatnonzero(np.diff(labels[order])) + 1), members, strict=False):
        ring = chain[untangled(corners[chain])]
        sides = np.linalg.norm(corners[ring] - corners[np.roll(ring, 1)], axis=1)
        if sides[sides > max(gap, _GROWTH * step * len(rows) / len(seeds))].sum() <= _BRIDGED * sides.sum():
            loops.append(Loop(corners[ring], member, float(sides.max())))
    return loops


def _with_tails(corners: Floats, order: Ints, labels: Ints) -> Ints:
    """Put each loose corner that is next to a loop after its nearest there, and label it in place.

    A loop closes early across an edge that is thinner than a step, and leaves the rest of the edge loose.
    """
    while 0 < len(order) < len(corners):
        loose, (tree, places) = np.flatnonzero(labels < 0), index_points(corners[order])
        found, gaps = nearest(tree, corners[loose], 1)
        near = gaps < 2 * np.median(np.linalg.norm(np.diff(corners[order], axis=0), axis=1))
        if not near.any():
            break
        places = places[found[near, 0]]
        labels[loose[near]] = labels[order[places]]
        order = np.insert(order, places + 1, loose[near])
    return order


def _merge(points: Floats) -> tuple[Floats, Ints, Floats]:
    """Thin the points until noise no longer hides their order.

    Returns the seeds that remain, the one nearest to each point, and the mean of each one's points.
    """
    seeds, owners, corners = points, np.arange(len(points)), points
    for _ in range(_MERGES):
        neighbors = nearest(build_tree(seeds), seeds, min(NEIGHBORS, len(seeds)))[0]
        runs = corners[neighbors[:: 1 + len(seeds) // _RUNS, :_FEWEST_CORNERS]]
        if all(np.median([1, -aspect] @ _spreads(runs[:, :count])) < 0 for count, aspect in _NOISY.items()):
            break
        covered = np.zeros(len(seeds), np.int64)
        _cover(seeds, neighbors, _GRAIN * float(np.median(_spreads(runs)[0])), covered)
        if np.count_nonzero(covered == 0) < NEIGHBORS:
            break
        seeds = seeds[covered == 0]
        owners = nearest(build_tree(seeds), points, 1)[0][:, 0].astype(np.int64)
        corners = means(points, owners, len(seeds))
    return seeds, owners, corners


def means(points: Floats, groups: Ints, count: int) -> Floats:
    """(count, 3) the mean of each group's points; zero if it has none."""
    sums = np.column_stack([np.bincount(groups, column, count) for column in points.T])
    return sums / np.maximum(np.bincount(groups, minlength=count), 1)[:, None]


def _spreads(runs: Floats) -> Floats:
    """(2, r) the standard deviations of (r, k, 3) runs of points, across and along them."""
    runs = runs - runs.mean(axis=1, keepdims=True)
    return np.sqrt(np.abs(np.linalg.eigvalsh(runs.transpose(0, 2, 1) @ runs)) / runs.shape[1]).T[1:]


def _link(seeds: Floats, corners: Floats, reach: float) -> Ints:
    """(c, 2) each corner's neighbors along its chain, or -1. The seeds are near the corners, and in Morton order."""
    links, ends = np.full((len(seeds), 2), -1), np.arange(len(seeds))
    lengths, counts = np.zeros(len(seeds)), np.ones(len(seeds), np.int64)
    while reach < _FARTHEST and len(loose := np.flatnonzero(links[:, 1] < 0)) > 1:
        reach *= _GROWTH
        others = nearest(build_tree(seeds[loose]), seeds[loose], min(_CHOICES, len(loose)))[0]
        first, second = np.repeat(loose, others.shape[1]), loose[others.ravel()]
        first, second = first[first != second], second[first != second]
        sides = np.linalg.norm(corners.take(first, axis=0) - corners.take(second, axis=0), axis=1)
        order = np.argsort(sides)[: np.count_nonzero(sides < reach)]
        _join(first[order], second[order], sides[order], links, ends, lengths, counts)
    return links


@kernel
def _cover(points: Floats, neighbors: Indices, grain: float, covered: Ints) -> None:
    for point in range(len(points)):
        if covered[point]:
            continue
        for other in neighbors[point]:
            square = 0.0
            for axis in range(3):
                square += (points[other, axis] - points[point, axis]) ** 2
            if other > point and square < grain * grain:
                covered[other] = 1


@kernel
def _join(first: Ints, second: Ints, sides: Floats, links: Ints, ends: Ints, lengths: Floats, counts: Ints) -> None:
    """Add the links that fit. At each end of a chain are kept its other end, its length and its count of corners."""
    for at in range(len(sides)):
        a, b = first[at], second[at]
        if links[a, 1] >= 0 or links[b, 1] >= 0:
            continue
        if ends[a] == b and (counts[a] < _FEWEST_CORNERS or sides[at] > _BRIDGED * (lengths[a] + sides[at])):
            continue
        links[a, 0 if links[a, 0] < 0 else 1] = b
        links[b, 0 if links[b, 0] < 0 else 1] = a
        head, tail = ends[a], ends[b]
        ends[head], ends[tail] = tail, head
        lengths[head] = lengths[tail] = lengths[a] + lengths[b] + sides[at]
        counts[head] = counts[tail] = counts[a] + counts[b]


@kernel
def _walk(links: Ints, order: Ints, labels: Ints) -> int:
    """List the corners of the closed chains in order, number those chains, and return the list's length."""
    seen, filled, label = -2, 0, 0
    for start in range(len(links)):
        here, before, stop = start, links[start, 1], filled
        while here >= 0 and labels[here] == -1:
            labels[here], order[stop] = seen, here
            stop += 1
            here, before = links[here, 1 if links[here, 0] == before else 0], here
        if here == start and stop > filled:
            for at in range(filled, stop):
                labels[order[at]] = label
            filled, label = stop, label + 1
    for corner in range(len(links)):
        labels[corner] = max(labels[corner], -1)
    return filled
