"""Meshes one region, through a window that also takes in the bricks around it.

All regions share one field and one octree of bricks, so where their windows overlap they march the same triangles, to
the last bit. Each keeps those that are its own, and names the vertices that it shares with others.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.extract.bricks import follow_surface
from surfrbf.mesh.extract.contour import contour
from surfrbf.mesh.extract.layout import Layout, find_seeds
from surfrbf.mesh.extract.polish import polish
from surfrbf.mesh.extract.trim import Outline, trim
from surfrbf.mesh.regions import OBJECT_MARGIN, SCENE_MARGIN, Region, in_window
from surfrbf.mesh.topology.bulges import bulge_pins
from surfrbf.mesh.topology.handles import NO_PINS, false_handle_pins
from surfrbf.mesh.topology.necks import neck_pins
from surfrbf.mesh.topology.parts import are_slits, are_supported, corners_in, label_parts, support_of
from surfrbf.space.octree import cubes_of, from_splits, leaves
from surfrbf.space.tree import BITS, morton_codes, points_in

_SCENE_STEPS = 2  # Bricks to go on from the data of an open scene: enough for the gaps that it fills.
NAME = np.dtype("V48")  # A vertex's name: the positions, before polishing, of the two ends of the edge that it lies on.


class Patch(NamedTuple):
    """A region's share of the mesh, in the unit cube.

    parts : (v,) the connected part of the window that each vertex is in.
    seams, names : (s,) the vertices that other patches may have too, and their names, which all patches agree on.
    sizes, support : (parts,) how many vertices each has off the seams, and how many of the region's sites are nearest.
    """

    mesh: Mesh
    parts: Indices
    seams: Ints
    names: np.ndarray
    sizes: Ints
    support: Ints


class Meshed(NamedTuple):
    """A region's patch, if it has any faces; the pins against its false topology; its triangles; their estimate."""

    patch: Patch | None
    pins: Floats
    triangles: int
    expected: float


class Marched(NamedTuple):
    """A window's vertices, faces and sides of cells; which faces are the region's; and how many to expect."""

    vertices: Floats
    faces: Indices
    sizes: Singles
    own: Flags
    expected: float


def march_region(layout: Layout, region: Region, is_scene: bool, budget: float) -> Marched:
    """A scene is followed only a little past its data. A region that alone would pass the budget is left empty."""
    margin, splits = SCENE_MARGIN if is_scene else OBJECT_MARGIN, region.splits
    octree = from_splits(region.side, splits[in_window(cubes_of(splits, region.side), region.cube, margin)])
    allowed, bricks = in_window(octree.cubes, region.cube, margin), leaves(octree)
    bricks = bricks[allowed[bricks]]
    inner = np.abs(octree.cubes[bricks, :3] - region.cube[:3]).max(axis=1) < region.cube[3]
    with_data, expected = find_seeds(layout, octree, bricks)
    endless = not is_scene or layout.even is not None  # Such a surface may come in from data outside the window.
    entering = ~inner & endless
    if layout.even is not None:  # It then crosses so many bricks that any one of them will lead to the rest.
        entering[entering] = layout.may_cross(
            octree.cubes[bricks[entering], :3].copy(), octree.cubes[bricks[entering], 3]
        )
    seeds, triangles = bricks[with_data | entering], float(expected[inner].sum())
    if triangles > budget or not seeds.size:
        return Marched(np.empty((0, 3)), np.empty((0, 3), np.int32), np.empty(0, np.float32), inner[:0], triangles)
    vertices, faces, sizes = contour(
        follow_surface(layout.field, octree, seeds, allowed, np.inf if endless else _SCENE_STEPS)
    )
    return Marched(vertices, faces, sizes, _own_faces(vertices, faces, region), triangles)


def mesh_region(
    layout: Layout, outline: Outline | None, region: Region, samples: Samples | None, budget: float
) -> Meshed:
    """With `samples`, false topology is sought. A region that alone would pass the budget only gives an estimate."""
    marched, faces, sizes, own, expected = march_region(layout, region, outline is not None, budget)
    vertices, ends = marched, None
    if outline is not None and own.any():
        vertices, faces, ends, parents = trim(outline, marched, faces, sizes)
        own, sizes = own[parents], sizes[ends[:, 0]]
    if not own.any():
        return Meshed(None, NO_PINS, 0, expected)
    vertices, normals = polish(layout.field, vertices, faces, sizes)
    whole, cube = Mesh(vertices, faces, normals), region.cube
    labels = label_parts(faces, len(vertices))
    sites = layout.tree.points[points_in(layout.tree, cube[:3], cube[3], region.room)]
    support = support_of(vertices, labels, sites)
    if outline is None and labels.any():
        support[are_slits(vertices, faces, labels, layout.stride * support)] = 0
    pins = [NO_PINS]
    if samples is not None:
        pins.append(neck_pins(whole, labels, support * are_supported(support, layout.stride), samples))
        if outline is None:
            pins.append(false_handle_pins(whole, labels, samples, cube, closed=not region.cell[3]))
            pins.append(bulge_pins(vertices if support.all() else vertices[(support > 0)[labels]], samples))
    patch = _patch(whole, own, marched, ends, labels, support)
    return Meshed(patch, np.vstack(pins), int(np.count_nonzero(own)), expected)


def _own_faces(vertices: Floats, faces: Indices, region: Region) -> Flags:
    """A face belongs to the region of its corner that comes first in Morton order."""
    root, level = cubes_of(np.zeros((1, 4), np.int64), region.side)[0], int(region.cell[3])
    if not level:
        return np.ones(len(faces), bool)
    codes = morton_codes((vertices - (root[:3] - root[3])) / region.side) >> 3 * (BITS - level)
    [code] = morton_codes((region.cell[None, :3] + 0.5) / 2**level) >> 3 * (BITS - level)
    return (corners_in(faces, codes < code) == 0) & (corners_in(faces, codes == code) > 0)


def _patch(whole: Mesh, own: Flags, marched: Floats, ends: Indices | None, labels: Indices, support: Ints) -> Patch:
    assert whole.normals is not None
    if own.all():
        return Patch(whole, labels, np.empty(0, np.int64), np.empty(0, NAME), np.bincount(labels), support)
    faces, used, shared = whole.faces.compress(own, axis=0), *np.zeros((2, len(labels)), bool)
    used[faces], shared[whole.faces.compress(~own, axis=0)] = True, True
    rows = np.flatnonzero(used)
    seams, parts = np.flatnonzero(shared[rows]), labels[rows]
    pairs = np.column_stack([rows[seams]] * 2) if ends is None else ends[rows[seams]]
    sizes = np.bincount(parts, minlength=len(support)) - np.bincount(parts[seams], minlength=len(support))
    renamed = np.cumsum(used, dtype=np.int32) - 1
    mesh = Mesh(whole.vertices.take(rows, axis=0), renamed[faces], whole.normals.take(rows, axis=0))
    names = marched[pairs].reshape(-1, 6).view(NAME).ravel()
    return Patch(mesh, parts, seams, names, sizes, support)
