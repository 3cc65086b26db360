"""The skin of a cloud that fills a volume, such as the voxels of a segmentation: where its density falls to half."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import NEWTON_STEPS, subsample
from surfrbf.core.geometry import Cloud
from surfrbf.space.density import density
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, points_in
from surfrbf.space.vectors import lengths, units

_PROBES = 24
_COUNTS = (64, 256)  # Points under the kernel. The second spans slices that are up to four pixels apart.
_ROUND = 0.6  # A ball's least variance is over this share of its greatest; a sheet's, even a double one's, is under it.
_CENTERED = 0.22  # An inner point's offset from its ball's middle, over the spread. On a double sheet it is over 0.3.
_INNER = 0.2  # The share of the points that have such a ball around them, in a body four voxels thick.
_SHARP = 0.45  # A filled body ends abruptly, so nearly all points have this share of the density. Noise tails off.


class Filling(NamedTuple):
    """The kernel's radius, and the density inside."""

    radius: float
    inside: float


def find_filling(tree: PointTree) -> Filling | None:
    probes = subsample(tree.points, _PROBES).copy()
    cubes = [
        tree.points[points_in(tree, at, 4 * reach, 8192)] - at
        for at, reach in zip(probes, nearest(tree, probes, NEIGHBORS)[1], strict=True)
    ]
    around = [gaps[np.argsort(lengths(gaps))[: max(_COUNTS)]] for gaps in cubes]
    nearest_gaps = np.quantile([lengths(gaps[1]) for gaps in around], [0.25, 0.75])
    # Off a lattice, a thin body may be a noisy sheet, and the density under the small kernel varies too much.
    counts, inner = (_COUNTS, _INNER) if nearest_gaps[0] > 0.9 * nearest_gaps[1] else (_COUNTS[1:], 2 * _INNER)
    for count in counts:
        variances = np.linalg.eigvalsh([np.cov(gaps[:count].T) for gaps in around])
        offsets = lengths(np.array([gaps[:count].mean(axis=0) for gaps in around])) / np.sqrt(variances.sum(axis=1))
        if np.mean((variances[:, 0] > _ROUND * variances[:, 2]) & (offsets < _CENTERED)) > inner:
            radius = float(np.median([lengths(gaps[:count][-1]) for gaps in around]))
            low, high = np.quantile(density(tree, subsample(tree.points, 4000).copy(), radius)[0], [0.05, 0.9])
            return Filling(radius, high) if low > _SHARP * high else None
    return None


def filled_skin(tiling: Tiling, tree: PointTree, filling: Filling) -> Iterator[Cloud]:
    return tiling.map(_skin, ((tree, rows, filling) for rows in tiling.tiles(len(tree.points))))


def _skin(tree: PointTree, rows: slice, filling: Filling) -> Cloud:
    """The points near the outside, each moved down the slope of the density."""
    spots = tree.points[rows]
    spots = spots[density(tree, spots, filling.radius)[0] < 0.9 * filling.inside]
    for _ in range(NEWTON_STEPS):
        values, slopes = density(tree, spots, filling.radius)
        steps = (filling.inside / 2 - values) / lengths(slopes) / filling.radius
        spots = spots + (filling.radius * np.clip(steps, -0.3, 0.3))[:, None] * units(slopes)
    arrived = np.abs(steps) < 0.01
    return Cloud(spots[arrived], -units(slopes[arrived]).astype(np.float32))
