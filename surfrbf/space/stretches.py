"""Cuts a list of positions where it jumps from one fine part of a scan to a distant one.

Kernels hold consecutive positions in single precision, relative to one of them. Across such a jump that is too coarse.
"""

from collections.abc import Callable
from itertools import pairwise

from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.space.vectors import dot, edge

_STEPS = 8  # So many steps along the list span a few spacings, even if some positions nearly coincide.
_JUMP = 4096.0  # Times that span. Across a shorter jump, rounding stays under a thousandth of a spacing.


def in_stretches(work: Callable[[int, int], object], points: Floats, piece: int) -> None:
    """`in_pieces` over (n, 3) points, with further cuts at the jumps."""

    def each(start: int, stop: int) -> None:
        for first, last in stretches(points, start, stop):
            work(first, last)

    in_pieces(each, len(points), piece)


def stretches(points: Floats, start: int, stop: int) -> list[tuple[int, int]]:
    cuts = [start]
    while cuts[-1] < stop:
        cuts.append(_next_jump(cuts[-1], stop, points))
    return list(pairwise(cuts))


@inline
def _squared_gap(points: Floats, first: int, second: int) -> float:
    gap = edge(points, signed(max(first, 0)), signed(min(second, len(points) - 1)))
    return dot(gap, gap)


@kernel
def _next_jump(start: int, stop: int, points: Floats) -> int:
    for row in range(start + 1, stop):
        limit = _squared_gap(points, row - 1, row) / _JUMP**2
        if (
            0 < _squared_gap(points, row - 1 - _STEPS, row - 1) < limit
            or 0 < _squared_gap(points, row, row + _STEPS) < limit
        ):
            return row
    return stop
