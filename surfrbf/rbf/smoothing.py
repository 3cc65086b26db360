"""The regularized fit of a block: (GᵀG + λG₀) w = Gᵀd, on noisy data with λ by restricted maximum likelihood.

With G = QR the data enter through R and z = Qᵀd alone. The polynomial carries no penalty, so only the rows and
columns of the centers take part.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, signed, step, unsigned
from surfrbf.compute.lanes import WIDTH, Lanes, load, store
from surfrbf.core.arrays import Floats
from surfrbf.rbf.basis import LINEAR, TERMS, describe, energies
from surfrbf.rbf.greedy import MOST_COLUMNS, STRIDE, Factors
from surfrbf.space.vectors import triple

# λ weighs the bending energy, in the block's coordinates, against residuals in units of their allowed error.
_EXACT_STRENGTH = 25.0  # Costs exact data no accuracy; below 1, the function swings into false sheets between anchors.
_LEAST_STRENGTH = 5.0  # For noisy data, whose weights are lower.
_TYPICAL_STRENGTH = 200.0  # Where the search begins.
_CAUTION = 1.2  # The centers were chosen where the noise looked like shape, which biases the likelihood.
_RETREAT, _WEAKEST = 3.0, 0.3  # Steps down from a λ that costs too much, and where they end.
_STEP = np.log(5.0)  # Between trial values of λ; a parabola through the best three finds the rest.
_MOST_TRIALS = 8  # By then λ has left the range in which it matters.
_LEAST_PIVOT = 1e-14  # Of the diagonal: anything less is rounding.
_ZEROS = np.zeros(WIDTH)


class Systems(NamedTuple):
    """Scratch space: upper triangles of GᵀG, of G₀ and of a Cholesky factor, each with the right side as one more
    column; and the centers' terms. What lies left of a diagonal, or right of that column, is never used.
    """

    normal: Floats
    penalty: Floats
    factor: Floats
    terms: Floats


def make_systems() -> Systems:
    return Systems._make([*np.zeros((3, MOST_COLUMNS, STRIDE)), np.zeros((TERMS, STRIDE))])


@inline
def _column_products(matrix: Floats, first: int, last: int, column: int, at: int) -> Lanes:
    """Over the rows from `first` to `last`, the products of one column with the columns from `at` on."""
    even = odd = load(_ZEROS, 0)
    for row in range(first, last - 1, 2):
        even += matrix[unsigned(row), unsigned(column)] * load(matrix, row * STRIDE + at)
        odd += matrix[unsigned(row + 1), unsigned(column)] * load(matrix, (row + 1) * STRIDE + at)
    if (last - first) & 1:
        even += matrix[last - 1, column] * load(matrix, (last - 1) * STRIDE + at)
    return even + odd


@step
def _assemble(factors: Factors, size: int, systems: Systems) -> float:
    """Fill the normal equations and the penalty, and return |z|²."""
    explained = 0.0
    for i in range(size):
        describe(triple(factors.centers, LINEAR + i), systems.terms, i)
        factors.r[LINEAR + i, LINEAR + size] = factors.z[LINEAR + i]
        explained += factors.z[LINEAR + i] ** 2
    for i in range(size):
        for at in range(i, size + 1, WIDTH):
            products = _column_products(factors.r, signed(LINEAR), LINEAR + i + 1, LINEAR + i, LINEAR + at)
            store(systems.normal, i * STRIDE + at, products)
            store(systems.penalty, i * STRIDE + at, energies(systems.terms, i, at))
        systems.penalty[i, size] = 0.0
    return explained


@step
def _factorize(systems: Systems, size: int, strength: float) -> tuple[float, float]:
    """Cholesky, with the inverse on the diagonal. Returns the log determinant, and the solved right side's squares."""
    factor, log_determinant, explained = systems.factor, 0.0, 0.0
    for i in range(size):
        for at in range(i, size + 1, WIDTH):
            entries = load(systems.normal, i * STRIDE + at) + strength * load(systems.penalty, i * STRIDE + at)
            store(factor, i * STRIDE + at, entries - _column_products(factor, signed(0), i, i, at))
        pivot = max(factor[i, i], _LEAST_PIVOT * systems.normal[i, i])
        inverse = 1 / np.sqrt(pivot)
        for at in range(i, size + 1, WIDTH):
            store(factor, i * STRIDE + at, load(factor, i * STRIDE + at) * inverse)
        store(factor, i * STRIDE + size + 1, load(_ZEROS, 0))  # Leftovers there would drift into slow subnormals.
        factor[i, i] = inverse
        log_determinant, explained = log_determinant + np.log(pivot), explained + factor[i, size] ** 2
    return log_determinant, explained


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
def solve(
    factors: Factors, columns: int, evidence: float, squares: float, smoothing: float, budget: float, systems: Systems
) -> None:
    """Replace z by the weights. `smoothing` multiplies the likeliest λ; 0 means exact data.

    The penalty may add `budget` to the sum of squares. With more, it would flatten the function around a thin part.
    """
    size, factor, z = columns - LINEAR, systems.factor, factors.z
    explained = _assemble(factors, size, systems)
    strength = _EXACT_STRENGTH
    if smoothing and size:
        strength = max(_LEAST_STRENGTH, _CAUTION * smoothing * _likeliest(systems, size, evidence, squares + explained))
    while explained - _factorize(systems, size, strength)[1] > budget and strength > _WEAKEST:
        strength /= _RETREAT
    for i in range(size - 1, -1, -1):
        z[LINEAR + i] = (factor[i, size] - _row_product(factor[i, i + 1 : size], z[LINEAR + i + 1 :])) * factor[i, i]
    for i in range(LINEAR - 1, -1, -1):
        z[i] = (z[i] - _row_product(factors.r[i, i + 1 : columns], z[i + 1 :])) / factors.r[i, i]


@inline
def _row_product(row: Floats, weights: Floats) -> float:
    total = 0.0
    for at in range(len(row)):
        total += row[at] * weights[at]
    return total
