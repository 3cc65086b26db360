"""The samples of a membrane: as dense as the scan's along the rim, and sparser toward the middle."""

from typing import NamedTuple

import numpy as np

from surfrbf.core.arrays import Floats, Indices, Ints, Singles

_GRADING = 0.2  # The spacing, as a share of the distance from the rim: every block then holds a dozen samples.


class Membrane(NamedTuple):
    """Positions (n, 3), normals (n, 3), spacings (n,); a sample of the scan on the rim (n,), and the rim's distance."""

    points: Floats
    normals: Floats
    spacings: Floats
    beside: Ints | Indices
    depths: Singles

    def rows(self, chosen: np.ndarray) -> "Membrane":
        return Membrane._make(column[chosen] for column in self)


def joined(parts: list[Membrane]) -> Membrane:
    return Membrane._make(map(np.concatenate, zip(*parts, strict=True)))


def widest_cells(at_rim: Singles, depths: Singles) -> Singles:
    """For these spacings at the rim and distances from it. Cells are powers of two, so they average the spacing."""
    return np.maximum(np.float32(np.sqrt(2)) * at_rim, np.float32(_GRADING) * depths)


def one_to_a_cell(membrane: Membrane) -> Membrane:
    """Of the points with the same spacing, the first in each cell of that side."""
    places = np.column_stack([membrane.points // membrane.spacings[:, None], membrane.spacings])
    return membrane.rows(np.unique(places.view("V32"), return_index=True)[1])
