"""Welds patches into one mesh on the shelf. The seams' vertices come first, and then each patch's others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surfrbf.core.arrays import Indices, Ints
from surfrbf.core.geometry import Mesh
from surfrbf.model.surface import Surface
from surfrbf.tiles.patches import Kept, shares_of
from surfrbf.tiles.site import TiledSite


def weld_patches(site: TiledSite, patches: Sequence[Kept], surface: Surface | None) -> Mesh:
    """With a surface, the mesh is placed where its scan is; without one it stays in the unit cube."""
    names = [kept.patch.names[kept.seams] for kept in patches]
    _, leaders, numbers = np.unique(np.concatenate(names), True, True)
    ranks = np.empty(len(leaders), np.int32)  # In the order of the patches, so that neighbors stay close.
    ranks[np.argsort(leaders)] = np.arange(len(leaders))
    cuts, is_leader = np.cumsum([len(each) for each in names])[:-1], np.zeros(len(numbers), bool)
    is_leader[leaders] = True
    table = site.table()
    for kept, leading in zip(patches, np.split(is_leader, cuts), strict=True):
        table.add(**vars(_vertices(kept.patch.mesh, kept.patch.seams[kept.seams][leading], surface)))
    firsts = np.cumsum([len(leaders), *(kept.patch.sizes[kept.parts].sum() for kept in patches)])[:-1]
    jobs = zip(patches, np.split(ranks[numbers], cuts), firsts, [surface] * len(patches), strict=True)
    for part in site.map_small(_renumbered, jobs, shares_of(site, patches)):
        table.add(**vars(part))
    return Mesh(**table.mapped())


def _renumbered(kept: Kept, numbers: Indices, first: int, surface: Surface | None) -> Mesh:
    """The vertices off the seams, which are numbered from `first`, and all faces."""
    mesh, seams = kept.pruned()
    inner = np.ones(len(mesh.vertices), bool)
    inner[seams] = False
    renamed = np.cumsum(inner, dtype=np.int32) + np.int32(first - 1)
    renamed[seams] = numbers
    return replace(_vertices(mesh, np.flatnonzero(inner), surface), faces=renamed[mesh.faces])


def _vertices(mesh: Mesh, rows: Ints, surface: Surface | None) -> Mesh:
    assert mesh.normals is not None
    some = Mesh(mesh.vertices.take(rows, axis=0), mesh.faces[:0], mesh.normals.take(rows, axis=0))
    return some if surface is None else surface.placed(some)
