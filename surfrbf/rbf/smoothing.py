"""The regularized fit of a block: (GᵀG + λG₀) w = Gᵀd, on noisy data with λ by restricted maximum likelihood.

With G = QR the data enter through R and z = Qᵀd alone. The polynomial carries no penalty, so only the rows and
columns of the centers take part.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.arrays import Floats
from surfrbf.compute.jit import inline, step
from surfrbf.rbf.basis import CORNERS, LINEAR, barycentric, cubed_distance, energy
from surfrbf.rbf.greedy import MOST_COLUMNS, Factors
from surfrbf.space.vectors import triple

# λ is against weighted residuals, of which 1 is the allowed error, and the energy in the block's coordinates.
_EXACT_STRENGTH = 25.0  # Costs exact data no accuracy; below 1, the function swings into false sheets between anchors.
_LEAST_STRENGTH = 5.0
_TYPICAL_STRENGTH = 200.0  # Where the search begins.
_CAUTION = 1.2  # The centers were chosen where the noise looked like shape, which biases the likelihood.
_STEP = np.log(5.0)  # Between trial values of λ; a parabola through the best three finds the rest.
_MOST_TRIALS = 8


class Systems(NamedTuple):
    """Scratch space: lower triangles of GᵀG with Gᵀd as one more row, of G₀, and of a Cholesky factor."""

    normal: Floats
    penalty: Floats
    factor: Floats
    terms: Floats


def make_systems() -> Systems:
    return Systems._make([*np.zeros((3, MOST_COLUMNS + 1, MOST_COLUMNS + 1)), np.zeros((MOST_COLUMNS, 2 * LINEAR))])


@step
def _assemble(factors: Factors, size: int, systems: Systems) -> float:
    """Fill the normal equations and the penalty, and return |z|²."""
    explained = 0.0
    for i in range(size):
        center = triple(factors.centers, LINEAR + i)
        for corner in range(LINEAR):
            systems.terms[i, corner] = barycentric(center, corner)
            systems.terms[i, LINEAR + corner] = cubed_distance(center, triple(CORNERS, corner))
        column = factors.r[LINEAR + i, LINEAR:]
        for j in range(i + 1):
            other = triple(factors.centers, LINEAR + j)
            systems.penalty[i, j] = energy(center, other, systems.terms[i], systems.terms[j])
            systems.normal[i, j] = _dot(column, factors.r[LINEAR + j, LINEAR:], j + 1)
        systems.normal[size, i], systems.penalty[size, i] = _dot(column, factors.z[LINEAR:], i + 1), 0.0
        explained += factors.z[LINEAR + i] ** 2
    return explained


@inline
def _dot(a: Floats, b: Floats, count: int) -> float:
    even = odd = 0.0
    for pair in range(count >> 1):
        even, odd = even + a[2 * pair] * b[2 * pair], odd + a[2 * pair + 1] * b[2 * pair + 1]
    return even + odd + (a[count - 1] * b[count - 1] if count & 1 else 0.0)


@step
def _factorize(systems: Systems, size: int, strength: float) -> tuple[float, float]:
    """Cholesky, with the right side solved in the last row. Returns the log determinant and that row's squares."""
    factor, log_determinant = systems.factor, 0.0
    for j in range(size):
        pivot = systems.normal[j, j] + strength * systems.penalty[j, j]
        pivot = max(pivot - _dot(factor[j], factor[j], j), 1e-14 * pivot)
        log_determinant += np.log(pivot)
        inverse = factor[j, j] = 1 / np.sqrt(pivot)
        for i in range(j + 1, size + 1):
            entry = systems.normal[i, j] + strength * systems.penalty[i, j]
            factor[i, j] = (entry - _dot(factor[i], factor[j], j)) * inverse
    return log_determinant, _dot(factor[size], factor[size], size)


@step
def _criterion(systems: Systems, size: int, evidence: float, squares: float, log_strength: float) -> float:
    """Minus twice the restricted log likelihood, with the noise variance profiled out."""
    log_determinant, explained = _factorize(systems, size, np.exp(log_strength))
    return evidence * np.log(max(squares - explained, 1e-12 * squares)) + log_determinant - size * log_strength


@step
def _likeliest(systems: Systems, size: int, evidence: float, squares: float) -> float:
    """Walk downhill in log λ."""
    middle, stride = np.log(_TYPICAL_STRENGTH), _STEP
    at_middle = _criterion(systems, size, evidence, squares, middle)
    behind = _criterion(systems, size, evidence, squares, middle - stride)
    if behind < at_middle:
        middle, stride, at_middle, behind = middle - stride, -stride, behind, at_middle
    for _ in range(_MOST_TRIALS):
        ahead = _criterion(systems, size, evidence, squares, middle + stride)
        if ahead > at_middle:
            return np.exp(middle + 0.5 * stride * (behind - ahead) / (behind - 2 * at_middle + ahead))
        middle, at_middle, behind = middle + stride, ahead, at_middle
    return np.exp(middle)


@step
def solve(factors: Factors, columns: int, evidence: float, squares: float, smoothing: float, systems: Systems) -> None:
    """Replace z by the weights. `smoothing` multiplies the likeliest λ; 0 means exact data."""
    size, factor, z = columns - LINEAR, systems.factor, factors.z
    squares += _assemble(factors, size, systems)
    strength = _EXACT_STRENGTH
    if smoothing and size:
        strength = max(_LEAST_STRENGTH, _CAUTION * smoothing * _likeliest(systems, size, evidence, squares))
    _factorize(systems, size, strength)
    for column in range(columns - 1, -1, -1):
        i = column - LINEAR
        weight = z[column] = factor[size, i] * factor[i, i] if i >= 0 else z[column] / factors.r[column, column]
        for j in range(i):
            factor[size, j] -= weight * factor[i, j]
        for term in range(min(column, LINEAR)):
            z[term] -= weight * factors.r[column, term]
