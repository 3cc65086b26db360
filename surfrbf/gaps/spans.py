"""Spans the gaps of a scene with the Delaunay triangles of their rim, as a surveyor's triangulated network does.

What is missing from a scene is water or a shadow, and continuing the banks far would dig a crater. The triangles stay
within the hull of the rim, however it runs: around islands, or along a river that leaves the scan.
"""

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Flags, Floats, Indices
from surfrbf.gaps.continuation import projected
from surfrbf.gaps.finding import CREASE, Gaps, side_keys
from surfrbf.gaps.membrane import Membrane, joined, one_to_a_cell, widest_cells
from surfrbf.mesh.extract.trim import GAP_RADIUS
from surfrbf.mesh.topology.parts import label_parts
from surfrbf.rbf.field import Field
from surfrbf.space.neighbors import nearest
from surfrbf.space.vectors import lengths, units

_WIDEST = 10.0  # In spacings: the default `fill`. A block is about as wide, so its own fit spans such a gap well.


def to_span(gaps: Gaps, samples: Samples, fill: float | None) -> Flags:
    """The triangles across gaps of at most `fill`. By default a gap must also be a hole in a single face."""
    corners, spacings = samples.dipoles.tree.points[gaps.triangles], samples.spacings[gaps.triangles]
    normals, widths = _circles(corners)
    cosines = np.einsum("tc,tkc->tk", normals, samples.normals[gaps.triangles])
    is_gap, widths = widths > 2 * GAP_RADIUS * spacings.min(axis=1), np.maximum(widths, 2 * gaps.depths)
    if fill:
        return is_gap & (widths <= fill) & (cosines.sum(axis=1) > 0)
    passable = lengths(corners - corners[:, [1, 2, 0]]) > GAP_RADIUS * (spacings + spacings[:, [1, 2, 0]])
    holes = _joined_across(gaps.triangles, passable)
    is_open = np.bincount(holes, widths > _WIDEST * spacings.mean(axis=1))[holes] > 0
    return is_gap & ~is_open & ((cosines * (1 - samples.clutter[gaps.triangles])).min(axis=1) > np.cos(CREASE))


def in_small_gaps(triangles: Indices, samples: Samples) -> Flags:
    """Which of the triangles are part of a gap that is nowhere too wide for the blocks' own fits."""
    gaps, widths = _joined_across(triangles, triangles >= 0), _circles(samples.dipoles.tree.points[triangles])[1]
    return np.bincount(gaps, widths > _WIDEST * samples.spacings[triangles].min(axis=1))[gaps] == 0


def _joined_across(triangles: Indices, passable: Flags) -> Indices:
    """A label (t,) that is the same for triangles which share one of the `passable` (t, 3) sides."""
    owners = np.nonzero(passable)[0]
    _, firsts, which = np.unique(side_keys(triangles)[passable], return_index=True, return_inverse=True)
    return label_parts(np.column_stack([owners, owners, owners[firsts][which]]).astype(np.int32), len(triangles))


def sample_triangles(triangles: Indices, is_small: Flags, samples: Samples, field: Field) -> Membrane:
    """They are halved until their pieces are as small as the cells. A small gap keeps the field's own surface."""
    pieces = samples.dipoles.tree.points[triangles]
    densest = triangles[np.arange(len(triangles)), samples.spacings[triangles].argmin(axis=1)]
    normals, owners, found = _circles(pieces)[0], np.arange(len(triangles)), []
    while len(pieces):
        middles, sides = pieces.mean(axis=1), lengths(pieces - pieces[:, [1, 2, 0]])
        depths = nearest(samples.dipoles.tree, middles, 1)[1]
        cells = 2 ** np.floor(np.log2(widest_cells(samples.spacings[densest[owners]], depths), dtype=float))
        done, level = sides.max(axis=1) <= 2 * cells, Membrane(middles, normals[owners], cells, densest[owners], depths)
        found += [level.rows(done & ~is_small[owners]), projected(level.rows(done & is_small[owners]), field)]
        pieces, owners = _halved(pieces[~done], sides[~done].argmax(axis=1)), np.repeat(owners[~done], 2)
    return one_to_a_cell(joined(found))


def _circles(corners: Floats) -> tuple[Floats, Floats]:
    """The normals and diameters of the circles through (t, 3, 3) triangles."""
    sides = corners - corners[:, [1, 2, 0]]
    doubled = np.cross(sides[:, 0], sides[:, 1])
    return units(doubled), lengths(sides).prod(axis=1) / lengths(doubled)


def _halved(pieces: Floats, longest: np.ndarray) -> Floats:
    """Each of the (k, 3, 3) triangles, cut across the side that starts at that corner."""
    a, b, c = np.take_along_axis(pieces, ((longest[:, None] + np.arange(3)) % 3)[..., None], axis=1).transpose(1, 0, 2)
    return np.stack([a, (a + b) / 2, c, (a + b) / 2, b, c], axis=1).reshape(-1, 3, 3)
