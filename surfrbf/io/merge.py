"""Join scans that need not have the same attributes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from surfrbf.geometry import Cloud

# A cloud has no mark for an unknown color, so points without one get a neutral gray.
UNKNOWN_COLOR = 128


def merge_clouds(clouds: Sequence[Cloud]) -> Cloud:
    """One cloud with all the points in order. An attribute that only some clouds have is unknown in the others."""
    if len(clouds) == 1:
        return clouds[0]
    sizes = [len(cloud.points) for cloud in clouds]
    return Cloud(
        points=np.concatenate([np.empty((0, 3)), *(cloud.points for cloud in clouds)]),
        normals=_join([cloud.normals for cloud in clouds], sizes, np.float32(0)),
        colors=_join([cloud.colors for cloud in clouds], sizes, np.uint8(UNKNOWN_COLOR)),
        viewpoints=_join([cloud.viewpoints for cloud in clouds], sizes, np.float64("nan")),
    )


def _join(parts: Sequence[NDArray | None], sizes: Sequence[int], unknown: np.generic) -> NDArray | None:
    if all(part is None for part in parts):
        return None
    joined = np.empty((sum(sizes), 3), unknown.dtype)
    for rows, part in zip(np.split(joined, np.cumsum(sizes)[:-1]), parts, strict=True):
        rows[:] = unknown if part is None else part
    return joined
