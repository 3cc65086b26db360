"""Join scans that need not have the same attributes."""

from collections.abc import Sequence

import numpy as np

from surfrbf.core.geometry import Cloud, unknown_rows


def merge_clouds(clouds: Sequence[Cloud]) -> Cloud:
    """One cloud with all the points in order. An attribute that only some clouds have is unknown in the others."""
    if len(clouds) == 1:
        return clouds[0]
    parts, merged = [cloud.columns for cloud in clouds], {"points": np.empty((0, 3))}
    for name, like in {name: values for part in parts for name, values in part.items()}.items():
        merged[name] = np.concatenate(
            [part[name] if name in part else unknown_rows(name, like, len(part["points"])) for part in parts]
        )
    return Cloud.from_columns(merged)
