"""The greedy least-squares fit of one block (Carr et al. 2001).

Each new center adds a column to a Gram–Schmidt factorization QR of the weighted basis. That is the refit: it costs
rows × centers, and leaves the residual at every row in hand for the next choice.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, signed, step
from surfrbf.compute.lanes import (
    WIDTH,
    Lanes,
    aligned,
    largest,
    load,
    maximum,
    minimum,
    ramp,
    splat,
    sqrt,
    store,
    total,
    where,
)
from surfrbf.core.arrays import Floats, Singles
from surfrbf.rbf.basis import CORNERS, LINEAR, barycentric
from surfrbf.rbf.rows import MOST_ROWS, PARTNER, VALUE, WEIGHT, Layout, Scales
from surfrbf.space.packets import dot
from surfrbf.space.vectors import Triple, triple

MOST_COLUMNS = 192
STRIDE = MOST_COLUMNS + WIDTH + 8  # Room to read a vector past the last column, and no power of two.
_DEPENDENT = 3e-6  # A column that keeps less than this share of its length is rounding error in float32.
_MOST_PER_ROW = 0.7  # With this many columns for each row, the points are interpolated.
_PATIENCE = 12  # Centers to try past the best cross-validation; the penalty tames those that were not needed.
_PLAUSIBLE_NOISE = 0.5  # A mean squared residual over this share of the allowed one is never taken for noise.
_POINTS_PER_WINDOW = 70
_OTHER_EVIDENCE = 0.2  # Rows that are not surface points carry little noise.
_GAP, _OUTER = 1, 2


class Factors(NamedTuple):
    """The state of one block's fit, reused from block to block.

    q : the orthonormal columns, one after the other, each as long as the block has rows.
    r : (MOST_COLUMNS, STRIDE) R, in its upper triangle.
    z : Qᵀd, and in the end the weights.
    centers : (MOST_COLUMNS, 3) by column, so the first LINEAR rows are unused.
    lines : for each row, the weighted residual, the distance to the nearest center, and r³ about each corner.
    """

    q: Singles
    r: Floats
    z: Floats
    centers: Floats
    lines: Singles


def make_factors() -> Factors:
    square, lines = np.zeros((MOST_COLUMNS, STRIDE)), aligned(_OUTER + LINEAR, MOST_ROWS + WIDTH)
    return Factors(
        aligned(MOST_COLUMNS * MOST_ROWS), square, np.zeros(MOST_COLUMNS), np.zeros((MOST_COLUMNS, 3)), lines
    )


@inline
def _line(array: Singles, line: int, at: int) -> Lanes:
    return load(array, line * array.shape[1] + at)


@inline
def _cubed(rows: Singles, layout: Layout, at: int, center: Triple) -> tuple[Lanes, Lanes]:
    """What r³ about a center comes to in each row, and r itself."""
    gap = _line(rows, 0, at) - center[0], _line(rows, 1, at) - center[1], _line(rows, 2, at) - center[2]
    distance = sqrt(dot(gap, gap))
    value = dot(gap, gap) * distance
    if layout.first_pair <= at < layout.last_pair:
        gap = (
            _line(rows, PARTNER, at) - center[0],
            _line(rows, PARTNER + 1, at) - center[1],
            _line(rows, PARTNER + 2, at) - center[2],
        )
        value -= dot(gap, gap) * sqrt(dot(gap, gap))
    return value, distance


@inline
def _project_out_four(q: Singles, r: Floats, count: int, column: int, first: int) -> None:
    """Four columns at once, so that the new one is read once for them all."""
    new, old = column * count, first * count
    a, b, c, d = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
    for at in range(0, count, WIDTH):
        v = load(q, new + at)
        a, b = a + v * load(q, old + at), b + v * load(q, old + count + at)
        c, d = c + v * load(q, old + 2 * count + at), d + v * load(q, old + 3 * count + at)
    e, f, g, h = total(a), total(b), total(c), total(d)
    r[first, column], r[first + 1, column], r[first + 2, column], r[first + 3, column] = e, f, g, h
    for at in range(0, count, WIDTH):
        v = load(q, new + at) - e * load(q, old + at) - f * load(q, old + count + at)
        store(q, new + at, v - g * load(q, old + 2 * count + at) - h * load(q, old + 3 * count + at))


@inline
def _product(a: Singles, a_start: int, b: Singles, b_start: int, count: int) -> float:
    sums = splat(0.0)
    for at in range(0, count, WIDTH):
        sums += load(a, a_start + at) * load(b, b_start + at)
    return total(sums)


@step
def _append(factors: Factors, count: int, column: int) -> bool:
    """Orthogonalize the column that stands next in Q, and take it out of the residual. False if it is dependent."""
    q, r, lines, new = factors.q, factors.r, factors.lines, column * count
    before = _product(q, new, q, new, count)
    for first in range(0, column - 3, 4):
        _project_out_four(q, r, count, column, first)
    for earlier in range(column & ~3, column):
        share = r[earlier, column] = _product(q, new, q, earlier * count, count)
        for at in range(0, count, WIDTH):
            store(q, new + at, load(q, new + at) - share * load(q, earlier * count + at))
    after = _product(q, new, q, new, count)
    independent = after > _DEPENDENT**2 * before
    r[column, column] = np.sqrt(after) if independent else np.inf
    scale = 1 / r[column, column]
    share = factors.z[column] = scale * _product(q, new, lines, signed(0), count)
    for at in range(0, count, WIDTH):
        unit = load(q, new + at) * scale
        store(q, new + at, unit)
        store(lines, at, load(lines, at) - share * unit)
    return independent


@step
def _begin(rows: Singles, layout: Layout, factors: Factors) -> None:
    """Fit the polynomial."""
    count = layout.rows
    lines, width = factors.lines, factors.lines.shape[1]
    for at in range(0, count, WIDTH):
        weight = _line(rows, WEIGHT, at)
        store(lines, at, weight * _line(rows, VALUE, at))
        store(lines, _GAP * width + at, splat(1.0))
        for term in range(LINEAR):
            store(lines, (_OUTER + term) * width + at, _cubed(rows, layout, at, triple(CORNERS, term))[0])
            value = _line(rows, term - 1, at) if term else splat(1.0)
            if layout.first_pair <= at < layout.last_pair:
                value -= _line(rows, PARTNER + term - 1, at) if term else splat(1.0)
            store(factors.q, term * count + at, weight * value)
    store(lines, count, splat(0.0))
    for term in range(LINEAR):
        _append(factors, count, term)


@step
def _add_center(rows: Singles, layout: Layout, factors: Factors, column: int, row: int) -> bool:
    lines, count = factors.lines, layout.rows
    for axis in range(3):
        factors.centers[column, axis] = rows[axis, row]
    center = triple(factors.centers, column)
    shares = barycentric(center, 0), barycentric(center, 1), barycentric(center, 2), barycentric(center, 3)
    for at in range(0, count, WIDTH):
        value, distance = _cubed(rows, layout, at, center)
        for corner in range(LINEAR):
            value -= shares[corner] * _line(lines, _OUTER + corner, at)
        store(factors.q, column * count + at, value * _line(rows, WEIGHT, at))
        store(lines, _GAP * lines.shape[1] + at, minimum(_line(lines, _GAP, at), distance))
    return _append(factors, count, column)


@step
def _review(lines: Singles, points: int, count: int, window: int, strictness: float) -> tuple[int, float, float]:
    """The row for the next center, the largest residual over what it may be, and the points' sum of squares.

    A center goes where the residual is large and no center is near. On noisy data a single residual says little, so
    it is averaged over a `window` of consecutive points, which lie close together, and the distance counts for more.
    """
    best, best_row, worst, squares = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
    for at in range(0, count, WIDTH):
        residual = score = load(lines, at)
        gap = _line(lines, _GAP, at)
        if at < points:
            for shift in range(1, window):
                score += load(lines, at + shift)
            score *= strictness / window
        squares += residual * residual
        worst = maximum(worst, abs(residual) * (strictness if at < points else 1.0))
        score = abs(score) * (gap if window > 1 else sqrt(sqrt(gap)))
        best_row, best = where(score > best, ramp() + at, best_row), maximum(best, score)
    return int(largest(where(best >= largest(best), best_row, 0.0))), largest(worst), total(squares)


@inline
def off_surface_squares(rows: Singles, layout: Layout, factors: Factors) -> tuple[float, float]:
    """The sum of squares, over the rows off the surface, that s = 0 would leave, and that the fit leaves.

    That function passes through every point, and holds no surface at all.
    """
    whole, left = splat(0.0), splat(0.0)
    for at in range(layout.first_pair, layout.rows, WIDTH):
        target, residual = _line(rows, WEIGHT, at) * _line(rows, VALUE, at), load(factors.lines, at)
        whole, left = whole + target * target, left + residual * residual
    return total(whole), total(left)


@inline
def evidence(layout: Layout) -> float:
    """The number of noisy observations that the rows amount to."""
    return layout.points + _OTHER_EVIDENCE * (layout.rows - layout.points)


@step
def grow(rows: Singles, layout: Layout, scales: Scales, factors: Factors) -> tuple[int, float, bool]:
    """Add centers until every row is within its tolerance, or until more would only follow the noise.

    That is when generalized cross-validation has stopped improving. Returns the number of columns, the sum of squared
    residuals, and whether the fit ended at the noise floor.
    """
    _begin(rows, layout, factors)
    noisy = scales.allowed > scales.tolerance
    window = 1 + min(layout.points // _POINTS_PER_WINDOW, WIDTH - 1) if noisy else 1
    column, stalled, best = LINEAR, 0, np.inf
    while True:
        row, worst, squares = _review(
            factors.lines, layout.points, layout.rows, window, scales.allowed / scales.tolerance
        )
        if noisy and squares < _PLAUSIBLE_NOISE * evidence(layout):
            validation = squares / max(evidence(layout) - column, 0.0) ** 2
            stalled, best = 0 if validation < best else stalled + 1, min(best, validation)
        if worst <= 1 or stalled >= _PATIENCE or column >= min(MOST_COLUMNS, _MOST_PER_ROW * layout.rows):
            return column, squares, noisy and worst > 1
        added = _add_center(rows, layout, factors, column, row)
        column, stalled = column + added, stalled + (not added)
