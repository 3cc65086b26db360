"""Meshes a surface, looks the mesh over, and corrects the surface until the mesh is right."""

from dataclasses import replace

import numpy as np

from surfrbf.arrays import Floats
from surfrbf.cloud.samples import Samples
from surfrbf.geometry import Mesh
from surfrbf.mesh.guide import refined
from surfrbf.mesh.handles import false_handle_pins
from surfrbf.mesh.measures import distances_to_mesh
from surfrbf.options import Length
from surfrbf.rbf.contract import MESH_SHARE, MESH_SLACK, enforce
from surfrbf.rbf.fit import blocks_near, refit
from surfrbf.rbf.targets import Targets
from surfrbf.surface import Surface, triangle_room

_ROUNDS = 4  # Removing one handle may open another beside it, and a cell may need halving more than once.


def mend(
    surface: Surface,
    samples: Samples,
    targets: Targets,
    points: Floats,
    accuracy: float | None,
    resolution: Length | None,
) -> tuple[Surface, Mesh]:
    """The surface without false handles, within the accuracy of the points if one is given, and its unit mesh."""
    for attempt in range(_ROUNDS + 1):
        if accuracy:
            field, targets = enforce(surface.field, samples, targets, points, accuracy)
            surface = replace(surface, field=field)
        mesh = surface.unit_mesh(resolution)
        if attempt == _ROUNDS:
            break
        pins = false_handle_pins(mesh, samples) if targets.closed else targets.pins[:0]
        cut_off = _cut_off(mesh, points, accuracy) if accuracy and resolution is None else points[:0]
        if not len(pins) and not len(cut_off):
            break
        if len(cut_off):
            surface = replace(surface, guide=refined(surface.guide, cut_off, triangle_room()))
        if len(pins):
            targets, field = targets._replace(pins=np.vstack([targets.pins, pins])), surface.field
            blocks = blocks_near(field.octree, pins[:, :3].copy())
            surface = replace(surface, field=refit(field, blocks, samples, targets))
    return surface, mesh


def _cut_off(mesh: Mesh, points: Floats, accuracy: float) -> Floats:
    """The points that the triangles pass too far from, if there are too many of them."""
    far = distances_to_mesh(mesh.vertices, mesh.faces, points) > MESH_SLACK * accuracy
    return points[far] if np.count_nonzero(far) >= (1 - MESH_SHARE) * (len(points) - 1) else points[:0]
