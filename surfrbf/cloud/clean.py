"""The checks that a raw cloud must pass, and the box that its plausible points lie in."""

import math

import numpy as np

from surfrbf.core.arrays import SUBSAMPLE, Floats, subsample
from surfrbf.errors import InputError
from surfrbf.space.frame import Frame
from surfrbf.space.tree import BITS

FEWEST_POINTS = 20  # One neighborhood, and a few to spare.
MOST_POINTS = 1 << 30  # Indices are 32-bit.
_ABSURD = 200.0  # A point this many sizes of the cloud away would leave the rest too few bits of the Morton code.
_THINNEST = 1e-5  # A cloud narrower than this share of its length is a line, up to float32 rounding.
_VAST = 1e90  # Volumes must fit in float64.
_MERGED = 0.02  # With fewer of its distinct points left, the Morton code is too coarse for the cloud.
_SCRAMBLE = np.array([0.1, math.e / 20, math.pi / 30])  # Gives distinct points distinct sums.


def distinct_subsample(points: Floats, count: int = SUBSAMPLE) -> Floats:
    """Up to so many distinct ones of the finite points."""
    some = subsample(points, count)
    return some[np.unique(some @ _SCRAMBLE, return_index=True)[1]]


def frame_around(low: Floats, high: Floats) -> Frame:
    if (low == high).all():
        require_enough(1, "distinct")
    if not 1 / _VAST < np.max(high / 2 - low / 2) < _VAST:
        raise InputError(f"the size of the cloud must be between {1 / _VAST:g} and {_VAST:g} of its units")
    return Frame.around(low, high)


def require_surface(points: Floats, distinct: int) -> None:
    """The points are what cleaning left of a cloud of which a subsample had so many distinct ones."""
    if len(points) < _MERGED * distinct:
        raise InputError(f"its parts are too far apart: the cloud spans over {1 << BITS:,} of its point spacings")
    require_enough(len(points), "distinct")
    _require_breadth(points)


def require_few(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(f"{count:,} points are more than the limit of {MOST_POINTS:,}")


def require_enough(count: int, kind: str) -> None:
    if count < FEWEST_POINTS:
        raise InputError(f"too few points: a surface needs {FEWEST_POINTS}, and the number of {kind} ones is {count}")


def plausible_box(distinct: Floats) -> tuple[Floats, Floats]:
    """The box outside which a point is a placeholder, such as (0, 0, 0) in a survey, or a wild reading."""
    ranked = np.sort(distinct, axis=0)
    tail = min(1 + len(ranked) // 100, len(ranked) // 3)
    low, high = ranked[tail], ranked[-1 - tail]
    margin = _ABSURD * (high - low).max() or np.inf
    return low - margin, high + margin


def _require_breadth(points: Floats) -> None:
    some = subsample(points)
    some = some - some.mean(axis=0)
    _, second, first = np.linalg.eigvalsh(np.einsum("ni,nj->ij", some, some))
    if second <= _THINNEST**2 * first:
        raise InputError("all points are collinear: they lie on one line, to within 0.001% of its length")
