"""The closest point of a mesh: exact, for triangles of any size, sixteen queries at a time."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step, unsigned
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, maximum, minimum, splat, store, where
from surfrbf.compute.threads import in_pieces, spread
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.space.neighbors import INDEX_BIAS, box_distances, index_lanes, remoteness
from surfrbf.space.ordering import index_points
from surfrbf.space.packets import Packet, pack
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf, moved_tree
from surfrbf.space.vectors import Triple, along, cross, dot, minus, triple

_RUN = 8  # Consecutive faces lie close together, so this many share a box, and only the boxes are sorted.


class FaceTree(NamedTuple):
    """A tree over runs of faces. `runs` (r,) are their numbers in the tree's order, and `boxes` (r, 6) their bounds."""

    vertices: Floats
    faces: Indices
    tree: PointTree
    runs: Ints
    boxes: Floats


def index_faces(vertices: Floats, faces: Indices) -> FaceTree:
    """The mesh must be in or near the unit cube."""
    boxes = np.empty((-(-len(faces) // _RUN), 6))
    spread(_bound_runs, len(boxes), 1 << 13, vertices, faces, boxes)
    tree, runs = index_points(boxes[:, :3].copy())
    tree.boxes[:, 3:] = moved_tree(tree, boxes[:, 3:].take(runs, axis=0)).boxes[:, 3:]
    return FaceTree(vertices, faces, tree, runs, boxes)


def closest_points(index: FaceTree, points: Floats) -> tuple[Indices, Floats]:
    """Each point's closest face (n,), and the vector (n, 3) from there. Fastest when consecutive points lie close."""
    found, ways = np.empty(len(points), np.int32), np.empty_like(points)

    def search(start: int, stop: int) -> None:
        labels = aligned(WIDTH)
        scratch = aligned(3, WIDTH), np.empty(256, np.int32), labels, labels.view(np.int32)
        _search(start, stop, index, points, found, ways, *scratch)

    in_pieces(search, len(points), 1 << 13)
    return found, ways


def distances_to_mesh(vertices: Floats, faces: Indices, points: Floats) -> Floats:
    return np.linalg.norm(closest_points(index_faces(vertices, faces), points)[1], axis=1)


@inline
def _corners(index: FaceTree, face: int) -> tuple[Triple, Triple, Triple]:
    vertices, faces = index.vertices, index.faces
    a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
    return triple(vertices, a), triple(vertices, b), triple(vertices, c)


@kernel
def _bound_runs(start: int, stop: int, vertices: Floats, faces: Indices, boxes: Floats) -> None:
    for run in range(start, stop):
        low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
        for face in range(_RUN * run, min(_RUN * (run + 1), len(faces))):
            for corner in range(3):
                x, y, z = triple(vertices, unsigned(faces[face, corner]))
                low, high = (
                    (min(low[0], x), min(low[1], y), min(low[2], z)),
                    (max(high[0], x), max(high[1], y), max(high[2], z)),
                )
        for axis in range(3):
            boxes[run, axis], boxes[run, 3 + axis] = low[axis], high[axis]


@inline
def _along(gap: Packet, direction: Triple) -> Lanes:
    return gap[0] * direction[0] + gap[1] * direction[1] + gap[2] * direction[2]


@inline
def _squared_width(a: Triple, b: Triple, c: Triple) -> float:
    """A bound on the squared distance from any point of a face to its nearest side.

    Rounding can make a point far past the tip of a needle seem to lie over it. This bound tells the two apart.
    """
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    return dot(cross(ab, ca), cross(ab, ca)) / (dot(ab, ab) + dot(bc, bc) + dot(ca, ca) + 1e-300)


@inline
def _squares_to_face(index: FaceTree, face: int, packet: Packet, origin: Triple) -> Lanes:
    """The squared distance from the face's plane where that is the closest, and otherwise from its nearest side."""
    a, b, c = _corners(index, face)
    normal = cross(minus(b, a), minus(c, a))
    normal = along((0.0, 0.0, 0.0), 1 / np.sqrt(dot(normal, normal) + 1e-300), normal)
    least, within = splat(np.inf), splat(np.inf)
    for tail, head in ((a, b), (b, c), (c, a)):
        side, start = minus(head, tail), minus(tail, origin)
        gap = packet[0] - start[0], packet[1] - start[1], packet[2] - start[2]
        share = minimum(maximum(_along(gap, side) * (1 / (dot(side, side) + 1e-30)), 0.0), 1.0)
        rest = gap[0] - share * side[0], gap[1] - share * side[1], gap[2] - share * side[2]
        least, within = (
            minimum(least, rest[0] * rest[0] + rest[1] * rest[1] + rest[2] * rest[2]),
            minimum(within, _along(gap, cross(normal, side))),
        )
    height = _along(gap, normal)
    return where(within > 0.0, maximum(height * height, least - _squared_width(a, b, c)), least)


@step
def _closest_faces(index: FaceTree, packet: Packet, origin: Triple, stack: Indices) -> Lanes:
    tree, least, labels = index.tree, splat(np.inf), index_lanes(signed(0))
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        node = signed(stack[depth])
        if not bits(box_distances(tree.boxes, node, packet, origin) < least):
            continue
        if not is_leaf(tree, node):
            second = signed(tree.links[node + 1, SKIP])
            swap = remoteness(tree, second, origin) < remoteness(tree, node + 1, origin)
            stack[depth + swap], stack[depth + 1 - swap] = second, node + 1
            depth += 2
            continue
        for run in index.runs[tree.links[node, START] : tree.links[node, STOP]]:
            if bits(box_distances(index.boxes, run, packet, origin) < least):
                for face in range(_RUN * run, min(_RUN * (run + 1), len(index.faces))):
                    squares = _squares_to_face(index, face, packet, origin)
                    labels, least = where(squares < least, index_lanes(face), labels), minimum(squares, least)
    return labels


@inline
def _from_face(index: FaceTree, face: int, point: Triple) -> Triple:
    """The vector to a point from the closest point of a face, in double precision."""
    a, b, c = _corners(index, face)
    normal, best, least, is_over = cross(minus(b, a), minus(c, a)), point, np.inf, True
    for tail, head in ((a, b), (b, c), (c, a)):
        side, gap = minus(head, tail), minus(point, tail)
        is_over &= dot(cross(side, gap), normal) > 0
        gap = along(gap, -min(max(dot(gap, side) / (dot(side, side) + 1e-300), 0.0), 1.0), side)
        if dot(gap, gap) < least:
            best, least = gap, dot(gap, gap)
    rise = along((0.0, 0.0, 0.0), dot(minus(point, a), normal) / (dot(normal, normal) + 1e-300), normal)
    return rise if is_over and least - _squared_width(a, b, c) <= dot(rise, rise) <= least else best


@kernel
def _search(
    start: int, stop: int, index: FaceTree, points: Floats, found: Indices, ways: Floats,
    scratch: Singles, stack: Indices, labels: Singles, label_bits: Indices,
) -> None:  # fmt: skip
    for first in range(start, stop, WIDTH):
        last = min(first + WIDTH, stop)
        origin = triple(points, (first + last) // 2)
        store(labels, 0, _closest_faces(index, pack(scratch, points, first, last, origin), origin, stack))
        for row in range(first, last):
            found[row] = label_bits[row - first] - INDEX_BIAS
            ways[row, 0], ways[row, 1], ways[row, 2] = _from_face(index, signed(found[row]), triple(points, row))
