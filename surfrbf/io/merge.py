"""Join scans that need not have the same attributes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.geometry import Cloud

# A cloud has no mark for an unknown color, so points without one get a neutral gray.
UNKNOWN: dict[str, np.generic] = {"normals": np.float32(0), "colors": np.uint8(128), "viewpoints": np.float64("nan")}


def merge_clouds(clouds: Sequence[Cloud]) -> Cloud:
    """One cloud with all the points in order. An attribute that only some clouds have is unknown in the others."""
    if len(clouds) == 1:
        return clouds[0]
    sizes = [len(cloud.points) for cloud in clouds]
    others: dict[str, Any] = {
        name: _join([getattr(cloud, name) for cloud in clouds], sizes, unknown) for name, unknown in UNKNOWN.items()
    }
    return Cloud(np.concatenate([np.empty((0, 3)), *(cloud.points for cloud in clouds)]), **others)


def _join(parts: Sequence[NDArray | None], sizes: Sequence[int], unknown: np.generic) -> NDArray | None:
    if all(part is None for part in parts):
        return None
    joined = np.empty((sum(sizes), 3), unknown.dtype)
    for rows, part in zip(np.split(joined, np.cumsum(sizes)[:-1]), parts, strict=True):
        rows[:] = unknown if part is None else part
    return joined
