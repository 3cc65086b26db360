"""The array store keeps the arrays that grow with the scan. This one holds them in memory."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from surfrbf.core.options import TRIANGLES_PER_POINT

POINT_BYTES = 750  # At the peak of a run in memory. Half of them stay while the mesh is made.
_TRIANGLE_BYTES = 200  # For each that the mesher expects, at its peak. It marches more than it keeps of a scene.
_MOST_TRIANGLES = 7e8  # The indices of their edges are 32-bit.


class Overflow(Exception):
    """The work has turned out too large for memory, and must start again in files. It is that of so many points."""

    def __init__(self, points: float) -> None:
        self.points = int(min(points, 2**60))


class Column:
    """An array that rows are added to. The first rows set its type. A single part is kept without a copy."""

    def __init__(self, like: np.ndarray, count: int = 0) -> None:
        self.kind, self.count, self._parts = like.dtype, count, list[np.ndarray]()

    def add(self, rows: np.ndarray) -> slice:
        """Append rows, and return their range in the column."""
        if not self.count and len(rows):
            self.kind = rows.dtype
        self._write(rows.astype(self.kind, casting="same_kind" if len(rows) else "unsafe", copy=False))
        self.count += len(rows)
        return slice(self.count - len(rows), self.count)

    def array(self) -> np.ndarray:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    def _write(self, rows: np.ndarray) -> None:
        if len(rows) or not self._parts:
            self._parts = [*self._parts, rows] if self.count else [rows]


class Store:
    """`room` is the bytes that it may hold. Stages say what they will make, and get `Overflow` if it is full."""

    name = "memory"

    def __init__(self, room: float = np.inf) -> None:
        self._room, self._points = room, 0

    def reserve(self, points: int) -> None:
        """For further points, which stay until the end."""
        self._points += points
        if self._points * POINT_BYTES > self._room:
            raise Overflow(self._points)

    def expect(self, triangles: float) -> None:
        if triangles > self.triangle_room():
            raise Overflow(max(self._points, triangles / TRIANGLES_PER_POINT))

    def triangle_room(self) -> float:
        return min((self._room - self._points * POINT_BYTES / 2) / _TRIANGLE_BYTES, _MOST_TRIANGLES)

    def column(self, like: np.ndarray) -> Column:
        """An empty column for such rows."""
        return Column(like)

    def table(self) -> "Table":
        return Table(self)

    def joined(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        """One or more arrays, one after another."""
        table = self.table()
        for part in parts:
            table.add(rows=part)
        return table.arrays()["rows"]

    def extended(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The array with these rows appended. The old array must not be used again."""
        return self.joined([array, rows])

    def running_sums(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        """The running sums of consecutive tiles, as those of the whole."""
        table, total = self.table(), None
        for part in parts:
            part = part if total is None else part[1:] + total
            total = part[-1]
            table.add(rows=part)
        return table.arrays()["rows"]

    def discard(self, *arrays: np.ndarray | None) -> None:
        """Give up these arrays' space, once the last view of them is gone."""


class Table:
    """Named columns, each made by its first rows."""

    def __init__(self, store: Store) -> None:
        self.store, self.columns = store, dict[str, Column]()

    def add(self, /, **arrays: np.ndarray | None) -> dict[str, slice]:
        for name, rows in arrays.items():
            if rows is not None and name not in self.columns:
                self.columns[name] = self.store.column(rows)
        return {name: self.columns[name].add(rows) for name, rows in arrays.items() if rows is not None}

    def count(self, name: str) -> int:
        return self.columns[name].count if name in self.columns else 0

    def arrays(self) -> dict[str, Any]:
        return {name: column.array() for name, column in self.columns.items()}
