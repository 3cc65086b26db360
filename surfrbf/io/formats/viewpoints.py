"""Tell a scanner's real position from a file's placeholder for it."""

import numpy as np

from surfrbf.core.arrays import Floats

# A sensor's own origin lies within this many diagonals of its scan. Points farther off have been moved since.
FARTHEST_SENSOR = 20


def viewpoints_for(points: Floats, position: Floats, in_sensor_frame: bool) -> Floats | None:
    """`position` for each of the (n, 3) `points`, as a broadcast view, or None if it is only a placeholder.

    Writers put the origin where they know no better, so it counts only if the file is evidently `in_sensor_frame`.
    """
    is_real = position.any() or (in_sensor_frame and _is_near_origin(points))
    return np.broadcast_to(position, points.shape) if is_real and np.isfinite(position).all() else None


def _is_near_origin(points: Floats) -> bool:
    low = np.array([np.fmin.reduce(axis, initial=np.inf) for axis in points.T])
    high = np.array([np.fmax.reduce(axis, initial=-np.inf) for axis in points.T])
    return bool(np.linalg.norm(low + high) / 2 <= FARTHEST_SENSOR * np.linalg.norm(high - low))
