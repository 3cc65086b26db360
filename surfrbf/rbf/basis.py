"""The basis of a block: a linear polynomial, and r³ about each center.

The weights of r³ must sum to zero against every linear polynomial. Four fixed centers, on a tetrahedron around the
block, take up those conditions: each basis function is r³ about its center, less r³ about the corners in proportion
to the center's barycentric coordinates. Any weights are then allowed, and the bending energy is positive definite.
"""

import numpy as np

from surfrbf.compute.jit import inline
from surfrbf.compute.lanes import Lanes, load, sqrt
from surfrbf.core.arrays import Floats
from surfrbf.space.vectors import Triple, dot, minus, triple

LINEAR = 4  # The polynomial's terms, and the tetrahedron's corners.
_SHARES, _CUBES, TERMS = 3, 7, 11
_SIZE = 1.2
CORNERS = _SIZE * np.array([[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]])
_EDGE_CUBED = (2 * np.sqrt(2) * _SIZE) ** 3


@inline
def barycentric(center: Triple, corner: int) -> float:
    along = center[0] * CORNERS[corner, 0] + center[1] * CORNERS[corner, 1] + center[2] * CORNERS[corner, 2]
    return 0.25 + along / (4 * _SIZE**2)


@inline
def describe(center: Triple, terms: Floats, at: int) -> None:
    """Fill a column of `terms` (TERMS, n): the position, the barycentric coordinates, and r³ to each corner."""
    terms[0, at], terms[1, at], terms[2, at] = center
    for corner in range(LINEAR):
        gap = minus(center, triple(CORNERS, corner))
        terms[_SHARES + corner, at] = barycentric(center, corner)
        terms[_CUBES + corner, at] = dot(gap, gap) * np.sqrt(dot(gap, gap))


@inline
def energies(terms: Floats, row: int, at: int) -> Lanes:
    """One row of G₀, from column `at` on."""
    width = terms.shape[1]
    x, y = load(terms, at) - terms[0, row], load(terms, width + at) - terms[1, row]
    z = load(terms, 2 * width + at) - terms[2, row]
    square = x * x + y * y + z * z
    entries = square * sqrt(square) + _EDGE_CUBED
    for corner in range(LINEAR):
        shares, cubes = load(terms, (_SHARES + corner) * width + at), load(terms, (_CUBES + corner) * width + at)
        entries -= terms[_SHARES + corner, row] * (cubes + _EDGE_CUBED * shares) + terms[_CUBES + corner, row] * shares
    return entries
