"""Continues a face smoothly across a gap, with one fit to all the samples around it.

The blocks in a wide gap each see only a part of its rim, so their own fits would meet in steps.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.cloud.samples import Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices
from surfrbf.gaps.membrane import Membrane
from surfrbf.rbf.field import Field, projected
from surfrbf.rbf.fit import fit_field
from surfrbf.rbf.rows import MOST_POINTS
from surfrbf.rbf.targets import make_targets
from surfrbf.space.frame import bounds
from surfrbf.space.neighbors import nearest
from surfrbf.space.octree import Octree
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import PointTree, build_tree, points_in
from surfrbf.space.vectors import lengths
from surfrbf.space.winding import make_dipoles

_BAND = 0.1  # Of the gap's width: enough to show the curvature that carries across it.


def continued(membrane: Membrane, corners: Floats, samples: Samples) -> Membrane:
    """The membrane across one gap, moved onto the surface that continues the samples around its `corners`."""
    points, normals, steps = projected(_fit_around(corners, samples), membrane.points, membrane.depths / 2)
    return membrane._replace(points=points, normals=normals).rows(np.abs(steps) < membrane.spacings / 10)


def _around(corners: Floats, tree: PointTree) -> Indices:
    """The samples along the rim, and a thinned band behind them whose width goes with the gap's."""
    near = np.unique(nearest(tree, corners, min(NEIGHBORS, len(tree.points)))[0])
    low, high = bounds(corners)
    width = _BAND * float((high - low).max())
    wide = points_in(tree, (low + high) / 2, (high - low).max() / 2 + width, MOST_POINTS // 2)
    wide = wide[nearest(index_points(corners)[0], tree.points[wide], 1)[1] < width]
    return np.union1d(near[:: 1 + 2 * len(near) // MOST_POINTS], wide)


def _fit_around(corners: Floats, samples: Samples) -> Field:
    """A field of one block. It is fitted as an open sheet, since the winding number would pull it flat."""
    rows = _around(corners, samples.dipoles.tree)
    tree = build_tree(samples.dipoles.tree.points[rows], in_morton_order=False)
    columns: dict = {name: values[rows] for name, values in samples._asdict().items() if isinstance(values, np.ndarray)}
    band = samples._replace(dipoles=make_dipoles(tree, columns["normals"], columns["spacings"] ** 2), **columns)
    low, high = bounds(tree.points)
    cube = np.r_[(low + high) / 2, lengths(high - low) / 2]
    octree = Octree(np.full(1, -1, np.int32), np.zeros((1, 4), np.int32), cube[None])
    return fit_field(octree, band, make_targets(Tiling(), tree, band, False, None, 1.0))
