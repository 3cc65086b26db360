"""Meshes a surface, looks the mesh over, and corrects the surface until the mesh is right."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Floats
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.guide import refined
from surfrbf.mesh.handles import false_handle_pins
from surfrbf.mesh.measures import distances_to_mesh
from surfrbf.model.surface import Surface
from surfrbf.rbf.contract import MESH_SHARE, MESH_SLACK, enforce
from surfrbf.rbf.fit import blocks_near
from surfrbf.rbf.fitting import Fitting

_ROUNDS = 4  # Removing one handle may open another beside it, and a cell may need halving more than once.


class Mesher(Protocol):
    """Holds the latest mesh of the unit cube."""

    def remesh(self, surface: Surface, changed: Floats | None) -> None:
        """The surface has changed in these (k, 4) blocks, or if None, anywhere."""

    def pins(self, samples: Samples) -> Floats:
        """The pins against the mesh's false handles."""

    def distances(self, points: Floats) -> Floats:
        """How far from the mesh each point is."""


class WholeMesher:
    """Meshes all of a surface at once."""

    mesh: Mesh

    def remesh(self, surface: Surface, changed: Floats | None) -> None:
        vars(self).pop("mesh", None)  # Its memory is needed for the next.
        self.mesh = surface.unit_mesh(surface.resolution)

    def pins(self, samples: Samples) -> Floats:
        return false_handle_pins(self.mesh, samples)

    def distances(self, points: Floats) -> Floats:
        return distances_to_mesh(self.mesh.vertices, self.mesh.faces, points)


def mend(surface: Surface, fitting: Fitting, mesher: Mesher, accuracy: float | None, room: float) -> Surface:
    """The surface without false handles, and within the accuracy of the points if that can be reached.

    The mesher is left with its mesh, which the accuracy may refine up to `room` triangles.
    """
    accuracy, changed = None if fitting.targets.may_soften else accuracy, None
    for attempt in range(_ROUNDS + 1):
        if accuracy and enforce(fitting, accuracy):
            changed = None
        surface = replace(surface, field=fitting.field)
        mesher.remesh(surface, changed)
        if attempt == _ROUNDS:
            break
        pins = mesher.pins(fitting.samples) if fitting.targets.closed else np.empty((0, 5))
        refinable = accuracy if surface.resolution is None else None
        cut_off = _cut_off(mesher, fitting.points, refinable) if refinable else np.empty((0, 3))
        if not len(pins) and not len(cut_off):
            break
        if len(pins):
            fitting.targets = fitting.targets._replace(pins=np.vstack([fitting.targets.pins, pins]))
            blocks = blocks_near(fitting.field.octree, pins[:, :3].copy())
            fitting.refit(blocks)
            changed = fitting.field.octree.cubes[blocks]
        if len(cut_off):
            surface, changed = replace(surface, guide=refined(surface.guide, cut_off, room)), None
    return surface


def _cut_off(mesher: Mesher, points: Floats, accuracy: float) -> Floats:
    """The points that the triangles pass too far from, if there are too many of them."""
    far = np.flatnonzero(mesher.distances(points) > MESH_SLACK * accuracy)
    return points[far] if len(far) >= (1 - MESH_SHARE) * (len(points) - 1) else points[:0]
