"""Stitches patches into one mesh in the store. The seams' vertices come first, and then each patch's others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Indices, Ints
from surfrbf.core.geometry import Mesh
from surfrbf.core.heights import scaled_heights, scaled_normals
from surfrbf.mesh.colors import Palette, paint
from surfrbf.mesh.patches import Kept, shares_of
from surfrbf.space.frame import Frame


class Placement(NamedTuple):
    """Where the scan is, and its colors."""

    frame: Frame
    palette: Palette | None


def stitch(tiling: Tiling, patches: Sequence[Kept], placement: Placement | None) -> Mesh:
    """Without a placement, the mesh stays in the unit cube."""
    names = [kept.patch.names[kept.seams] for kept in patches]
    _, leaders, numbers = np.unique(np.concatenate(names), True, True)
    ranks = np.empty(len(leaders), np.int32)  # In the order of the patches, so that neighbors stay close.
    ranks[np.argsort(leaders)] = np.arange(len(leaders))
    cuts, is_leader = np.cumsum([len(each) for each in names])[:-1], np.zeros(len(numbers), bool)
    is_leader[leaders] = True
    table = tiling.store.table()
    for kept, leading in zip(patches, np.split(is_leader, cuts), strict=True):
        table.add(**vars(_vertices(kept.patch.mesh, kept.patch.seams[kept.seams][leading], placement)))
    firsts = np.cumsum([len(leaders), *(kept.patch.sizes[kept.parts].sum() for kept in patches)])[:-1]
    jobs = zip(patches, np.split(ranks[numbers], cuts), firsts, [placement] * len(patches), strict=True)
    for part in tiling.map_small(_renumbered, jobs, shares_of(tiling, patches)):
        table.add(**vars(part))
    return Mesh(**table.arrays())


def in_scan_heights(tiling: Tiling, mesh: Mesh, height_scale: float) -> Mesh:
    """The placed mesh with z back in the scan's own unit, from which `height_scale` converted it."""
    if height_scale == 1:
        return mesh
    vertices, normals = mesh.vertices, mesh.normals
    assert normals is not None
    return replace(
        mesh,
        vertices=tiling.gathered(len(vertices), lambda rows: scaled_heights(vertices[rows], 1 / height_scale)),
        normals=tiling.gathered(len(normals), lambda rows: scaled_normals(normals[rows], 1 / height_scale)),
    )


def _renumbered(kept: Kept, numbers: Indices, first: int, placement: Placement | None) -> Mesh:
    """The vertices off the seams, which are numbered from `first`, and all faces."""
    mesh, seams = kept.pruned()
    if not first and not seams.size:
        return _placed(mesh, placement)
    inner = np.ones(len(mesh.vertices), bool)
    inner[seams] = False
    renamed = np.cumsum(inner, dtype=np.int32) + np.int32(first - 1)
    renamed[seams] = numbers
    return replace(_vertices(mesh, np.flatnonzero(inner), placement), faces=renamed[mesh.faces])


def _vertices(mesh: Mesh, rows: Ints, placement: Placement | None) -> Mesh:
    assert mesh.normals is not None
    some = Mesh(mesh.vertices.take(rows, axis=0), mesh.faces[:0], mesh.normals.take(rows, axis=0))
    return _placed(some, placement)


def _placed(mesh: Mesh, placement: Placement | None) -> Mesh:
    if placement is None:
        return mesh
    colors = None if placement.palette is None else paint(placement.palette, mesh.vertices)
    return Mesh(placement.frame.from_unit(mesh.vertices), mesh.faces, mesh.normals, colors)
