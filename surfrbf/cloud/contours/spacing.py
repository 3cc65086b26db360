"""How far apart the points to fit may be: near enough that a neighborhood spans a surface, and only one."""

import numpy as np

from surfrbf.cloud.contours.curves import THINNEST, Curve, clearances, width
from surfrbf.core.arrays import Floats

_CELLS_PER_GAP = 3  # Brings the new points near enough for a neighborhood to span a surface.
_CELLS_PER_WIDTH = 2.5  # And keeps a neighborhood on one side of a thin vessel or wall.
_MOST_STEPS = 5  # With a coarser cell, the neighborhoods on a contour would hold no new point.


def cell_size(regions: list[list[Curve]], gap: float, step: float) -> float:
    """The spacing that suits these regions on the whole, in slices `gap` apart whose points are `step` apart."""
    thinnest = min(width(curves) for curves in regions)
    return min(gap / _CELLS_PER_GAP, _MOST_STEPS * step, max(thinnest / _CELLS_PER_WIDTH, step))


def local_sizes(curve: Curve, cell: float, step: float) -> Floats:
    """(m,) the spacing at each spot: the cell, or less where the curve comes near its own other side."""
    gaps = clearances(curve, _CELLS_PER_WIDTH * cell)[0]
    return np.minimum(np.maximum(gaps / _CELLS_PER_WIDTH, THINNEST * step), cell)
