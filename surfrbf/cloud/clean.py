"""The checks that a raw cloud must pass, and the box that its plausible points lie in."""

import math

import numpy as np

from surfrbf.core.arrays import PROBES, SUBSAMPLE, Floats, subsample, subsample_runs
from surfrbf.errors import InputError
from surfrbf.space.frame import Frame
from surfrbf.space.vectors import lengths

FEWEST_POINTS = 20  # One neighborhood, and a few to spare.
MOST_POINTS = 1 << 30  # Indices are 32-bit.
_ABSURD = 200.0  # A few points this many sizes of the cloud away are no part of it.
_MOST_SPACINGS = 100_000_000  # Along the cloud: the deepest octree has about three cells for each.
_THINNEST = 1e-5  # A cloud narrower than this share of its length is a line, unless its points are closer still.
_VAST = 1e90  # Volumes must fit in float64.
_MERGED = 0.02  # With fewer of its distinct points left, a cloud was too fine to tell them apart.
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
    steps = lengths(np.diff(subsample_runs(points, PROBES), axis=0))
    if len(points) < _MERGED * distinct or (steps.size and np.quantile(steps, 1 / 4) * _MOST_SPACINGS < 1):
        raise InputError(f"its parts are too far apart: the cloud spans over {_MOST_SPACINGS:,} of its point spacings")
    require_enough(len(points), "distinct")
    _require_breadth(points, float(np.median(steps)))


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


def _require_breadth(points: Floats, step: float) -> None:
    some = subsample(points)
    some = some - some.mean(axis=0)
    _, second, first = np.linalg.eigvalsh(np.einsum("ni,nj->ij", some, some))
    if second <= min(_THINNEST**2 * first, len(some) * step**2):
        raise InputError("all points are collinear: they lie on one line, to within 0.001% of its length")
