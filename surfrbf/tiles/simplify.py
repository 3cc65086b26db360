"""Simplifies patch by patch, with the seams locked, until the mesh is small enough or can be finished whole."""

import logging
from collections.abc import Sequence

import numpy as np

from surfrbf.errors import OptionError
from surfrbf.mesh.simplify import rows_at, simplify_inside
from surfrbf.model.surface import Surface
from surfrbf.rbf.field import Field
from surfrbf.tiles.patches import Kept, Pile, whole_patch
from surfrbf.tiles.site import TiledSite
from surfrbf.tiles.weld import weld_patches
from surfrbf.tiles.window import NAME, Patch

log = logging.getLogger(__name__)

_SPARE = 0.99  # Of its share of the faces is what a patch aims at, since some cannot get that far.
_PROGRESS = 0.995  # A round that leaves more of the faces has met the seams.


def simplify_patches(site: TiledSite, surface: Surface, patches: Sequence[Kept], room: int) -> Sequence[Kept]:
    """Patches with at most the surface's `max_faces` in all. A mesh of `room` faces can be simplified whole."""
    assert surface.max_faces is not None
    aim = max(surface.max_faces, room)
    while (count := _faces(patches)) > aim:
        log.info("Simplifying")
        pile = Pile(site)
        for at, patch in enumerate(
            site.map(_simplify, ((kept, surface.field, _SPARE * aim / count) for kept in patches))
        ):
            pile.put(at, patch)
        patches = [Kept(patch, np.ones(1, bool), even=False) for patch in pile.patches()]
        if _faces(patches) > max(_PROGRESS * count, aim):
            raise OptionError(
                f"{surface.max_faces:,} faces are too few to keep the seams and parts of this many tiles; "
                f"allow {_faces(patches):,}, or more memory"
            )
    if count <= surface.max_faces:
        return patches
    whole = surface.simplified(weld_patches(site, patches, None), surface.max_faces)
    return [Kept(whole_patch(whole, np.empty(0, np.int64), np.empty(0, NAME)), np.ones(1, bool), even=False)]


def _faces(patches: Sequence[Kept]) -> int:
    return sum(len(kept.patch.mesh.faces) for kept in patches)


def _simplify(kept: Kept, field: Field, share: float) -> Patch:
    mesh, seams = kept.pruned()
    result = simplify_inside(mesh, field, int(share * len(mesh.faces)), seams)
    return whole_patch(result, rows_at(result.vertices, mesh.vertices[seams]), kept.patch.names[kept.seams])
