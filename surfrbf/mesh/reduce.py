"""Simplifies patch by patch, with the seams locked, until the mesh is small enough or can be finished whole."""

import logging
from collections.abc import Sequence

import numpy as np

from surfrbf.compute.tiling import Tiling
from surfrbf.errors import OptionError
from surfrbf.mesh.patches import Kept, PatchStore, whole_patch
from surfrbf.mesh.simplify.collapse import rows_at, simplify, simplify_inside
from surfrbf.mesh.stitch import stitch
from surfrbf.mesh.window import NAME, Patch
from surfrbf.rbf.field import Field

log = logging.getLogger(__name__)

_SPARE = 0.99  # A patch aims at this much of its share of the faces, since other patches may exceed theirs.
_PROGRESS = 0.995  # If a round leaves a larger share of the faces, the locked seams prevent further progress.


def simplify_patches(
    tiling: Tiling, field: Field, patches: Sequence[Kept], max_faces: int, room: float
) -> Sequence[Kept]:
    """Patches with at most `max_faces` in all. A mesh of `room` faces can be simplified whole."""
    aim = max(max_faces, room)
    while (count := _faces(patches)) > aim:
        log.info("Simplifying")
        stored = PatchStore(tiling)
        for at, patch in enumerate(tiling.map(_simplify, ((kept, field, _SPARE * aim / count) for kept in patches))):
            stored.put(at, patch)
        patches = [Kept(patch, np.ones(1, bool)) for patch in stored.patches()]
        if _faces(patches) > max(_PROGRESS * count, aim):
            raise OptionError(
                f"{max_faces:,} faces are too few to keep the seams and parts of this many tiles; "
                f"allow {_faces(patches):,}, or more memory"
            )
    if count <= max_faces:
        return patches
    log.info("Simplifying")
    whole = simplify(stitch(tiling, patches, None), field, max_faces)
    return [Kept(whole_patch(whole, np.empty(0, np.int64), np.empty(0, NAME)), np.ones(1, bool))]


def _faces(patches: Sequence[Kept]) -> int:
    return sum(len(kept.patch.mesh.faces) for kept in patches)


def _simplify(kept: Kept, field: Field, share: float) -> Patch:
    mesh, seams = kept.pruned()
    result = simplify_inside(mesh, field, int(share * len(mesh.faces)), seams)
    return whole_patch(result, rows_at(result.vertices, mesh.vertices[seams]), kept.patch.names[kept.seams])
