"""Smooths out the faces that simplification turns over along a border, where collapses run past their neighbors."""

import numpy as np

from surfrbf.core.arrays import Flags, Floats, Indices
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.query.vertex_normals import vertex_areas
from surfrbf.mesh.topology.parts import corners_in, on_border

_ROUNDS = 40  # Nearly every fold is gone after a few.
_INNER_STEP, _BORDER_STEP = 0.5, 0.1  # Shares of the way to the neighbors' mean. The border should keep its place.


def unfold(mesh: Mesh) -> Mesh:
    """The mesh with the corners of such faces slid along the surface, toward their neighbors."""
    vertices, border = mesh.vertices.copy(), on_border(mesh.faces, len(mesh.vertices))
    normals, steps = vertex_areas(vertices, mesh.faces)[0], np.where(border, _BORDER_STEP, _INNER_STEP)
    fringe = border.copy()
    fringe[mesh.faces[corners_in(mesh.faces, border) > 0]] = True
    faces = mesh.faces[corners_in(mesh.faces, fringe) > 0]
    fronts = normals[faces].sum(axis=1)
    for _ in range(_ROUNDS):
        a, b, c = vertices[faces].transpose(1, 0, 2)
        moving = np.zeros(len(vertices), bool)
        moving[faces[np.sum(np.cross(b - a, c - a) * fronts, axis=1) <= 0]] = True
        if not (moving := moving & fringe).any():
            break
        pulls, across = _pulls(vertices, faces[corners_in(faces, moving) > 0], moving), normals[moving]
        vertices[moving] += steps[moving, None] * (pulls - across * np.sum(pulls * across, axis=1, keepdims=True))
    return Mesh(vertices, mesh.faces)


def _pulls(vertices: Floats, faces: Indices, chosen: Flags) -> Floats:
    """From each chosen vertex to the mean of the other corners of its faces."""
    sums = np.zeros_like(vertices)
    np.add.at(sums, faces, vertices[faces].sum(axis=1, keepdims=True) - vertices[faces])
    return sums[chosen] / (2 * np.bincount(faces.ravel(), minlength=len(vertices))[chosen, None]) - vertices[chosen]
