"""The steps before and after the mesher: the room that a resolution takes, and the limit on faces."""

from collections.abc import Sequence

import numpy as np

from surfrbf.compute.resources import Resources
from surfrbf.compute.tiling import Tiling
from surfrbf.core.options import Length, in_units
from surfrbf.errors import OptionError
from surfrbf.mesh.extract.sizing import TRIANGLES_PER_CELL
from surfrbf.mesh.mesher import Mesher
from surfrbf.mesh.patches import Kept
from surfrbf.rbf.field import Field
from surfrbf.space.frame import Frame

_SIMPLIFYING = 4  # Simplifying a face takes as much memory as meshing so many.
_COARSEST = 0.2  # Of the scan's longest side: a larger cell leaves nothing of its shape.


def plan_cells(
    resources: Resources, tiling: Tiling, resolution: Length | None, frame: Frame, diagonal: float, area: float
) -> float | None:
    """The resolution in the unit cube, where the surface has that area."""
    length = in_units(resolution, diagonal, "resolution")
    if length is None:
        return None
    if length > _COARSEST * frame.side:
        raise OptionError(
            f"resolution {resolution} is too coarse for this scan; use {0.9 * _COARSEST * frame.side:.2g} or less"
        )
    with np.errstate(over="ignore"):
        triangles = float(TRIANGLES_PER_CELL * area * np.square(np.float64(frame.side) / length))
    if resources.budget.is_set:  # Otherwise a slip of the finger would fill the disk.
        tiling.store.expect(triangles)
    finest = frame.side * np.sqrt(TRIANGLES_PER_CELL * area / tiling.store.triangle_room())
    if length < finest:
        raise OptionError(
            f"resolution {resolution} makes more triangles than fit in {tiling.store.name}; "
            f"use {1.2 * finest:.2g} or more"
        )
    return length / frame.side


def limited(resources: Resources, mesher: Mesher, field: Field, max_faces: int | None) -> Sequence[Kept]:
    """The mesher's patches, with at most so many faces in all."""
    if max_faces is None:
        return mesher.patches
    from surfrbf.mesh.reduce import simplify_patches  # Its libraries take long to import.

    tiling, patches = mesher.tiling, mesher.patches
    tiling.store.expect(_SIMPLIFYING * sum(len(kept.patch.mesh.faces) for kept in patches))
    room = np.inf if tiling.is_whole else resources.budget.simplifiable
    return simplify_patches(tiling, field, patches, int(max_faces), room)
