"""Continues a face smoothly across a gap, with one fit to all the samples around it.

The blocks in a wide gap each see only a part of its rim, so their own fits would meet in steps.
"""

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats
from surfrbf.gaps.membrane import Membrane
from surfrbf.rbf.field import Field, evaluate
from surfrbf.rbf.fit import fit_field
from surfrbf.rbf.rows import MOST_POINTS
from surfrbf.rbf.targets import make_targets
from surfrbf.space.frame import bounds
from surfrbf.space.neighbors import nearest
from surfrbf.space.octree import Octree
from surfrbf.space.tree import build_tree
from surfrbf.space.vectors import lengths
from surfrbf.space.winding import make_dipoles

_BAND = 16  # Samples around each corner of the rim: enough rows of them to show the curvature.
_NEWTON_STEPS = 6


def continued(membrane: Membrane, corners: Floats, samples: Samples) -> Membrane:
    """The membrane across one gap, moved onto the surface that continues the samples around its `corners`."""
    return projected(membrane, _fit_around(corners, samples))


def projected(membrane: Membrane, field: Field) -> Membrane:
    """Moved onto the zero set by Newton's method, without the points that do not settle there."""
    points = membrane.points
    for _ in range(_NEWTON_STEPS):
        probed = evaluate(field, points).astype(float)
        slopes = lengths(probed[:, 1:])
        above, normals = probed[:, 0] / slopes, probed[:, 1:] / slopes[:, None]
        points = points - np.clip(above, -membrane.depths / 2, membrane.depths / 2)[:, None] * normals
    return membrane._replace(points=points, normals=normals).rows(np.abs(above) < membrane.spacings / 10)


def _fit_around(corners: Floats, samples: Samples) -> Field:
    """A field of one block. It is fitted as an open sheet, since the winding number would pull it flat."""
    rows = np.unique(nearest(samples.dipoles.tree, corners, min(_BAND, len(samples.spacings)))[0])
    rows = rows[:: 1 + len(rows) // MOST_POINTS]
    tree = build_tree(samples.dipoles.tree.points[rows], in_morton_order=False)
    columns = {name: values[rows] for name, values in samples._asdict().items() if isinstance(values, np.ndarray)}
    band = samples._replace(dipoles=make_dipoles(tree, columns["normals"], columns["spacings"] ** 2), **columns)
    low, high = bounds(tree.points)
    cube = np.r_[(low + high) / 2, lengths(high - low) / 2]
    octree = Octree(np.full(1, -1, np.int32), np.zeros((1, 4), np.int32), cube[None])
    return fit_field(octree, band, make_targets(Tiling(), tree, band, False, None, 1.0))
