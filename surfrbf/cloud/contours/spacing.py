"""How far apart the points to fit may be: near enough that a neighborhood spans a surface, and only one."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_erosion

from surfrbf.cloud.contours.curves import Curve, clearances, width
from surfrbf.cloud.contours.stack import Stack
from surfrbf.core.arrays import Floats
from surfrbf.core.options import FEWEST_TRIANGLES, TRIANGLES_PER_POINT

_CELLS_PER_GAP = 3  # Brings the new points near enough for a neighborhood to span a surface.
_CELLS_PER_WIDTH = 2.5  # And keeps a neighborhood on one side of a thin vessel or wall.
_MOST_STEPS = 5  # With a coarser cell, the neighborhoods on a contour would hold no new point.
_WALL = 9  # A wall gets holes unless the square of its thickness is the area of about this many triangles.


class Spacing(NamedTuple):
    """step : the typical distance between neighbors on a contour.
    thinnest : the least thickness of an edge, and the distance between the new points there.
    """

    step: float
    thinnest: float

    @classmethod
    def of(cls, stack: Stack) -> "Spacing":
        """The least thickness is that which the default mesh can hold."""
        rings = [[loop.corners for loop in loops] for loops in stack.slices.values()]
        lengths = [sum(np.linalg.norm(r - np.roll(r, 1, axis=0), axis=1).sum() for r in each) for each in rings]
        area = np.gradient(list(stack.slices)) @ lengths
        triangles = max(TRIANGLES_PER_POINT * len(stack.traced), FEWEST_TRIANGLES)
        return cls(stack.step, float(np.sqrt(_WALL * area / triangles)))

    def cell(self, regions: list[list[Curve]], gap: float) -> float:
        """The spacing that suits these regions on the whole, in slices `gap` apart."""
        narrowest = min(width(curves) for curves in regions)
        return min(gap / _CELLS_PER_GAP, _MOST_STEPS * self.step, max(narrowest / _CELLS_PER_WIDTH, self.step))

    def along(self, curve: Curve, cell: float) -> Floats:
        """(m,) the spacing at each spot: the cell, or less where the curve comes near its own other side."""
        reach = _CELLS_PER_WIDTH * cell
        # The tip of an edge faces no other side, so each spot also heeds those along the curve from it.
        count = min(int(reach / curve.spacing), len(curve.spots) // 2)
        cone = -curve.spacing * np.abs(np.arange(-count, count + 1))
        gaps = grey_erosion(clearances(curve, reach)[0], structure=cone, mode="wrap")
        return np.minimum(np.maximum(gaps / _CELLS_PER_WIDTH, self.thinnest), cell)
