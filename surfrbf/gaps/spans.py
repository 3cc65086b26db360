"""Spans the gaps of a scene with the Delaunay triangles of their rim, as a surveyor's triangulated network does.

What is missing from a scene is water or a shadow, and continuing the banks far would dig a crater. Wide triangles stay
within the hull of the rim, however it runs: around islands, or along a river that leaves the scan. Narrow ones arch.
"""

import numpy as np

from surfrbf.cloud.normals import SURE
from surfrbf.cloud.samples import GAP_RADIUS, Samples
from surfrbf.core.arrays import Flags, Floats, Indices
from surfrbf.gaps.finding import CREASE, Gaps, side_keys
from surfrbf.gaps.membrane import Membrane, joined, one_to_a_cell, widest_cells
from surfrbf.mesh.extract.trim import MARGIN
from surfrbf.mesh.topology.parts import label_parts
from surfrbf.space.neighbors import nearest
from surfrbf.space.vectors import dots, lengths, units

_WIDEST = 12.0  # In spacings: the default `fill`. The normals on a rim foretell the surface about so far.
_IN_PLANE = 0.96  # The cosine, of 16°, within which a triangle runs along a sample's face.


def to_span(gaps: Gaps, samples: Samples, fill: float | None, has_rays: bool) -> Flags:
    """The triangles across gaps of at most `fill`. By default it must be a hole in a single face.

    Where rays can refute it, a triangle need only lie in the plane of two corners, as between scan lines at a wall.
    """
    corners, spacings = samples.dipoles.tree.points[gaps.triangles], samples.spacings[gaps.triangles]
    normals, widths = _circles(corners)
    cosines = np.einsum("tc,tkc->tk", normals, samples.normals[gaps.triangles])
    is_astray = gaps.depths > widths  # Such a face is no part of this gap: it closes the field far behind the scene.
    is_gap, widths = widths > 2 * GAP_RADIUS * spacings.min(axis=1), np.maximum(widths, 2 * gaps.depths)
    if fill:
        return is_gap & (widths <= fill) & (cosines.sum(axis=1) > 0)
    passable = lengths(corners - corners[:, [1, 2, 0]]) > GAP_RADIUS * (spacings + spacings[:, [1, 2, 0]])
    holes = _joined_across(gaps.triangles, passable & ~is_astray[:, None])
    # Each triangle has a say by its size, so that a few between dense corners do not keep sparse water open.
    is_open = np.bincount(holes, widths**2 * np.sign(widths - _WIDEST * spacings.mean(axis=1)))[holes] > 0
    is_sure = samples.confidence[gaps.triangles] > SURE
    cosines *= is_sure * (1 - samples.clutter[gaps.triangles])
    spanned = is_gap & ~is_open & (cosines.min(axis=1) > np.cos(CREASE))
    if has_rays:
        in_plane = cosines > _IN_PLANE
        rows = np.flatnonzero((in_plane.sum(axis=1) > 1) & (widths <= _WIDEST * spacings.max(axis=1)))
        spanned[rows] |= in_plane[rows].all(axis=1) | ~_recede(gaps.triangles[rows], in_plane[rows], samples)
    return spanned


def _recede(triangles: Indices, in_plane: Flags, samples: Samples) -> Flags:
    """Whether each falls behind the face of its `in_plane` corners. Then it spans a shadow, where no ray refutes it."""
    corners = samples.dipoles.tree.points[triangles]
    heights = dots(corners[:, :, None] - corners[:, None], samples.normals[triangles][:, None]).min(axis=1)
    return ((heights < -MARGIN * samples.spacings[triangles]) | ~in_plane).all(axis=1)


def _joined_across(triangles: Indices, passable: Flags) -> Indices:
    """A label (t,) that is the same for triangles which share one of the `passable` (t, 3) sides."""
    owners = np.nonzero(passable)[0]
    _, firsts, which = np.unique(side_keys(triangles)[passable], return_index=True, return_inverse=True)
    return label_parts(np.column_stack([owners, owners, owners[firsts][which]]).astype(np.int32), len(triangles))


def sample_triangles(triangles: Indices, samples: Samples) -> Membrane:
    """They are halved until their pieces are as small as the cells."""
    pieces = samples.dipoles.tree.points[triangles]
    densest = triangles[np.arange(len(triangles)), samples.spacings[triangles].argmin(axis=1)]
    (normals, widths), owners, found = _circles(pieces), np.arange(len(triangles)), []
    is_narrow = widths <= _WIDEST * samples.spacings[triangles].mean(axis=1)
    while len(pieces):
        middles, sides = pieces.mean(axis=1), lengths(pieces - pieces[:, [1, 2, 0]])
        depths = nearest(samples.dipoles.tree, middles, 1)[1]
        cells = 2 ** np.floor(np.log2(widest_cells(samples.spacings[densest[owners]], depths), dtype=float))
        done, level = sides.max(axis=1) <= 2 * cells, Membrane(middles, normals[owners], cells, densest[owners], depths)
        arched = done & is_narrow[owners] & (depths > cells)  # Nearer the rim, the samples hold the surface.
        found += [
            level.rows(done & ~is_narrow[owners]),
            _arched(level.rows(arched), triangles[owners[arched]], samples),
        ]
        pieces, owners = _halved(pieces[~done], sides[~done].argmax(axis=1)), np.repeat(owners[~done], 2)
    return one_to_a_cell(joined(found))


def _arched(flat: Membrane, triangles: Indices, samples: Samples) -> Membrane:
    """Each point, lifted onto the quadric over its (n, 3) triangle.

    A side arches as far as the normals at both of its ends agree, so one from a bank to level water stays straight.
    """
    corners, normals, ahead = samples.dipoles.tree.points[triangles], samples.normals[triangles], [1, 2, 0]
    sides = corners[:, ahead] - corners
    starts, ends = -np.einsum("nkc,nkc->nk", sides, normals), np.einsum("nkc,nkc->nk", sides, normals[:, ahead])
    arches = np.median([starts, ends, np.zeros_like(ends)], axis=0)
    # The barycentric coordinates, and their gradients.
    slopes = np.cross(flat.normals[:, None], sides[:, ahead]) / lengths(np.cross(sides[:, :1], sides[:, 1:2]))[:, None]
    shares = 1 + np.einsum("nkc,nkc->nk", slopes, flat.points[:, None] - corners)
    heights = (arches * shares * shares[:, ahead]).sum(axis=1)
    tilts = np.einsum("nk,nkc->nc", arches * shares[:, ahead] + (arches * shares)[:, [2, 0, 1]], slopes)
    return flat._replace(points=flat.points + heights[:, None] * flat.normals, normals=units(flat.normals - tilts))


def _circles(corners: Floats) -> tuple[Floats, Floats]:
    """The normals and diameters of the circles through (t, 3, 3) triangles."""
    sides = corners - corners[:, [1, 2, 0]]
    doubled = np.cross(sides[:, 0], sides[:, 1])
    return units(doubled), lengths(sides).prod(axis=1) / lengths(doubled)


def _halved(pieces: Floats, longest: np.ndarray) -> Floats:
    """Each of the (k, 3, 3) triangles, cut across the side that starts at that corner."""
    a, b, c = np.take_along_axis(pieces, ((longest[:, None] + np.arange(3)) % 3)[..., None], axis=1).transpose(1, 0, 2)
    return np.stack([a, (a + b) / 2, c, (a + b) / 2, b, c], axis=1).reshape(-1, 3, 3)
