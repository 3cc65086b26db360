"""A tree of bounding boxes over points in Morton order, and box queries on it."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step, unsigned
from surfrbf.compute.threads import in_pieces, spread, take_rows
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.space.vectors import Triple, triple

BITS = 21  # Per axis: three of them fill a 64-bit code.
_SUBTREE = 1 << 15  # Nodes for one thread to bound: about a millisecond.
LEAF_POINTS = 12  # Smaller leaves cost more in traversal than they save in tests.


class PointTree(NamedTuple):
    """Nodes are stored depth first: a node's first child follows it, and `links[node, SKIP]` follows its subtree.

    points : (n, 3) positions, in Morton order.
    links : (nodes, 3) the range of points, START to STOP, and SKIP.
    boxes : (nodes, 6) the lowest corner and the highest.
    """

    points: Floats
    links: Indices
    boxes: Floats


START, STOP, SKIP = range(3)


def morton_codes(points: Floats) -> Ints:
    """Positions along a Z curve through the unit cube; points outside it count as on its faces."""
    codes = np.empty(len(points), np.int64)
    spread(_encode, len(points), 1 << 16, points, codes)
    return codes


def build_tree(points: Floats, in_morton_order: bool = True) -> PointTree:
    """Index one or more points of the unit cube. In any other order, it is only as fast as they are coherent."""
    codes = morton_codes(points) if in_morton_order else np.zeros(len(points), np.int64)
    links = np.empty((2 * len(points), 3), np.int32)
    links = links[: _split(codes, links, np.empty((128, 2), np.int32))].copy()
    return moved_tree(PointTree(points, links, np.empty((0, 6))), points)


def subtree(tree: PointTree, rows: Ints | Indices) -> PointTree:
    """The tree of some of its points, whose rows rise."""
    return tree if len(rows) == len(tree.points) else build_tree(take_rows(tree.points, rows))


def moved_tree(tree: PointTree, points: Floats) -> PointTree:
    """The same grouping of points that have moved a little."""
    tree = PointTree(points, tree.links, np.empty((len(tree.links), 6)))
    upper, subtrees, node = list[int](), list[int](), 0
    while node < len(tree.links):
        is_large = tree.links[node, SKIP] - node > _SUBTREE
        (upper if is_large else subtrees).append(node)
        node = node + 1 if is_large else int(tree.links[node, SKIP])
    in_pieces(lambda at, _: bound_nodes(subtrees[at], int(tree.links[subtrees[at], SKIP]), tree), len(subtrees), 1)
    for node in reversed(upper):
        bound_nodes(node, node + 1, tree)
    return tree


def points_in(tree: PointTree, middle: Floats, half: float, room: int) -> Indices:
    """The rows of the points in a cube; if there are more than `room`, an even selection of them."""
    found = np.empty(room + 1, np.int32)
    return found[: _list_points(tree, middle.reshape(1, 3).copy(), float(half), found)].copy()


def box_sums(tree: PointTree, running: Floats, middles: Floats, halves: Floats) -> Floats:
    """Sum quantities over the points in cubes. `running` (n + 1, c) is from `running_sums`; the result is (m, c)."""
    sums = np.zeros((len(middles), running.shape[1]))
    spread(_box_sums, len(middles), 1024, tree, running, middles, halves, sums)
    return sums


def running_sums(*columns: Floats | Singles) -> Floats:
    """Row i holds each column's sum over the points before i."""
    running = np.zeros((len(columns[0]) + 1, len(columns)))
    for at, column in enumerate(columns):
        np.cumsum(column, out=running[1:, at])
    return running


@inline
def is_leaf(tree: PointTree, node: int) -> bool:
    return tree.links[node, SKIP] == node + 1


@inline
def next_run(tree: PointTree, node: int, middle: Triple, half: float) -> tuple[int, bool]:
    """From `node` on, the next node inside a cube or leaf that it cuts (-1 at the end), and whether it is inside."""
    while node < len(tree.links):
        nearest = farthest = -np.inf
        for axis in range(3):
            below, above = middle[axis] - tree.boxes[node, axis], tree.boxes[node, 3 + axis] - middle[axis]
            nearest, farthest = max(nearest, -min(below, above)), max(farthest, max(below, above))
        if nearest > half:
            node = tree.links[node, SKIP]
        elif farthest <= half or is_leaf(tree, node):
            return node, farthest <= half
        else:
            node += 1
    return -1, False


@inline
def in_cube(points: Floats, at: int, middle: Triple, half: float) -> bool:
    x, y, z = points[at, 0] - middle[0], points[at, 1] - middle[1], points[at, 2] - middle[2]
    return max(abs(x), max(abs(y), abs(z))) <= half


@step
def gather(tree: PointTree, middle: Triple, half: float, found: Indices, room: int) -> int:
    """List the points in a cube, and return their number. Past `room`, an even selection of them is listed."""
    count, stride, seen = 0, 1, 0
    node, inside = next_run(tree, signed(0), middle, half)
    while node >= 0:
        for point in range(tree.links[node, START], tree.links[node, STOP]):
            if count == room:
                count, stride = (count + 1) // 2, 2 * stride
                for kept in range(count):
                    found[kept] = found[2 * kept]
            hit = inside or in_cube(tree.points, point, middle, half)
            found[count] = point
            count += hit & (seen & (stride - 1) == 0)
            seen += hit
        node, inside = next_run(tree, signed(tree.links[node, SKIP]), middle, half)
    return count


@kernel
def _list_points(tree: PointTree, middles: Floats, half: float, found: Indices) -> int:
    return gather(tree, triple(middles, 0), half, found, len(found) - 1)


@kernel
def _box_sums(
    start: int, stop: int, tree: PointTree, running: Floats, middles: Floats, halves: Floats, sums: Floats
) -> None:
    for box in range(start, stop):
        middle, half = triple(middles, box), halves[box]
        node, inside = next_run(tree, signed(0), middle, half)
        while node >= 0:
            first, last = tree.links[node, START], tree.links[node, STOP]
            share = 1.0
            if not inside:  # A cut leaf counts in proportion to its points in the cube.
                hits = 0
                for point in range(first, last):
                    hits += in_cube(tree.points, point, middle, half)
                share = hits / (last - first)
            for column in range(running.shape[1]):
                sums[box, column] += share * (running[last, column] - running[first, column])
            node, inside = next_run(tree, signed(tree.links[node, SKIP]), middle, half)


@inline
def _interleave(value: int) -> int:
    """Move bit i to bit 3i."""
    value = (value | value << 32) & 0x1F00000000FFFF
    value = (value | value << 16) & 0x1F0000FF0000FF
    value = (value | value << 8) & 0x100F00F00F00F00F
    value = (value | value << 4) & 0x10C30C30C30C30C3
    return (value | value << 2) & 0x1249249249249249


@kernel
def _encode(start: int, stop: int, points: Floats, codes: Ints) -> None:
    cells = 1 << BITS
    for point in range(start, stop):
        code = 0
        for axis in range(3):
            code |= _interleave(int(min(max(points[point, axis] * cells, 0.0), cells - 1.0))) << axis
        codes[point] = code


@inline
def _divide(codes: Ints, first: int, last: int) -> int:
    """Where the highest bit that differs within the range turns to one; the middle if none differs."""
    if codes[first] == codes[last - 1]:
        return (first + last) // 2
    low, high = first, last - 1
    while high - low > 1:
        middle = (low + high) // 2
        if codes[middle] ^ codes[first] < codes[middle] ^ codes[last - 1]:
            low = middle
        else:
            high = middle
    return high


@kernel
def _split(codes: Ints, links: Indices, pending: Indices) -> int:
    pending[0, 0], pending[0, 1] = 0, len(codes)
    depth, count = 1, 0
    while depth:
        depth -= 1
        first, last = signed(pending[depth, 0]), signed(pending[depth, 1])
        links[count, START], links[count, STOP] = first, last
        count += 1
        if last - first > LEAF_POINTS:
            middle = _divide(codes, first, last)
            pending[depth, 0], pending[depth, 1] = middle, last
            pending[depth + 1, 0], pending[depth + 1, 1] = first, middle
            depth += 2
    for node in range(count - 1, -1, -1):
        leaf = links[node, STOP] - links[node, START] <= LEAF_POINTS
        links[node, SKIP] = node + 1 if leaf else links[links[node + 1, SKIP], SKIP]
    return count


@kernel
def bound_nodes(start: int, stop: int, tree: PointTree) -> None:
    """Fill in the boxes of some nodes, given those of all later ones."""
    points, links, boxes = tree
    for node in range(stop - 1, start - 1, -1):
        if not is_leaf(tree, node):
            second = links[node + 1, SKIP]
            for axis in range(3):
                boxes[node, axis] = min(boxes[node + 1, axis], boxes[second, axis])
                boxes[node, 3 + axis] = max(boxes[node + 1, 3 + axis], boxes[second, 3 + axis])
            continue
        low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
        for point in range(unsigned(links[node, START]), unsigned(links[node, STOP])):
            x, y, z = triple(points, point)
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
        for axis in range(3):
            boxes[node, axis], boxes[node, 3 + axis] = low[axis], high[axis]
