"""Spans the gaps of a scene with the Delaunay triangles of their rim, as a survey's triangulated network does.

What is missing from a scene is water or a shadow, and continuing the banks would dig a crater. The triangles stay
within the hull of the rim, however it runs: around islands, or along a river that leaves the scan.
"""

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Flags, Floats, Indices
from surfrbf.gaps.membrane import Membrane, joined, widest_cells
from surfrbf.gaps.survey import CREASE, Gaps
from surfrbf.mesh.extract.trim import GAP_RADIUS
from surfrbf.space.neighbors import nearest
from surfrbf.space.vectors import lengths, units


def narrow(gaps: Gaps, samples: Samples, fill: float | None) -> Flags:
    """Which triangles span a gap of at most `fill`; by default, one that is no gap to their sparsest corner."""
    corners = samples.dipoles.tree.points[gaps.triangles]
    sides = corners - corners[:, [1, 2, 0]]
    doubled = np.cross(sides[:, 0], sides[:, 1])
    widths = np.maximum(lengths(sides).prod(axis=1) / lengths(doubled), 2 * gaps.depths)
    widest = fill or float(__import__("os").environ.get("W", 8)) * samples.spacings[gaps.triangles].max(axis=1)
    cosines = np.einsum("tc,tkc->tk", units(doubled), samples.normals[gaps.triangles])
    return (widths <= widest) & (cosines.sum(axis=1) > 0 if fill else cosines.min(axis=1) > np.cos(CREASE))


def sample_triangles(triangles: Indices, samples: Samples) -> Membrane:
    """The triangles are halved until their pieces are as small as the cells, and each cell keeps one piece's middle."""
    pieces = samples.dipoles.tree.points[triangles]
    normals = units(np.cross(pieces[:, 1] - pieces[:, 0], pieces[:, 2] - pieces[:, 0]))
    densest = triangles[np.arange(len(triangles)), samples.spacings[triangles].argmin(axis=1)]
    owners, found = np.arange(len(triangles)), []
    while len(pieces):
        middles, sides = pieces.mean(axis=1), lengths(pieces - pieces[:, [1, 2, 0]])
        depths = nearest(samples.dipoles.tree, middles, 1)[1]
        cells = 2 ** np.floor(np.log2(widest_cells(samples.spacings[densest[owners]], depths), dtype=float))
        done = sides.max(axis=1) <= 2 * cells
        found.append(Membrane(middles, normals[owners], cells, densest[owners], depths).rows(done))
        pieces, owners = _halved(pieces[~done], sides[~done].argmax(axis=1)), np.repeat(owners[~done], 2)
    membrane = joined(found)
    places = np.column_stack([membrane.points // membrane.spacings[:, None], membrane.spacings])
    return membrane.rows(np.unique(places.view("V32"), return_index=True)[1])


def _halved(pieces: Floats, longest: np.ndarray) -> Floats:
    """Each of the (k, 3, 3) triangles, cut across the side that starts at that corner."""
    a, b, c = np.take_along_axis(pieces, ((longest[:, None] + np.arange(3)) % 3)[..., None], axis=1).transpose(1, 0, 2)
    return np.stack([a, (a + b) / 2, c, (a + b) / 2, b, c], axis=1).reshape(-1, 3, 3)
