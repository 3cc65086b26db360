"""Gathers the finite points of a cloud's chunks in the array store."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from surfrbf.compute.store import Table
from surfrbf.compute.threads import take_rows
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import slices
from surfrbf.core.geometry import Cloud, unknown_rows
from surfrbf.space.frame import finite_rows


class Spilled(NamedTuple):
    """The columns of the finite points, and how many points were read."""

    table: Table
    read: int


def spill(tiling: Tiling, chunks: Iterable[Cloud]) -> Spilled:
    """What only some of the chunks have is unknown in the others."""
    table, read, likes = tiling.store.table(), 0, dict[str, np.ndarray]()
    for chunk in chunks:
        read, before = read + len(chunk.points), table.count("points")
        tiling.store.reserve(len(chunk.points))
        rows, _ = finite_rows(chunk.points)
        columns = chunk.columns
        if len(rows) < len(chunk.points):
            columns = {name: take_rows(values, rows) for name, values in columns.items()}
        likes |= {name: values[:0].copy() for name, values in columns.items()}
        for name, like in likes.items():
            for gap in slices(before + len(rows) * (name not in columns) - table.count(name), tiling.tile):
                table.add(**{name: unknown_rows(name, like, gap.stop - gap.start)})
        table.add(**columns)
    return Spilled(table, read)
