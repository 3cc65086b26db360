"""Chooses where to look at a mesh from, and where to cut it."""

import numpy as np

from surfrbf.core.arrays import SUBSAMPLE, Floats, Singles, slices, subsample
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.query.summary import MeshSummary

_ONE_SIDED = 0.3  # A scene whose normals average to a longer vector than this has a front.
_TURN, _TILT = 0.45, 0.4  # Tangents of the angles off the axis, which show depth.
_STEEP = 0.7  # A front whose normal has this much z is ground, and is seen from above.


def choose_views(vertices: Floats, normals: Singles) -> list[Floats]:
    """Rotations (3, 3) whose rows point right, up and toward the viewer: two, from opposite sides, with z up."""
    front = normals.mean(axis=0, dtype=float)
    if (length := np.linalg.norm(front)) < _ONE_SIDED:
        front = _broadside(vertices)
        return [_looking_from(_turned(side * front, _TURN, side * _TILT)) for side in (1, -1)]
    if abs(front[2]) > _STEEP * length:
        return [_looking_from(np.array([side * _TURN, -side, np.sign(front[2]) / _STEEP])) for side in (1, -1)]
    return [_looking_from(_turned(front / length, side * _TURN, _TILT)) for side in (1, -1)]


def choose_cut(mesh: Mesh, summary: MeshSummary) -> tuple[Floats, Floats]:
    """The rotation of an upright plane, and a spot on it: the middle of the largest cavity, or else part."""
    sizes = np.abs(summary.measures.volumes)
    part = np.argmax(sizes * summary.cavities if summary.cavities.any() else sizes)
    total, count = np.zeros(3), 0
    for rows in slices(len(mesh.vertices), SUBSAMPLE):
        own = mesh.vertices[rows].compress(summary.labels[rows] == part, axis=0)
        total, count = total + np.ones(len(own)) @ own, count + len(own)
    return _looking_from(_broadside(subsample(mesh.vertices))), total / count


def _broadside(vertices: Floats) -> Floats:
    """The level axis along which the mesh looks widest."""
    return np.array([0.0, -1.0, 0.0] if np.ptp(vertices[:, 0]) >= np.ptp(vertices[:, 1]) else [1.0, 0.0, 0.0])


def _turned(front: Floats, turn: float, tilt: float) -> Floats:
    right, up, _ = _looking_from(front)
    return front + turn * right + tilt * up


def _looking_from(toward: Floats) -> Floats:
    right = np.cross([0.0, 0.0, 1.0], toward)
    rows = np.array([right, np.cross(toward, right), toward])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
