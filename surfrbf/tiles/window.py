"""Meshes one region, through a window that also takes in the bricks around it.

All regions share one field and one octree of bricks, so where their windows overlap they march the same triangles, to
the last bit. Each keeps those that are its own, and names the vertices that it shares with others.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Flags, Floats, Indices, Ints
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.bricks import follow_surface
from surfrbf.mesh.contour import contour
from surfrbf.mesh.handles import false_handle_pins
from surfrbf.mesh.parts import corners_in, label_parts, support_of
from surfrbf.mesh.polish import polish
from surfrbf.mesh.trim import trim
from surfrbf.model.surface import Surface
from surfrbf.space.frame import bounds
from surfrbf.space.octree import cubes_of, from_splits, leaves
from surfrbf.space.tree import BITS, morton_codes, points_in

# In a brick's own sides, how far from the region it may be. An object needs the bricks that touch it. A scene needs to
# see across the gaps that it fills.
_OBJECT_MARGIN, _SCENE_MARGIN = 0.5, 2.5
NAME = np.dtype("V48")  # Where the two ends of a vertex's edge were marched.


class Region(NamedTuple):
    """A cell (4,) under a root of this side, and a bound on the guide points in it."""

    side: float
    cell: Ints
    room: int

    @property
    def cube(self) -> Floats:
        return cubes_of(self.cell[None], self.side)[0]


class Patch(NamedTuple):
    """A region's share of the mesh, in the unit cube.

    parts : (v,) the connected part of the window that each vertex is in.
    seams, names : (s,) the vertices that other patches may have too, and what all call them.
    sizes, support : (parts,) each one's other vertices, and the region's guide points that it is nearest to.
    box : (2, 3) around the vertices.
    """

    mesh: Mesh
    parts: Indices
    seams: Ints
    names: np.ndarray
    sizes: Ints
    support: Ints
    box: Floats


def mesh_region(surface: Surface, splits: Ints, region: Region, samples: Samples | None) -> tuple[Patch | None, Floats]:
    """Its patch, if it has any faces. With `samples`, also the pins against false handles in it."""
    margin = _OBJECT_MARGIN if surface.outline is None else _SCENE_MARGIN
    octree = from_splits(region.side, splits[_in_window(cubes_of(splits, region.side), region, margin)])
    bricks = leaves(octree)
    bricks = bricks[_in_window(octree.cubes[bricks], region, margin)]
    marched, faces, sides = contour(follow_surface(surface.field, octree, bricks, steps=0))
    own, vertices, ends = _own_faces(marched, faces, region), marched, None
    if surface.outline is not None and own.any():
        vertices, faces, ends, parents = trim(surface.outline, marched, faces, sides)
        own, sides = own[parents], sides[ends[:, 0]]
    if not own.any():
        return None, np.empty((0, 5))
    vertices, normals = polish(surface.field, vertices, faces, sides)
    whole = Mesh(vertices, faces, normals)
    pins = np.empty((0, 5)) if samples is None else false_handle_pins(whole, samples, region.cube)
    guide, cube = surface.guide.tree, region.cube
    return _patch(whole, own, marched, ends, guide.points[points_in(guide, cube[:3], cube[3], region.room)]), pins


def _in_window(cubes: Floats, region: Region, margin: float) -> Flags:
    cube = region.cube
    return np.abs(cubes[:, :3] - cube[:3]).max(axis=1) < cube[3] + (1 + 2 * margin) * cubes[:, 3]


def _own_faces(vertices: Floats, faces: Indices, region: Region) -> Flags:
    """A face belongs to the region of its corner that comes first in Morton order."""
    root, level = cubes_of(np.zeros((1, 4), np.int64), region.side)[0], int(region.cell[3])
    codes = morton_codes((vertices - (root[:3] - root[3])) / region.side) >> 3 * (BITS - level)
    [code] = morton_codes((region.cell[None, :3] + 0.5) / 2**level) >> 3 * (BITS - level)
    return (corners_in(faces, codes < code) == 0) & (corners_in(faces, codes == code) > 0)


def _patch(whole: Mesh, own: Flags, marched: Floats, ends: Indices | None, witnesses: Floats) -> Patch:
    assert whole.normals is not None
    labels = label_parts(whole.faces, len(whole.vertices))
    faces, used, shared = whole.faces.compress(own, axis=0), *np.zeros((2, len(labels)), bool)
    used[faces], shared[whole.faces.compress(~own, axis=0)] = True, True
    rows = np.flatnonzero(used)
    seams, parts = np.flatnonzero(shared[rows]), labels[rows]
    pairs = np.column_stack([rows[seams]] * 2) if ends is None else ends[rows[seams]]
    support = support_of(whole.vertices, labels, witnesses)
    sizes = np.bincount(parts, minlength=len(support)) - np.bincount(parts[seams], minlength=len(support))
    renamed = np.cumsum(used, dtype=np.int32) - 1
    mesh = Mesh(whole.vertices.take(rows, axis=0), renamed[faces], whole.normals.take(rows, axis=0))
    names = marched[pairs].reshape(-1, 6).view(NAME).ravel()
    return Patch(mesh, parts, seams, names, sizes, support, np.array(bounds(mesh.vertices)))
