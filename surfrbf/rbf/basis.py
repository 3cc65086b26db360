"""The basis of a block: a linear polynomial, and r³ about each center.

The weights of r³ must sum to zero against every linear polynomial. Four fixed centers, on a tetrahedron around the
block, take up those conditions: each basis function is r³ about its center, less r³ about the corners in proportion
to the center's barycentric coordinates. Any weights are then allowed, and the bending energy is positive definite.
"""

import numpy as np

from surfrbf.compute.jit import inline
from surfrbf.space.vectors import Triple

LINEAR = 4  # The polynomial's terms, and the tetrahedron's corners.
_SIZE = 1.2
CORNERS = _SIZE * np.array([[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]])
_EDGE_CUBED = (2 * np.sqrt(2) * _SIZE) ** 3


@inline
def barycentric(center: Triple, corner: int) -> float:
    along = center[0] * CORNERS[corner, 0] + center[1] * CORNERS[corner, 1] + center[2] * CORNERS[corner, 2]
    return 0.25 + along / (4 * _SIZE**2)


@inline
def cubed_distance(a: Triple, b: Triple) -> float:
    square = (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2
    return square * np.sqrt(square)


@inline
def energy(a: Triple, b: Triple, a_terms: np.ndarray, b_terms: np.ndarray) -> float:
    """The entry of G₀ for two centers. Their terms are the four barycentric coordinates, then r³ to each corner."""
    entry = cubed_distance(a, b) + _EDGE_CUBED
    for corner in range(LINEAR):
        entry -= a_terms[corner] * (b_terms[LINEAR + corner] + _EDGE_CUBED * b_terms[corner])
        entry -= b_terms[corner] * a_terms[LINEAR + corner]
    return entry
