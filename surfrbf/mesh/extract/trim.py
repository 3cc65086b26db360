"""Cuts the gaps out of the mesh of an open scene, and with them all that lies beyond its data.

A gap is wherever an empty ball of a few spacings can reach, if it is centered on the surface or sinks well into it.
What remains is the morphological closing of the samples: it has no pinholes, and ends at the outermost of them.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.cloud.samples import GAP_RADIUS
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.mesh.topology.parts import corners_in, keep_vertices, on_border
from surfrbf.space.balls import Balls, covered, depths_in, make_balls
from surfrbf.space.columns import floors
from surfrbf.space.frame import bounds, inside
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import units

MARGIN = 0.38  # In spacings: the border lies this far past the samples, whose spacing is a little overestimated there.
_OUTSIDE = 0.1  # What reaches this far out of the unit cube is in a gap, however few spacings that is.
_END_MARGIN = 0.1  # A cut keeps this share of its edge away from the ends, so that it leaves no needles.


class Outline(NamedTuple):
    """What an open scene is trimmed to.

    balls : around the samples. No gap has its middle in one, not even for denser samples nearby.
    spacings : (m,) the samples'.
    fill : the widest gap to span, if that is set. It can only cut more away: a wide gap needs samples of its own.
    openings : (k, 3) the middles of further gaps, however narrow, which a ray passed through.
    sag : for terrain, how far the surface may lie below all the points around it on the map.
    """

    balls: Balls
    spacings: Singles
    fill: float | None
    openings: Floats
    sag: float | None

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


def make_outline(
    tiling: Tiling, tree: PointTree, spacings: Singles, fill: float | None, openings: Floats, sag: float | None
) -> Outline:
    radii = tiling.gathered(len(spacings), lambda rows: np.float32(GAP_RADIUS / 2) * spacings[rows])
    return Outline(make_balls(tiling, tree, radii), spacings, fill, openings, sag)


def trim(outline: Outline, vertices: Floats, faces: Indices, cell_sizes: Singles) -> Cut:
    """The part of a mesh that no gap's ball reaches. Where the mesher stopped following the surface, a gap begins."""
    found, distances = nearest(outline.tree, vertices, 1)
    spacings = outline.spacings[found[:, 0]]
    empty = distances > np.minimum(GAP_RADIUS * spacings, (outline.fill or np.inf) / 2)
    empty[empty] = ~covered(outline.balls, vertices[empty])
    empty |= on_border(faces, len(vertices)) | ~inside(vertices, np.full(3, -_OUTSIDE), np.full(3, 1 + _OUTSIDE))
    edge, rows = _edge_of(faces, empty), np.flatnonzero(~empty & (distances > spacings))
    empty[rows] = _stand_out(outline, vertices[rows], found[rows, 0])
    edge = np.union1d(edge, _edge_of(faces, empty))  # The new balls are smaller, and do not replace those.
    openings = outline.openings[inside(outline.openings, *bounds(vertices))] if len(outline.openings) else vertices[:0]
    middles, beyond = np.vstack([vertices[edge], openings]), -2 * cell_sizes
    if len(middles):
        tree, _ = index_points(middles)
        clearances, spacings = _clearances(outline, tree.points)
        beyond = depths_in(make_balls(Tiling(), tree, clearances - np.float32(MARGIN) * spacings), vertices, -beyond)
    if outline.sag:
        rows = np.flatnonzero(~empty & (distances > outline.sag))
        beyond[rows] = np.maximum(beyond[rows], sunk(outline.tree, vertices[rows], outline.sag))
    return _cut(vertices, faces, np.where(empty, 2 * cell_sizes, beyond))


def sunk(tree: PointTree, spots: Floats, sag: float) -> Floats:
    """By how much more than `sag` each spot lies below all points around it: in a crater, or in their shadow."""
    return floors(tree, spots, NEIGHBORS, sag) - spots[:, 2] - sag


def _edge_of(faces: Indices, empty: Flags) -> Indices:
    """The empty vertices beside others. The balls farther out reach nothing that theirs do not."""
    corners = faces[corners_in(faces, empty) % 3 > 0]
    return np.unique(corners[empty[corners]])


def _stand_out(outline: Outline, points: Floats, feet: Indices) -> Flags:
    """Whether each point is a spacing deep in an empty ball on the side away from its nearest sample, as on a bulge."""
    spacings = outline.spacings[feet]
    middles = points + units(points - outline.tree.points[feet]) * ((GAP_RADIUS - 1) * spacings[:, None])
    empty = nearest(outline.tree, middles, 1)[1] > GAP_RADIUS * spacings
    empty[empty] = ~covered(outline.balls, middles[empty])
    return empty


def _clearances(outline: Outline, points: Floats) -> tuple[Singles, Singles]:
    """The distance to the nearest sample, and its spacing."""
    found, distances = nearest(outline.tree, points, 1)
    return distances, outline.spacings[found[:, 0]]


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
    pieces = np.column_stack([a, ab, ac])[tips], np.column_stack([ab, b, c])[~tips], np.column_stack([ab, c, ac])[~tips]
    parents = np.r_[np.flatnonzero(counts == 3), rows[tips], rows[~tips], rows[~tips]]
    faces, rows = keep_vertices(np.vstack([faces, *pieces]), np.r_[within, np.ones(len(keys), bool)])
    ends = np.repeat(rows.astype(np.int32)[:, None], 2, axis=1)
    ends[len(rows) - len(keys) :] = np.where(within[tails], [tails, heads], [heads, tails]).T
    return Cut(vertices.take(rows, axis=0), faces, ends, parents)
