"""The move from a scan's own coordinates into the unit cube, where every stage works, and back."""

from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Flags, Floats, Ints
from surfrbf.core.options import Length, in_units


@dataclass(frozen=True)
class Frame:
    """A cube with its lowest corner and its side in the scan's units."""

    corner: Floats
    side: float

    @classmethod
    def around(cls, low: Floats, high: Floats) -> "Frame":
        """The smallest cube centered on a box."""
        side = float((high - low).max())
        return cls(low - (side - (high - low)) / 2, side)

    def to_unit(self, points: Floats) -> Floats:
        moved = np.empty(points.shape)

        def move(start: int, stop: int) -> None:
            np.divide(np.subtract(points[start:stop], self.corner, moved[start:stop]), self.side, moved[start:stop])

        in_pieces(move, len(points), 1 << 16)
        return moved

    def from_unit(self, points: Floats) -> Floats:
        moved = points * self.side
        moved += self.corner
        return moved

    def unit_length(self, length: Length | None, diagonal: float) -> float | None:
        """A length that the user gave, for a scan with this diagonal, in the unit cube."""
        own = in_units(length, diagonal, "a length")
        return own and own / self.side


UNIT = Frame(np.zeros(3), 1.0)


def finite_rows(points: Floats) -> tuple[Ints, Floats]:
    """The rows without NaN or infinity: their numbers, and their points."""
    if np.isfinite(points).all():
        return np.arange(len(points)), points
    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    return rows, points.take(rows, axis=0)


def bounds(points: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest corner. Column by column is ten times as fast as along an axis."""
    return np.array([column.min() for column in points.T]), np.array([column.max() for column in points.T])


def inside(points: Floats, low: Floats, high: Floats) -> Flags:
    """Which points are in a box."""
    x, y, z = ((column >= a) & (column <= b) for column, a, b in zip(points.T, low, high, strict=True))
    return x & y & z
