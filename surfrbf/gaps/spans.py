"""Spans the gaps of a scene with the Delaunay triangles of their rim, as a surveyor's triangulated network does.

What is missing from a scene is water or a shadow, and continuing the banks far would dig a crater. The triangles stay
within the hull of the rim, however it runs: around islands, or along a river that leaves the scan.
"""

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Flags, Floats, Indices
from surfrbf.gaps.continuation import projected
from surfrbf.gaps.membrane import Membrane, joined, one_to_a_cell, widest_cells
from surfrbf.gaps.survey import CREASE, Gaps
from surfrbf.mesh.extract.trim import GAP_RADIUS
from surfrbf.rbf.field import Field
from surfrbf.space.neighbors import nearest
from surfrbf.space.vectors import lengths, units

_WIDEST = 10.0  # In spacings: the default `fill`. A block is about as wide, so its own fit spans such a gap well.


def to_span(gaps: Gaps, samples: Samples, fill: float | None) -> Flags:
    """The triangles across gaps of at most `fill`. By default they must also be of one face with their corners."""
    spacings, (normals, widths) = (
        samples.spacings[gaps.triangles],
        _circles(samples.dipoles.tree.points[gaps.triangles]),
    )
    cosines = np.einsum("tc,tkc->tk", normals, samples.normals[gaps.triangles])
    facing = cosines.sum(axis=1) > 0 if fill else cosines.min(axis=1) > np.cos(CREASE)
    narrow = np.maximum(widths, 2 * gaps.depths) <= (fill or _WIDEST * spacings.mean(axis=1))
    return facing & narrow & (widths > 2 * GAP_RADIUS * spacings.min(axis=1))


def sample_triangles(triangles: Indices, samples: Samples, field: Field) -> Membrane:
    """They are halved until their pieces are as small as the cells. A small gap keeps the field's own surface."""
    pieces = samples.dipoles.tree.points[triangles]
    densest = triangles[np.arange(len(triangles)), samples.spacings[triangles].argmin(axis=1)]
    (normals, widths), owners, found = _circles(pieces), np.arange(len(triangles)), []
    is_small = widths <= _WIDEST * samples.spacings[densest]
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
