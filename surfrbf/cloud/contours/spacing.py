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
    finest : the least distance between new points anywhere. They then do not outnumber the default mesh's triangles.
    """

    step: float
    thinnest: float
    finest: float

    @classmethod
    def of(cls, stack: Stack) -> "Spacing | None":
        """The least thickness is that which the default mesh can hold. None if that is more than the contours span."""
        rings = [[Curve(loop.corners @ stack.axes[:2].T, 0.0) for loop in loops] for loops in stack.slices.values()]
        walls = np.gradient(list(stack.slices)) @ [sum(ring.perimeter for ring in each) for each in rings]
        ledges = np.abs(np.diff([0, *(sum(abs(ring.area) for ring in each) for each in rings), 0])).sum()
        triangles = max(TRIANGLES_PER_POINT * len(stack.traced), FEWEST_TRIANGLES)
        thinnest, finest = (float(np.sqrt(area / triangles)) for area in (_WALL * walls, walls + ledges))
        if thinnest > 2 * np.median([max(ring.radius for ring in each) for each in rings]):
            return None
        return cls(max(stack.step, finest / _MOST_STEPS), thinnest, finest)

    def cell(self, regions: list[list[Curve]], gap: float) -> float:
        """The spacing that suits these regions on the whole, in slices `gap` apart."""
        narrowest = min(width(curves) for curves in regions)
        cell = min(gap / _CELLS_PER_GAP, _MOST_STEPS * self.step, max(narrowest / _CELLS_PER_WIDTH, self.step))
        return max(cell, self.finest)

    def along(self, curve: Curve, cell: float) -> Floats:
        """(m,) the spacing at each spot: the cell, or less where the curve comes near its own other side."""
        reach = _CELLS_PER_WIDTH * cell
        # The tip of an edge faces no other side, so each spot also heeds those along the curve from it.
        count = min(int(reach / curve.spacing), len(curve.spots) // 2)
        cone = -curve.spacing * np.abs(np.arange(-count, count + 1))
        gaps = grey_erosion(clearances(curve, reach)[0], structure=cone, mode="wrap")
        return np.minimum(np.maximum(gaps / _CELLS_PER_WIDTH, self.thinnest), cell)
