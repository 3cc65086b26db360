"""The shell: a surface's mesh, indexed so that it can say how far a position is, and on which side."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import kernel, signed
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.triangles import from_triangle
from surfrbf.mesh.vertex_normals import vertex_areas
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import dot, triple
from surfrbf.space.winding import Dipoles, make_dipoles, winding_numbers

# A position within this cosine of its nearest vertex's normal, or of the opposite, is plainly on that side.
_PLAINLY = 0.9


class Shell(NamedTuple):
    """dipoles : the vertices, indexed, with their normals times their areas.
    cells : (v,) the size of the triangles at each vertex.
    fans : (3f,) the faces around each vertex in turn; `ends` (v + 1,) says where each vertex's begin.
    """

    dipoles: Dipoles
    normals: Singles
    cells: Singles
    faces: Indices
    fans: Indices
    ends: Ints
    closed: bool


class Bearings(NamedTuple):
    """Signed distances (n,), unit vectors along which they grow (n, 3), and the size of the nearest triangles (n,)."""

    distances: Floats
    normals: Floats
    cells: Singles


def make_shell(mesh: Mesh, closed: bool) -> Shell:
    """The mesh is in the unit cube."""
    tree, order = index_points(mesh.vertices)
    renamed = np.empty(len(order), np.int32)
    renamed[order] = np.arange(len(order))
    faces = renamed[mesh.faces]
    normals, areas = vertex_areas(tree.points, faces)
    ends, fans = np.zeros(len(order) + 1, np.int64), np.empty(faces.size, np.int32)
    _list_fans(faces, ends, fans)
    return Shell(make_dipoles(tree, normals, areas), normals, np.sqrt(areas), faces, fans, ends, closed)


def take_bearings(shell: Shell, points: Floats) -> Bearings:
    """From the triangles around each point's nearest vertex. Fastest when consecutive points lie close."""
    found = nearest(shell.dipoles.tree, points, 1)[0].ravel()
    bearings, cosines = (
        Bearings(np.empty(len(points)), np.empty_like(points), shell.cells[found]),
        np.empty(len(points)),
    )
    _measure(shell, points, found, bearings, cosines)
    if shell.closed:
        # Closer than a part of a cell, the winding number of the vertices says no more than the normal.
        rows = np.flatnonzero((np.abs(cosines) < _PLAINLY) & (np.abs(bearings.distances) > bearings.cells / 2))
        rows = rows[(winding_numbers(shell.dipoles, points[rows]) > 0.5) != (cosines[rows] < 0)]
        bearings.distances[rows] *= -1
        bearings.normals[rows] *= -1
    return bearings


@kernel
def _list_fans(faces: Indices, ends: Ints, fans: Indices) -> None:
    for entry in faces.flat:
        ends[entry] += 1
    for vertex in range(1, len(ends)):
        ends[vertex] += ends[vertex - 1]
    for face in range(len(faces)):
        for corner in range(3):
            ends[faces[face, corner]] -= 1
            fans[ends[faces[face, corner]]] = face


@kernel
def _measure(shell: Shell, points: Floats, found: Indices, bearings: Bearings, cosines: Floats) -> None:
    """Bearings whose sign is that of the cosine between the way from the surface and the nearest vertex's normal."""
    for row in range(len(points)):
        point, vertex = triple(points, row), found[row]
        normal = triple(shell.normals, vertex)
        way, least = normal, np.inf
        for at in range(shell.ends[vertex], shell.ends[vertex + 1]):
            gap = from_triangle(point, shell.dipoles.tree.points, shell.faces, signed(shell.fans[at]))
            if dot(gap, gap) < least:
                way, least = gap, dot(gap, gap)
        distance = np.sqrt(least) if dot(way, normal) >= 0 else -np.sqrt(least)
        bearings.distances[row], cosines[row] = distance, dot(way, normal) / (abs(distance) + 1e-300)
        for axis in range(3):
            bearings.normals[row, axis] = way[axis] / distance if least > 0 else normal[axis]
