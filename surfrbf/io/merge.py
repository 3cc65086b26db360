"""Join scans that need not have the same attributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surfrbf.core.geometry import Cloud, unknown_rows


def merge_clouds(clouds: Sequence[Cloud]) -> Cloud:
    """The points in order, of clouds in one coordinate system. An attribute that some lack is unknown in those."""
    if len(clouds) == 1:
        return clouds[0]
    parts, merged = [cloud.columns for cloud in clouds], {"points": np.empty((0, 3))}
    for name, like in {name: values for part in parts for name, values in part.items()}.items():
        merged[name] = np.concatenate(
            [part[name] if name in part else unknown_rows(name, like, len(part["points"])) for part in parts]
        )
    return replace(Cloud.from_columns(merged), crs=clouds[0].crs if clouds else None)
