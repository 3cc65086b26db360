"""The skin of an object whose noise is as thick as its parts, so that no plane fits anywhere.

Each point first faces the side that it can be seen from, and then follows the slope of the blurred winding number.
The skin is the level of that number which passes through the midst of the points.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.cloud.orient.visibility import SKY, visibilities
from surfrbf.core.arrays import PROBES, Floats, Singles, subsample
from surfrbf.core.geometry import Cloud
from surfrbf.space.density import density
from surfrbf.space.neighbors import nearest
from surfrbf.space.smooth_winding import smooth_winding
from surfrbf.space.tree import PointTree, build_tree
from surfrbf.space.vectors import lengths, units
from surfrbf.space.winding import Dipoles, make_dipoles

_THINNEST = 0.003  # Of the diagonal. Under thinner noise, planes fit, and a subsample would lose detail.
_THICKEST = 0.0125  # Over this, a cloud is taken for a solid even if it could be a single sheet.
_TWO_SIDED = 0.06  # A point of a single sheet is seen from both ends of this share of the lines that see it.
_MOST_POINTS = 100_000
_WIDE = 5.0  # In deviations: a kernel that spans the noise, and how deep a point can be seen.
_BLUR = 0.7  # In deviations: more rounds off the edges, and less leaves bumps.
_ROUNDS = 4


def thick_skin(tree: PointTree, closed: bool) -> Cloud | None:
    """None if the noise is thin, or if the cloud is a sheet that encloses nothing and need not be `closed`."""
    deviation, diagonal = _deviation(tree), float(lengths(tree.boxes[0, 3:] - tree.boxes[0, :3]))
    if deviation < _THINNEST * diagonal:
        return None
    tree, areas = _core(tree, deviation)
    points, spacings = tree.points, np.sqrt(areas)
    seen = visibilities(points, None, spacings * np.float32(1.5), np.full(len(points), _WIDE * deviation, np.float32))
    two_sided = np.minimum(*seen).mean(axis=0) > _TWO_SIDED * np.maximum(*seen).mean(axis=0)
    if not closed and two_sided.mean() > 3 / 4 and deviation < _THICKEST * diagonal:
        return None
    normals, widths = units((seen[0] - seen[1]).T @ SKY).astype(np.float32), np.maximum(_BLUR * deviation, spacings)
    for _ in range(_ROUNDS):
        normals = units(smooth_winding(make_dipoles(tree, normals, areas), points, widths)[1])
    dipoles = make_dipoles(tree, normals, areas)
    some = slice(None, None, 1 + int((_BLUR * deviation) ** 2 / np.median(areas)))
    return _level_set(dipoles, points[some].copy(), widths[some], deviation)


def _deviation(tree: PointTree) -> float:
    """The standard deviation across the cloud, from the radius R at which its dimension falls from 3 to 2.5.

    There the kernel's variance, R² / 11, is that of the difference of two points' heights.
    """
    probes = subsample(tree.points, PROBES).copy()
    radius, before = float(np.median(nearest(tree, probes, NEIGHBORS)[1])), 3.0
    inner = density(tree, probes, radius)[0].mean() - 1
    while True:
        outer = density(tree, probes, np.sqrt(2) * radius)[0].mean() - 1
        if (dimension := 2 * np.log2(outer / inner)) < 2.5:
            return radius * 2 ** ((before - 2.5) / (before - dimension) / 2 - 0.25) / np.sqrt(22)
        radius, inner, before = np.sqrt(2) * radius, outer, dimension


def _core(tree: PointTree, deviation: float) -> tuple[PointTree, Singles]:
    """A subsample without the sparse fringe, which would hide the rest, and the area of surface for each point."""
    points = subsample(tree.points, _MOST_POINTS).copy()
    coarse, wide = build_tree(subsample(points).copy()), _WIDE * deviation
    near = density(coarse, points, wide / 2)[0]
    points = points[near > 0.1 * np.median(near)]
    areas = np.pi / 4 * wide**2 * len(coarse.points) / len(points) / (density(coarse, points, wide)[0] + 1)
    return build_tree(points), areas.astype(np.float32)


def _level_set(dipoles: Dipoles, spots: Floats, widths: Singles, deviation: float) -> Cloud:
    """The spots moved, by Newton's method, to where the winding number is its mean at the points around."""
    tree, numbers, wide = build_tree(spots), smooth_winding(dipoles, spots, widths)[0].copy(), _WIDE * deviation
    for _ in range(_ROUNDS + 1):
        levels = density(tree, spots, wide, numbers)[0] / (density(tree, spots, wide)[0] + 1e-9)
        values, slopes = smooth_winding(dipoles, spots, widths)
        steps = (values - levels) / lengths(slopes) / deviation
        spots = spots + (deviation * np.clip(steps, -1, 1))[:, None] * units(slopes)
    arrived = (np.abs(steps) < 0.1) & (lengths(slopes) > 0.3 * np.median(lengths(slopes)))
    return Cloud(spots[arrived], units(slopes[arrived]))
