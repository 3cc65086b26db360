"""Cuts the mesh of an open scene off where its data end."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import kernel
from surfrbf.compute.threads import spread
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.mesh.topology.parts import corners_in, keep_vertices, label_parts, on_border
from surfrbf.space.frame import inside
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree

_NEAREST = 6  # Enough to surround a vertex, so that their middle is close to it.
_BORDER = 1.55  # In spacings from the middle of the nearest samples: one or two past the outermost of them.
_BERTH = 1.3  # In clutter the border is this much farther out.
_FRINGE = 0.5  # Deeper inside the border than this, nothing needs smoothing.
_SMOOTHINGS = 3  # Of the distance over the mesh, so that the border does not trace single points.
_GAP_DEPTH = 5.5  # A gap whose middle is within this many spacings of the samples is filled,
_GAP_AREA = 400.0  # unless it is a slit of more than this many samples' area.
_OUTSIDE = 0.1  # What reaches this far out of the unit cube is no gap, however few spacings that is.
_END_MARGIN = 0.1  # A cut keeps this share of its edge away from the ends, so that it leaves no needles.


class Outline(NamedTuple):
    """The samples of an open scene, and their spacings (m,)."""

    tree: PointTree
    spacings: Singles


class Cut(NamedTuple):
    """A part of a mesh, and where it came from.

    ends : (v, 2) for a vertex on the cut, the inner and the outer end of its edge; for any other, itself twice.
    parents : (f,) the face that each is a part of.
    """

    vertices: Floats
    faces: Indices
    ends: Indices
    parents: Ints


def make_outline(tiling: Tiling, samples: Samples) -> Outline:
    """The border lies farther out in clutter, so that the surface around twigs and leaves can close."""

    def spacings(rows: slice) -> Singles:
        berths = _BERTH * samples.clutter[rows] / np.sqrt(samples.strides[rows], dtype=np.float32)
        return samples.spacings[rows] * (1 + berths)

    return Outline(samples.dipoles.tree, tiling.gathered(len(samples.spacings), spacings))


def trim(outline: Outline, vertices: Floats, faces: Indices, cell_sizes: Singles) -> Cut:
    """The part of a mesh that lies among the samples or spans a small gap, cut along a smooth border."""
    depths, spacings = np.empty((2, len(vertices)), np.float32)
    spread(
        _measure,
        len(vertices),
        1 << 15,
        outline,
        vertices,
        nearest(outline.tree, vertices, _NEAREST)[0],
        depths,
        spacings,
    )
    beyond = np.minimum(depths, np.float32(2 * _BORDER)) - np.float32(_BORDER)
    fringe = faces.take(np.flatnonzero(corners_in(faces, beyond > -_FRINGE)), axis=0)
    for _ in range(_SMOOTHINGS):
        sums = np.zeros((len(vertices), 2), np.float32)
        _sum_faces(fringe, beyond, sums)
        np.divide(sums[:, 0], sums[:, 1], out=beyond, where=sums[:, 1] > 0)
    border = on_border(faces, len(vertices))  # Where the mesher stopped following the surface.
    gap_faces, rows = keep_vertices(fringe, beyond >= 0)
    gaps = label_parts(gap_faces, len(rows))
    endless = border[rows] | ~inside(vertices[rows], np.full(3, -_OUTSIDE), np.full(3, 1 + _OUTSIDE))
    large = np.bincount(gaps, (depths[rows] > _GAP_DEPTH) | endless) > 0
    large |= np.bincount(gaps, (cell_sizes[rows] / spacings[rows]) ** 2) > _GAP_AREA
    beyond[rows[~large[gaps]]] = -1
    beyond[border] = _BORDER
    return _cut(vertices, faces, beyond)


def _cut(vertices: Floats, faces: Indices, beyond: Singles) -> Cut:
    """The part of the mesh where `beyond`, linear on each face, is negative."""
    within = beyond < 0
    counts = corners_in(faces, within)
    rows = np.flatnonzero((counts == 1) | (counts == 2))
    crossed, tips = faces[rows], counts[rows] == 1
    odd = (within[crossed] == tips[:, None]).argmax(axis=1)  # The corner that is alone on its side.
    a, b, c = np.take_along_axis(crossed, (odd[:, None] + np.arange(3)) % 3, axis=1).T
    edges = np.sort(np.column_stack([np.r_[a, a], np.r_[b, c]]), axis=1).astype(np.int64)
    keys, made = np.unique(edges[:, 0] << 32 | edges[:, 1], return_inverse=True)
    tails, heads, (ab, ac) = keys >> 32, keys & 0xFFFFFFFF, (len(vertices) + made).astype(np.int32).reshape(2, -1)
    shares = np.clip(beyond[tails] / (beyond[tails] - beyond[heads]), _END_MARGIN, 1 - _END_MARGIN)[:, None]
    vertices = np.vstack([vertices, vertices[tails] + shares * (vertices[heads] - vertices[tails])])
    rims = np.column_stack([a, ab, ac])[tips], np.column_stack([ab, b, c])[~tips], np.column_stack([ab, c, ac])[~tips]
    parents = np.r_[np.flatnonzero(counts == 3), rows[tips], rows[~tips], rows[~tips]]
    faces, rows = keep_vertices(np.vstack([faces, *rims]), np.r_[within, np.ones(len(keys), bool)])
    ends = np.repeat(rows.astype(np.int32)[:, None], 2, axis=1)
    ends[len(rows) - len(keys) :] = np.where(within[tails], [tails, heads], [heads, tails]).T
    return Cut(vertices.take(rows, axis=0), faces, ends, parents)


@kernel
def _measure(
    start: int, stop: int, outline: Outline, vertices: Floats, found: Indices, depths: Singles, spacings: Singles
) -> None:
    """Each vertex's distance from the middle of its nearest samples, in their spacings, and that spacing."""
    for vertex in range(start, stop):
        x = y = z = spacing = 0.0
        for rank in range(_NEAREST):
            sample = found[vertex, rank]
            x += outline.tree.points[sample, 0] - vertices[vertex, 0]
            y += outline.tree.points[sample, 1] - vertices[vertex, 1]
            z += outline.tree.points[sample, 2] - vertices[vertex, 2]
            spacing += outline.spacings[sample]
        depths[vertex], spacings[vertex] = np.sqrt(x * x + y * y + z * z) / spacing, spacing / _NEAREST


@kernel
def _sum_faces(faces: Indices, values: Singles, sums: Singles) -> None:
    for face in range(len(faces)):
        total = values[faces[face, 0]] + values[faces[face, 1]] + values[faces[face, 2]]
        for corner in range(3):
            sums[faces[face, corner], 0] += total
            sums[faces[face, corner], 1] += 3
