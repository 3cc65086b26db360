"""Cuts the gaps out of the mesh of an open scene, and with them all that lies beyond its data.

A gap is wherever an empty ball of a few spacings, centered on the surface, can reach. What remains is the morphological
closing of the samples: it has no pinholes, and its border runs along the outermost of them.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.mesh.topology.parts import corners_in, keep_vertices, on_border
from surfrbf.space.balls import Balls, covered, depths_in, make_balls
from surfrbf.space.frame import inside
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import PointTree

GAP_RADIUS = float(
    __import__("os").environ.get("G", 4)
)  # In spacings: the smallest empty ball that makes a gap. The local fits span anything narrower well.
_SAMPLING_RADIUS = float(
    __import__("os").environ.get("S", 2.5)
)  # Random points leave no larger ball empty, so nothing this close to any sample is a gap.
_MARGIN = 0.4  # In spacings: the border lies this far past the outermost samples.
_OUTSIDE = 0.1  # What reaches this far out of the unit cube is in a gap, however few spacings that is.
_END_MARGIN = 0.1  # A cut keeps this share of its edge away from the ends, so that it leaves no needles.


class Outline(NamedTuple):
    """The samples of an open scene, as balls of their sampling radius; their spacings (m,); the widest gap, if set.

    `fill` can only cut more away: a gap that is wider than GAP_RADIUS allows needs samples of its own.
    """

    balls: Balls
    spacings: Singles
    fill: float | None

    @property
    def tree(self) -> PointTree:
        return self.balls.tree


class Cut(NamedTuple):
    """A part of a mesh, and where it came from.

    ends : (v, 2) for a vertex on the cut, the inner and the outer end of its edge; for any other, itself twice.
    parents : (f,) the face that each is a part of.
    """

    vertices: Floats
    faces: Indices
    ends: Indices
    parents: Ints


def make_outline(tiling: Tiling, tree: PointTree, spacings: Singles, fill: float | None) -> Outline:
    radii = tiling.gathered(len(spacings), lambda rows: np.float32(_SAMPLING_RADIUS) * spacings[rows])
    return Outline(make_balls(tiling, tree, radii), spacings, fill)


def trim(outline: Outline, vertices: Floats, faces: Indices, cell_sizes: Singles) -> Cut:
    """The part of a mesh that no gap's ball reaches. Where the mesher stopped following the surface, a gap begins."""
    found, distances = nearest(outline.tree, vertices, 1)
    spacings, beyond = outline.spacings[found[:, 0]], -2 * cell_sizes
    empty = distances > np.minimum(GAP_RADIUS * spacings, (outline.fill or np.inf) / 2)
    empty[empty] = ~covered(outline.balls, vertices[empty])
    empty |= on_border(faces, len(vertices)) | ~inside(vertices, np.full(3, -_OUTSIDE), np.full(3, 1 + _OUTSIDE))
    corners = faces[corners_in(faces, empty) % 3 > 0]  # The balls farther out reach nothing that these do not.
    if (rows := np.unique(corners[empty[corners]])).size:
        middles, order = index_points(vertices[rows])
        radii = (distances[rows] - np.float32(_MARGIN) * spacings[rows])[order]
        beyond = depths_in(make_balls(Tiling(), middles, radii), vertices, 2 * cell_sizes)
    return _cut(vertices, faces, np.where(empty, 2 * cell_sizes, beyond))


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
