"""Meshes a field, checks the mesh, and corrects the field and the cells until the mesh is right."""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.mesh.extract.sizing import SizingField, refined
from surfrbf.mesh.mesher import Mesher
from surfrbf.mesh.patches import distances_to_patches
from surfrbf.rbf.accuracy import MESH_SHARE, MESH_SLACK, enforce
from surfrbf.rbf.field import Field
from surfrbf.rbf.fit import blocks_near
from surfrbf.rbf.fitting import Fitting

_ROUNDS = 4  # Removing one handle may open another beside it, and a cell may need halving more than once.


def refine(
    fitting: Fitting, sizing: SizingField, mesher: Mesher, accuracy: float | None, may_refine_cells: bool
) -> tuple[Field, SizingField]:
    """A field without false handles, and within the accuracy of the points if possible; and its sizing field.

    The mesher is left with their mesh.
    """
    accuracy, changed = None if fitting.targets.may_soften else accuracy, None
    for attempt in range(_ROUNDS + 1):
        if (accuracy and enforce(fitting, accuracy)) or changed is None:
            mesher.mesh(fitting.field, sizing)
        else:
            mesher.remesh(fitting.field, changed)
        if attempt == _ROUNDS:
            break
        pins = mesher.pins
        cut_off = _cut_off(mesher, fitting.points, accuracy) if accuracy and may_refine_cells else np.empty((0, 3))
        if not len(pins) and not len(cut_off):
            break
        if len(pins):
            fitting.targets = fitting.targets._replace(pins=np.vstack([fitting.targets.pins, pins]))
            blocks = blocks_near(fitting.field.octree, pins[:, :3].copy())
            fitting.refit(blocks)
            changed = fitting.field.octree.cubes[blocks]
        if len(cut_off):
            sizing, changed = refined(sizing, cut_off, mesher.tiling.store.triangle_room()), None
    sizing.sizes[:] *= np.float32(mesher.scale)  # A saved model then gives this mesh at the first try.
    return fitting.field, sizing


def _cut_off(mesher: Mesher, points: Floats, accuracy: float) -> Floats:
    """The points that the triangles pass too far from, if there are too many of them."""
    far = np.flatnonzero(distances_to_patches(mesher.tiling, mesher.patches, points) > MESH_SLACK * accuracy)
    return points[far] if len(far) >= (1 - MESH_SHARE) * (len(points) - 1) else points[:0]
