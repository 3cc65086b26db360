"""Tell a scanner's real position from a file's placeholder for it."""

from typing import NamedTuple

import numpy as np

from surfrbf.core.arrays import Floats

# A sensor's own origin lies within this many diagonals of its scan. Points farther off have been moved since.
FARTHEST_SENSOR = 20


class Scanner(NamedTuple):
    """Writers put the origin where they know no better, so it counts only for a scan evidently `in_own_frame`."""

    position: Floats
    in_own_frame: bool


def is_near_origin(box: Floats) -> bool:
    """Whether a sensor at the origin could have taken a scan with these (2, 3) lowest and highest corners."""
    low, high = box
    return bool(np.linalg.norm(low + high) / 2 <= FARTHEST_SENSOR * np.linalg.norm(high - low))
