"""The closest point of a triangle, and the exact distance of points from a mesh with triangles of any size."""

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Floats, Indices
from surfrbf.space.neighbors import nearest, remoteness
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import SKIP, START, STOP, PointTree, is_leaf, moved_tree
from surfrbf.space.vectors import Triple, along, cross, dot, minus, triple


def exact_distances(vertices: Floats, faces: Indices, points: Floats) -> Floats:
    """(n,) each point's distance from the mesh, in the unit cube."""
    corners = vertices[faces]
    tree, order = index_points(corners.mean(axis=1))
    tree.boxes[:, :3] = moved_tree(tree, corners.min(axis=1)[order]).boxes[:, :3]
    tree.boxes[:, 3:] = moved_tree(tree, corners.max(axis=1)[order]).boxes[:, 3:]
    distances = np.empty(len(points))
    spread(_search, len(points), 1 << 12, tree, vertices, faces[order], points, nearest(tree, points, 1)[0], distances)
    return distances


@inline
def from_triangle(point: Triple, vertices: Floats, faces: Indices, face: int) -> Triple:
    """The vector to a point from the closest point of a face."""
    corners = triple(vertices, faces[face, 0]), triple(vertices, faces[face, 1]), triple(vertices, faces[face, 2])
    normal = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]))
    best, least = point, np.inf
    for tail, head in ((corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])):
        side, gap = minus(head, tail), minus(point, tail)
        if dot(cross(side, gap), normal) <= 0:  # Beyond this side.
            gap = along(gap, -min(max(dot(gap, side) / (dot(side, side) + 1e-300), 0.0), 1.0), side)
            if dot(gap, gap) < least:
                best, least = gap, dot(gap, gap)
    if least < np.inf:
        return best
    return along((0.0, 0.0, 0.0), dot(minus(point, corners[0]), normal) / dot(normal, normal), normal)


@inline
def square_to_face(point: Triple, vertices: Floats, faces: Indices, face: int) -> float:
    gap = from_triangle(point, vertices, faces, signed(face))
    return dot(gap, gap)


@kernel
def _search(
    start: int, stop: int, tree: PointTree, vertices: Floats, faces: Indices, points: Floats, guesses: Indices,
    distances: Floats,
) -> None:  # fmt: skip
    for row in range(start, stop):
        point = triple(points, row)
        least, node = square_to_face(point, vertices, faces, guesses[row, 0]), 0
        while node < len(tree.links):
            if remoteness(tree, node, point) >= least:
                node = tree.links[node, SKIP]
                continue
            if is_leaf(tree, node):
                for face in range(tree.links[node, START], tree.links[node, STOP]):
                    least = min(least, square_to_face(point, vertices, faces, face))
            node += 1
        distances[row] = np.sqrt(least)
