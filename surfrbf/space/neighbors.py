"""Exact nearest neighbors, for sixteen queries at a time."""

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, load, maximum, minimum, splat, store, where
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.packets import Packet, dot, offsets, pack
from surfrbf.space.stretches import in_stretches
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf
from surfrbf.space.vectors import Triple, triple

# A candidate's index rides in a float32 lane, as the bits of a normal number so that no processor mode flushes it.
INDEX_BIAS = 1 << 23


def nearest(tree: PointTree, queries: Floats, count: int) -> tuple[Indices, Singles]:
    """The `count` points nearest to each query, nearest first (q, count), and the distance of the last (q,).

    The tree must hold that many. Queries are fastest when consecutive ones lie close together.
    """
    indices, distances = np.empty((len(queries), count), np.int32), np.empty(len(queries), np.float32)

    def search(start: int, stop: int) -> None:
        best = aligned(2, count, WIDTH)
        scratch = aligned(3, WIDTH), np.empty(256, np.int32), best[0], best[1], best[1].view(np.int32)
        _search(start, stop, tree, queries, indices, distances, *scratch)

    in_stretches(search, queries, 1 << 13)
    return indices, distances


@inline
def box_distances(boxes: Floats, node: int, packet: Packet, origin: Triple) -> Lanes:
    """Squared distances from a node's box."""
    squares = splat(0.0)
    for axis in range(3):
        low, high = boxes[node, axis] - origin[axis], boxes[node, 3 + axis] - origin[axis]
        gap = maximum(maximum(low - packet[axis], packet[axis] - high), 0.0)
        squares += gap * gap
    return squares


@inline
def remoteness(tree: PointTree, node: int, spot: Triple) -> float:
    squares = 0.0
    for axis in range(3):
        squares += max(max(tree.boxes[node, axis] - spot[axis], spot[axis] - tree.boxes[node, 3 + axis]), 0.0) ** 2
    return squares


@inline
def index_lanes(point: int) -> Lanes:
    return splat(np.int32(point + INDEX_BIAS).view(np.float32))


@inline
def _insert(squares: Singles, labels: Singles, square: Lanes, label: Lanes) -> Lanes:
    """Sort a candidate into each lane's list, and return the lists' new last distances."""
    kept = floor = square
    incoming = label
    for at in range(0, squares.size, WIDTH):
        old_square, old_label = load(squares, at), load(labels, at)
        closer = square < old_square
        kept = minimum(old_square, floor)
        store(squares, at, kept)
        store(labels, at, where(closer, incoming, old_label))
        floor, incoming = maximum(old_square, square), where(closer, old_label, label)
    return kept


@step
def _descend(
    tree: PointTree, packet: Packet, origin: Triple, stack: Indices, squares: Singles, labels: Singles
) -> None:
    worst = splat(np.inf)
    for at in range(0, squares.size, WIDTH):
        store(squares, at, worst)
        store(labels, at, index_lanes(signed(0)))  # What a NaN query gets.
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        node = signed(stack[depth])
        if not bits(box_distances(tree.boxes, node, packet, origin) < worst):
            continue
        if is_leaf(tree, node):
            for point in range(tree.links[node, START], tree.links[node, STOP]):
                gap = offsets(packet, tree.points, point, origin)
                square = dot(gap, gap)
                if bits(square < worst):
                    worst = _insert(squares, labels, square, index_lanes(point))
        else:
            second = signed(tree.links[node + 1, SKIP])
            swap = remoteness(tree, second, origin) < remoteness(tree, node + 1, origin)
            stack[depth + swap], stack[depth + 1 - swap] = second, node + 1
            depth += 2


@kernel
def _search(
    start: int, stop: int, tree: PointTree, queries: Floats, indices: Indices, distances: Singles,
    scratch: Singles, stack: Indices, squares: Singles, labels: Singles, label_bits: Indices,
) -> None:  # fmt: skip
    for first in range(start, stop, WIDTH):
        last = min(first + WIDTH, stop)
        origin = triple(queries, (first + last) // 2)
        _descend(tree, pack(scratch, queries, first, last, origin), origin, stack, squares, labels)
        for query in range(first, last):
            for rank in range(indices.shape[1]):
                indices[query, rank] = label_bits[rank, query - first] - INDEX_BIAS
            distances[query] = np.sqrt(squares[-1, query - first])
