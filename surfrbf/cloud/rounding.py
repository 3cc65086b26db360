"""Finds coordinates that were rounded to single precision far from the origin, and turns their steps into noise.

Where a step is wider than the spacing, the points lie in layers, which pass for scan lines, thin walls or contours.
Each point is then moved to a random place among those that it may have been rounded from (dithering). No
detail is finer than a step, so the samples are a step apart.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.cloud.scale import MOST_STRIDE
from surfrbf.core.arrays import PROBES, SUBSAMPLE, Floats, subsample, subsample_runs
from surfrbf.space.frame import Frame
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import morton_order
from surfrbf.space.tree import build_tree

_REPRINTED = 0.0125  # Of the step: how far a later export with two decimals may have moved a rounded coordinate.
_HARMLESS = 0.25  # In spacings: such steps leave noise of a fourteenth of one.
_STREAM = 0x5EED  # Any number: a simulated scan may have been drawn from the stream of a plain seed.
_LAYERED = 1.2  # In spacings. Finer steps are measured like other noise, and an exact grid has steps of one.


class Rounding(NamedTuple):
    """The widest step in the scan's units; and if the points lie in layers, the stride that thins them to that step."""

    step: float
    stride: int


def find_rounding(points: Floats, frame: Frame) -> Rounding | None:
    """None unless the steps matter. The points are finite, and in the scan's units."""
    if not (step := _step(subsample(points, PROBES))):
        return None
    spacings = step / frame.side / _spacing(points, frame)
    stride = min(4 ** int(np.ceil(np.log2(spacings))), MOST_STRIDE) if spacings > _LAYERED else 1
    return Rounding(step, stride) if spacings > _HARMLESS else None


def dithered(points: Floats, seed: int) -> Floats:
    """Each point, moved by up to half of its own step along each axis."""
    rng = np.random.default_rng([seed, _STREAM])
    return points + rng.uniform(-0.5, 0.5, points.shape) * np.spacing(points.astype(np.float32))


def _step(points: Floats) -> float:
    """Zero if single precision does not hold them, or if an axis that is far out has round numbers, as on a grid.

    Rounding sets the last bit of half of the values, and round numbers leave it unused.
    """
    with np.errstate(all="ignore"):
        singles = points.astype(np.float32)
        steps = np.abs(np.spacing(singles))
        widest, used = (np.quantile(each, 0.9, axis=0) for each in (steps, steps * (singles.view(np.int32) & 1)))
        step = float(widest.max())
        is_held = np.mean(np.abs(singles - points).max(axis=1) < _REPRINTED * step) > 0.9
        is_round = (used == 0) & (widest > _REPRINTED * step) & (np.ptp(points, axis=0) > step)
    return step if is_held and not is_round.any() else 0.0


def _spacing(points: Floats, frame: Frame) -> float:
    """As it was before the rounding. Rows are drawn at random, since a stride through a grid may leave only lines."""
    rows = np.random.default_rng(0).choice(len(points), min(len(points), SUBSAMPLE), replace=False)
    some = frame.to_unit(points[np.sort(rows)])
    tree = build_tree(some := some[morton_order(some)])
    radii = nearest(tree, subsample_runs(some, PROBES), min(NEIGHBORS, len(some)))[1]
    return float(np.median(radii) * np.sqrt(np.pi / NEIGHBORS * len(some) / len(points)))
