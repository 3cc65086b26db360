"""Patches, the regions' shares of a mesh: storing them, joining their parts, and measuring from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Ints
from surfrbf.core.geometry import Mesh
from surfrbf.core.options import TRIANGLES_PER_POINT
from surfrbf.mesh.query.closest import distances_to_mesh
from surfrbf.mesh.topology.parts import are_supported, keep_vertices, label_parts
from surfrbf.mesh.window import Patch
from surfrbf.space.frame import bounds, inside
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points

_REACH = 0.05  # Of a patch's size: a point farther from its box is nearer to another patch, or to none.


class PatchStore:
    """Keeps patches' large arrays in the store. A later patch takes the place of one with the same key."""

    def __init__(self, tiling: Tiling) -> None:
        self._table, self._stored = tiling.store.table(), dict[int, tuple[Patch, dict[str, slice]] | None]()

    def put(self, key: int, patch: Patch | None) -> None:
        self._stored[key] = patch and (
            patch._replace(mesh=_NOTHING, parts=_NOTHING.faces[:, 0]),
            self._table.add(**vars(patch.mesh), parts=patch.parts),
        )

    def patches(self) -> list[Patch]:
        arrays, patches = self._table.arrays(), []
        for patch, ranges in filter(None, self._stored.values()):
            views = {name: arrays[name][rows] for name, rows in ranges.items()}
            patches.append(patch._replace(parts=views.pop("parts"), mesh=Mesh(**views)))
        return patches

    def discard(self) -> None:
        self._table.store.discard(*self._table.arrays().values())


_NOTHING = Mesh(np.empty((0, 3)), np.empty((0, 3), np.int32))


class Kept(NamedTuple):
    """A patch, and which of its parts (parts,) belong to the mesh."""

    patch: Patch
    parts: Flags

    def pruned(self) -> tuple[Mesh, Ints]:
        """The mesh of those parts, and its rows of the seam vertices in them."""
        mesh, seams = self.patch.mesh, self.patch.seams
        if self.parts.all():
            return mesh, seams
        kept = self.parts[self.patch.parts]
        faces, rows = keep_vertices(mesh.faces.copy(), kept)
        normals = None if mesh.normals is None else mesh.normals.take(rows, axis=0)
        return Mesh(mesh.vertices.take(rows, axis=0), faces, normals), np.searchsorted(rows, seams[kept[seams]])

    @property
    def seams(self) -> Flags:
        return self.parts[self.patch.parts[self.patch.seams]]


def whole_patch(mesh: Mesh, seams: Ints, names: np.ndarray) -> Patch:
    """A patch whose parts need not be told apart."""
    parts, sizes = np.zeros(len(mesh.vertices), np.int32), np.array([len(mesh.vertices) - len(seams)])
    return Patch(mesh, parts, seams, names, sizes, sizes)


def shares_of(tiling: Tiling, patches: Sequence[Kept]) -> Floats:
    """Each patch's share of a tile's work."""
    return np.array([len(kept.patch.mesh.faces) for kept in patches]) / (TRIANGLES_PER_POINT * tiling.tile)


def keep_supported(patches: Sequence[Patch], stride: int) -> list[Kept]:
    """Parts are joined at the seams, and judged whole. Patches that keep nothing are left out."""
    firsts = np.cumsum([0, *(len(patch.sizes) for patch in patches)])
    parts = np.concatenate([first + patch.parts[patch.seams] for first, patch in zip(firsts, patches, strict=False)])
    _, leaders, named = np.unique(np.concatenate([patch.names for patch in patches]), True, True)
    labels = label_parts(np.column_stack([parts, *[parts[leaders][named]] * 2]).astype(np.int32), firsts[-1])
    supported = are_supported(np.bincount(labels, np.concatenate([patch.support for patch in patches])), stride)
    each = map(Kept, patches, np.split(supported[labels], firsts[1:-1]))
    return [kept for kept in each if kept.patch.sizes[kept.parts].any() or kept.seams.any()]


def distances_to_patches(tiling: Tiling, patches: Sequence[Kept], points: Floats) -> Floats:
    """(n,) in the store. Each patch measures the points near its box, and each point keeps its least distance."""
    tiles = tiling.tiles(len(points))
    if len(patches) == len(tiles) == 1:
        return _measure(patches[0], np.array([[-np.inf] * 3, [np.inf] * 3]), points)[1]
    distances = tiling.store.joined(np.full(rows.stop - rows.start, np.inf) for rows in tiles)
    boxes = np.array([bounds(kept.patch.mesh.vertices) for kept in patches])
    boxes += _REACH * np.ptp(boxes, axis=1).max(axis=1)[:, None, None] * np.c_[[-1, 1]]
    pairs = []
    for rows in tiles:
        low, high = bounds(points[rows])
        pairs += [(rows, int(at)) for at in np.flatnonzero(((boxes[:, 0] <= high) & (boxes[:, 1] >= low)).all(axis=1))]
    shares = shares_of(tiling, patches)[[at for _, at in pairs]]
    jobs = ((patches[at], boxes[at], points[rows]) for rows, at in pairs)
    for (rows, _), (near, found) in zip(pairs, tiling.map_small(_measure, jobs, shares), strict=True):
        distances[rows][near] = np.minimum(distances[rows][near], found)
    step = 1 + sum(len(kept.patch.parts) for kept in patches) // tiling.tile
    some = [kept.patch.mesh.vertices[::step][kept.parts[kept.patch.parts[::step]]] for kept in patches]
    tree, _ = index_points(np.vstack(some))
    for rows in tiles:
        remote = np.flatnonzero(np.isinf(distances[rows]))
        distances[rows][remote] = nearest(tree, points[rows][remote], 1)[1]
    return distances


def _measure(kept: Kept, box: Floats, points: Floats) -> tuple[Ints, Floats]:
    near = np.flatnonzero(inside(points, *box))
    if not near.size:
        return near, np.empty(0)
    mesh, _ = kept.pruned()
    return near, distances_to_mesh(mesh.vertices, mesh.faces, points[near])
