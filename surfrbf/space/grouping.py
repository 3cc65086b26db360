"""Orders points as the leaves of a k-d tree, split so that every aligned group of 16, 256, ... of them is compact.

A Z curve is quicker, but it jumps: a group that straddles a jump has a large bound, which many searches must open.
"""

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step, unsigned
from surfrbf.compute.lanes import WIDTH
from surfrbf.core.arrays import Floats, Ints

_ROW = (1 << 32) - 1  # A key has a coordinate in its high bits, and the point's row in these.
_SCALE = float(1 << 28)  # Of that coordinate: a few sides of the unit cube fit.


def grouped_order(points: Floats) -> Ints:
    """The rows of (n, 3) points in or near the unit cube."""
    keys = np.arange(len(points))
    _split(points, keys, np.empty((64, 2), np.int64))
    return keys & _ROW


@inline
def _longest_axis(points: Floats, keys: Ints, first: int, last: int) -> int:
    """Judged on a few dozen of the points."""
    longest, best = -1.0, 0
    for axis in range(3):
        low, high = np.inf, -np.inf
        for at in range(first, last, 1 + (last - first) // (2 * WIDTH)):
            low, high = min(low, points[keys[at] & _ROW, axis]), max(high, points[keys[at] & _ROW, axis])
        if high - low > longest:
            longest, best = high - low, axis
    return best


@step
def _select(keys: Ints, first: int, last: int, middle: int) -> None:
    """Quickselect: bring the lowest of the distinct keys in a range before `middle`. Its partition has no branch."""
    while first < middle < last:
        at = first + (middle + 2654435761 * last) % (last - first)  # Knuth's hash, so that no pattern is slow.
        pivot, keys[at] = keys[at], keys[last - 1]
        below = first
        for at in range(first, last - 1):
            key, keys[unsigned(at)] = keys[unsigned(at)], keys[unsigned(below)]
            keys[unsigned(below)] = key
            below += key < pivot
        keys[last - 1] = keys[below]
        keys[below] = pivot
        first, last = (below + 1, last) if below < middle else (first, below)


@kernel
def _split(points: Floats, keys: Ints, pending: Ints) -> None:
    pending[0, 0], pending[0, 1], depth = 0, len(keys), 1
    while depth:
        depth -= 1
        first, last, group = pending[depth, 0], pending[depth, 1], WIDTH
        if last - first <= WIDTH:
            continue
        while WIDTH * group < last - first:
            group *= WIDTH
        axis, middle = (
            _longest_axis(points, keys, first, last),
            first + (last - first + group - 1) // group // 2 * group,
        )
        for at in range(first, last):
            row = keys[unsigned(at)] & _ROW
            keys[unsigned(at)] = signed(points[row, axis] * _SCALE) << 32 | row
        _select(keys, first, last, middle)
        pending[depth, 0], pending[depth + 1, 0], pending[depth + 1, 1] = middle, first, middle
        depth += 2
