"""The closest point of a mesh: exact, for triangles of any size, sixteen of them at a time."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, largest, load, lowest_bit, ramp, splat, store, where
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.mesh.query.runs import RunCache, bound_runs, corners, empty_cache, squares_to_run
from surfrbf.space.discs import DiscTree, index_discs, squares_to_children
from surfrbf.space.grouping import grouped_order
from surfrbf.space.vectors import Triple, along, cross, dot, minus, triple


class FaceTree(NamedTuple):
    """Consecutive faces lie close together, so each run of sixteen shares a bound, and only the bounds are sorted."""

    vertices: Floats
    faces: Indices
    runs: DiscTree


def index_faces(vertices: Floats, faces: Indices) -> FaceTree:
    """The mesh must be in or near the unit cube."""
    return FaceTree(vertices, faces, index_discs(bound_runs(vertices, faces)))


def grouped_faces(vertices: Floats, faces: Indices) -> Indices:
    """The faces in the order that makes their runs compact, which repays itself over many searches."""
    middles = np.zeros(faces.shape)
    for corner in faces.T:
        middles += vertices.take(corner, axis=0)
    return faces.take(grouped_order(middles / 3), axis=0)


def closest_points(index: FaceTree, points: Floats) -> tuple[Indices, Floats]:
    """Each point's closest face (n,), and the vector (n, 3) from there. Fastest when consecutive points lie close."""
    found, ways = np.empty(len(points), np.int32), np.empty_like(points)

    def search(start: int, stop: int) -> None:
        _search(start, stop, index, points, found, ways, empty_cache(), aligned(index.runs.depth, WIDTH))

    in_pieces(search, len(points), 1 << 13)
    return found, ways


def distances_to_mesh(vertices: Floats, faces: Indices, points: Floats) -> Floats:
    return np.linalg.norm(closest_points(index_faces(vertices, faces), points)[1], axis=1)


@inline
def _squared_width(a: Triple, b: Triple, c: Triple) -> float:
    """A bound on the squared distance from any point of a face to its nearest side.

    Rounding can make a point far past the tip of a needle seem to lie over it. This bound tells the two apart.
    """
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    return dot(cross(ab, ca), cross(ab, ca)) / (dot(ab, ab) + dot(bc, bc) + dot(ca, ca) + 1e-300)


@inline
def _least(values: Lanes) -> tuple[float, int]:
    """The least value, and its lane."""
    least = -largest(-values)
    return least, lowest_bit(bits(values <= least))


@inline
def _nearer(index: FaceTree, point: Triple, run: int, cache: RunCache, bound: float, face: int) -> tuple[float, int]:
    """The least squared distance and its face: of this run, or else the given ones."""
    squares = squares_to_run(cache, index.vertices, index.faces, run, point)
    if not bits(squares < bound):
        return bound, face
    least, at = _least(squares)
    return least, WIDTH * run + at


@inline
def _closest_face(index: FaceTree, point: Triple, guess: int, cache: RunCache, pending: Singles) -> int:
    """Depth first and nearest first, from the bound that the run `guess` gives.

    `pending` (depth, 16) holds the squared distances of the children that are still to be visited on each level.
    """
    tree, node, level = index.runs, signed(0), signed(0)
    bound, face = _nearer(index, point, guess, cache, largest(splat(np.inf)), signed(0))
    squares = squares_to_children(tree, node, point)
    while level or bits(squares < bound):
        if not bits(squares < bound):
            node, level = (node - 1) // WIDTH, level - 1
            squares = load(pending, WIDTH * level)
            continue
        at = _least(squares)[1]
        child, squares = WIDTH * node + 1 + at, where(abs(ramp() - at) > 0.0, squares, np.inf)
        if child < tree.first:
            store(pending, WIDTH * level, squares)
            node, level, squares = child, level + 1, squares_to_children(tree, child, point)
        elif tree.order[child - tree.first] != guess:
            bound, face = _nearer(index, point, tree.order[child - tree.first], cache, bound, face)
    return face


@inline
def _from_face(index: FaceTree, face: int, point: Triple) -> Triple:
    """The vector to a point from the closest point of a face, in double precision."""
    a, b, c = corners(index.vertices, index.faces, face)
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
    cache: RunCache, pending: Singles,
) -> None:  # fmt: skip
    face = signed(0)
    for row in range(start, stop):
        found[row] = face = _closest_face(index, triple(points, row), face // WIDTH, cache, pending)
    for row in range(start, stop):
        ways[row, 0], ways[row, 1], ways[row, 2] = _from_face(index, signed(found[row]), triple(points, row))
