"""Groups points that lie close together, so that a group can be handled, skipped or counted as one."""

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.data.folds import distinct_rows, totals_by

_EXTENT_ROWS = 256  # Enough to tell which way a group is widest.


def compact_groups(points: Floats, most: int) -> list[Ints]:
    """The leaves of a k-d tree: the rows, halved along their widest axis until no group has more than `most`."""
    groups, waiting = [], [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= most:
            groups.append(rows)
            continue
        axis = points[rows[:: -(-len(rows) // _EXTENT_ROWS)]].var(axis=0).argmax()
        rows = rows[np.argpartition(points[rows, axis], len(rows) // 2)]
        waiting += np.split(rows, [len(rows) // 2])
    return groups


def merge_cells(points: Floats, sums: Floats, side: float) -> tuple[Floats, Floats]:
    """One site for each occupied cell of a grid, at the mean of its rows. `sums` is as in Sites."""
    _, cell = distinct_rows(np.floor(points / side))
    merged, moments = (totals_by(cell, each) for each in (sums, points * sums[:, :1]))
    return moments / merged[:, :1], merged
