"""A surface's mesh, indexed so that it can say how far a position is, and on which side."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import kernel, signed
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.query.closest import FaceTree, closest_points, grouped_faces, index_faces
from surfrbf.mesh.query.vertex_normals import vertex_areas
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import dot, minus, triple
from surfrbf.space.winding import Dipoles, make_dipoles, winding_numbers

# A position within this cosine of its nearest vertex's normal, or of the opposite, is plainly on that side.
_PLAINLY = 0.9


class IndexedMesh(NamedTuple):
    """normals, cells : (v, 3) and (v,) each vertex's normal, and the size of its triangles.
    dipoles : of the vertices, if the mesh is closed.
    """

    faces: FaceTree
    normals: Singles
    cells: Singles
    dipoles: Dipoles | None


class MeshDistances(NamedTuple):
    """Signed distances (n,), unit vectors along which they grow (n, 3), and the size of the nearest triangles (n,)."""

    distances: Floats
    normals: Floats
    cells: Singles


def index_mesh(mesh: Mesh, closed: bool) -> IndexedMesh:
    """The mesh is in the unit cube."""
    (normals, areas), (tree, order) = vertex_areas(mesh.vertices, mesh.faces), index_points(mesh.vertices)
    dipoles = make_dipoles(tree, normals[order], areas[order]) if closed else None
    faces = index_faces(mesh.vertices, grouped_faces(mesh.vertices, mesh.faces))
    return IndexedMesh(faces, normals, np.sqrt(areas), dipoles)


def mesh_distances(mesh: IndexedMesh, points: Floats) -> MeshDistances:
    """Fastest when consecutive points lie close."""
    (faces, ways), cosines = closest_points(mesh.faces, points), np.empty(len(points))
    found = MeshDistances(np.empty(len(points)), ways, np.empty(len(points), np.float32))
    _sign(mesh.faces, mesh.normals, mesh.cells, points, faces, found, cosines)
    if mesh.dipoles is not None:
        # Closer than a part of a cell, the winding number of the vertices says no more than the normal.
        rows = np.flatnonzero((np.abs(cosines) < _PLAINLY) & (np.abs(found.distances) > found.cells / 2))
        rows = rows[(winding_numbers(mesh.dipoles, points[rows]) > 0.5) != (cosines[rows] < 0)]
        found.distances[rows] *= -1
        found.normals[rows] *= -1
    return found


@kernel
def _sign(
    index: FaceTree, normals: Singles, cells: Singles, points: Floats, faces: Indices, found: MeshDistances,
    cosines: Floats,
) -> None:  # fmt: skip
    """Give each vector from the surface the sign of its cosine with the normal of its face's nearest corner."""
    for row in range(len(points)):
        way, vertex, least = triple(found.normals, row), 0, np.inf
        for corner in index.faces[faces[row]]:
            gap = minus(triple(points, row), triple(index.vertices, signed(corner)))
            if dot(gap, gap) < least:
                vertex, least = signed(corner), dot(gap, gap)
        normal = triple(normals, vertex)
        distance = np.sqrt(dot(way, way)) * (1 if dot(way, normal) >= 0 else -1)
        found.distances[row], found.cells[row] = distance, cells[vertex]
        cosines[row] = dot(way, normal) / (abs(distance) + 1e-300)
        for axis in range(3):
            found.normals[row, axis] = way[axis] / distance if distance else normal[axis]
