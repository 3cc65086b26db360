"""Recognizes a stack of contours, as traced on CT or MR slices."""

from typing import NamedTuple

import numpy as np

from surfrbf.arrays import Floats, Ints
from surfrbf.cloud.patches import BREADTH, THICKNESS
from surfrbf.cloud.survey import Survey

_WITNESSES = 4000
_FEWEST_SLICES = 3
_SPARSER = 2.5  # Slices closer than this many steps along a contour are an ordinary cloud.
_FLAT = 0.1  # In steps: how far a point may be from its slice.


class Stack(NamedTuple):
    """axes : (3, 3) rows that span the slices, and then their normal.
    levels : (s,) the slices' heights along the normal, rising.
    slices : (n,) each point's slice.
    step : the typical distance between neighbors on a contour.
    """

    axes: Floats
    levels: Floats
    slices: Ints
    step: float


def find_stack(cloud: Survey) -> Stack | None:
    """The parallel planes, far apart, that all points lie in; whether they hold closed contours is yet to be seen."""
    some = slice(None, None, 1 + len(cloud.radii) // _WITNESSES)
    points = cloud.tree.points
    step = float(np.median(np.linalg.norm(points[cloud.neighbors[some, 2]] - points[some], axis=1)))
    shapes, planes = cloud.patches.shapes[:, some], cloud.patches.normals[some].astype(float)
    curved = planes * (shapes[BREADTH] > 10 * shapes[THICKNESS])[:, None] * shapes[BREADTH, :, None]
    for normal in (*np.eye(3)[::-1], np.linalg.eigh(curved.T @ curved)[1][:, -1]):
        if _levels(points[some] @ normal, step) is not None and (levels := _levels(points @ normal, step)) is not None:
            slices = np.searchsorted((levels[1:] + levels[:-1]) / 2, points @ normal)
            return Stack(np.vstack([np.linalg.svd(normal[None])[2][1:], normal]), levels, slices, step)
    return None


def _levels(heights: Floats, step: float) -> Floats | None:
    ranked = np.sort(heights)
    breaks = np.flatnonzero(np.diff(ranked) > _FLAT * step)
    lows, highs = ranked[np.r_[0, breaks + 1]], ranked[np.r_[breaks, -1]]
    if len(lows) < _FEWEST_SLICES or (highs - lows).max() > 2 * _FLAT * step:
        return None
    return (lows + highs) / 2 if np.quantile(np.diff(lows), 0.1) > _SPARSER * step else None
