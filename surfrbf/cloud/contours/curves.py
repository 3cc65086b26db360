"""A closed contour as a smooth curve in its slice: what it encloses, and how far away it is."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

from surfrbf.core.arrays import Flags, Floats, Ints

_FEWEST_SPOTS = 64  # A polygon with this many corners has the area of its circle to 0.2%.
_INSET = 0.25  # In spacings: keeps the probes clear of an identical curve.
_SHORTEST = 1e-3  # In steps: jitter off the slice can put corners on each other.


@dataclass(eq=False)
class Curve:
    """spots : (m, 2) evenly spaced, counterclockwise.
    level : the height of its slice.
    parent : the curve that most closely surrounds it.
    links : the curves that it continues into, in the slice below (-1) and above (1).
    onward : its places that correspond to those of the one curve above, once they are matched.
    """

    spots: Floats
    level: float
    parent: "Curve | None" = None
    children: list["Curve"] = field(default_factory=list)
    links: dict[int, list["Curve"]] = field(default_factory=lambda: {-1: [], 1: []})
    onward: Floats | None = None

    @classmethod
    def through(cls, corners: Floats, level: float, step: float, thinnest: float) -> "Curve":
        """Through (c, 2) corners about `step` apart, with its thin edges widened to `thinnest`.

        None is widened past the curve's own width, so that a narrow vessel or band keeps its size.
        """
        curve = cls(_resampled(corners, step), level)
        thinnest = min(thinnest, max(width([curve]), step))
        even = cls(_resampled(corners, thinnest / 2), level)
        gaps, is_inner = clearances(even, thinnest)
        if not (lacks := (thinnest - gaps) * is_inner).any():
            return curve
        lacks = maximum_filter1d(lacks, 3, mode="wrap")  # The tip moves with its two sides, which rounds it.
        return cls(_resampled(even.spots + lacks[:, None] / 2 * even.normals, min(step, thinnest / 2)), level)

    @property
    def side(self) -> int:
        """1 around a body, -1 around a cavity."""
        return 1 if self.parent is None else -self.parent.side

    @cached_property
    def area(self) -> float:
        return _area(self.spots)

    @cached_property
    def spacing(self) -> float:
        return float(np.linalg.norm(self.spots - np.roll(self.spots, 1, axis=0), axis=1).mean())

    @property
    def perimeter(self) -> float:
        return self.spacing * len(self.spots)

    @cached_property
    def radius(self) -> float:
        """The root mean square distance of its spots from their center."""
        return float(np.sqrt(self.spots.var(axis=0).sum()))

    @cached_property
    def center(self) -> Floats:
        return self.spots.mean(axis=0)

    @cached_property
    def box(self) -> Floats:
        return np.array([self.spots.min(axis=0), self.spots.max(axis=0)])

    @cached_property
    def normals(self) -> Floats:
        """(m, 2) pointing away from what it encloses."""
        ways = np.roll(self.spots, -1, axis=0) - np.roll(self.spots, 1, axis=0)
        return ways[:, ::-1] * [1, -1] / np.linalg.norm(ways, axis=1, keepdims=True)

    @cached_property
    def probes(self) -> Floats:
        """A few spots just inside."""
        return (self.spots - _INSET * self.spacing * self.normals)[:: 1 + len(self.spots) // _FEWEST_SPOTS]

    def contains(self, spots: Floats) -> Flags:
        rows, xs = self.crossings(spots[:, 1])
        return np.bincount(rows[xs < spots[rows, 0]], minlength=len(spots)) % 2 == 1

    def crossings(self, ys: Floats) -> tuple[Ints, Floats]:
        """Each crossing of a line of constant y: the line's index, and x."""
        order = np.argsort(ys)
        starts, stops = self.spots, np.roll(self.spots, -1, axis=0)
        ranks = np.searchsorted(ys[order], starts[:, 1])
        following = np.roll(ranks, -1)
        counts = np.abs(following - ranks)
        sides = np.repeat(np.arange(len(ranks)), counts)
        rows = order[(np.minimum(ranks, following) - np.cumsum(counts) + counts)[sides] + np.arange(len(sides))]
        (x, y), (dx, dy) = starts[sides].T, (stops[sides] - starts[sides]).T
        return rows, x + (ys[rows] - y) * dx / dy


def _resampled(corners: Floats, step: float) -> Floats:
    """Counterclockwise spots, about `step` apart, on the closed spline through the corners."""
    ring = np.vstack([corners, corners[:1]])
    sides = np.linalg.norm(np.diff(ring, axis=0), axis=1)
    along = np.r_[0, np.cumsum(np.maximum(sides, _SHORTEST * step))]
    stops = np.linspace(0, along[-1], max(_FEWEST_SPOTS, int(along[-1] / step)), endpoint=False)
    spots = CubicSpline(along, ring, bc_type="periodic")(stops)
    return spots if _area(spots) > 0 else spots[::-1]


def around(values: Floats, places: Floats) -> Floats:
    """Interpolate (m, ...) values that are spread evenly over one lap, at (k,) places in laps."""
    rows, shares = np.divmod(places * len(values), 1)
    before, after = (values.take(rows.astype(int) + ahead, axis=0, mode="wrap") for ahead in (0, 1))
    return before + (shares * (after - before).T).T


def spaced(counts: Floats) -> Floats:
    """Places in laps, such that each of m equal stretches of a lap holds about its (m,) count of them."""
    running = np.r_[0, np.cumsum(counts)]
    stops = np.linspace(0, running[-1], max(round(running[-1]), 1), endpoint=False)
    return np.interp(stops, running, np.linspace(0, 1, len(running)))


def clearances(curve: Curve, reach: float) -> tuple[Floats, Flags]:
    """Each spot's distance (m,) from the nearest that faces the other way, and whether that one lies behind it.

    Normals that are not quite opposite count as distance, so that an edge of 60° or more is clear by the full `reach`.
    """
    spots, turns = curve.spots, reach * curve.normals
    tree = KDTree(np.hstack([spots, turns]), balanced_tree=False)
    gaps, rows = tree.query(np.hstack([spots, -turns]), distance_upper_bound=reach)
    heights = np.einsum("mc,mc->m", spots.take(rows, axis=0, mode="clip") - spots, turns)
    return np.minimum(gaps, reach), heights < 0


def _area(spots: Floats) -> float:
    x, y = (spots - spots[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


def width(curves: list[Curve]) -> float:
    """Twice the area over the perimeter: the radius of a disc, or the width of a band."""
    return 2 * abs(sum(c.side * c.area for c in curves)) / sum(c.perimeter for c in curves)


def enclosed(curves: list[Curve], xs: Floats, ys: Floats) -> Flags:
    """(x, y) which nodes of a grid lie within an odd number of the curves."""
    flips = np.zeros((len(xs) + 1, len(ys)), bool)
    for curve in curves:
        rows, crossed = curve.crossings(ys)
        np.logical_xor.at(flips, (np.searchsorted(xs, crossed), rows), True)
    return np.logical_xor.accumulate(flips[:-1], axis=0)


def distances(curves: list[Curve], spots: Floats, inside: Flags | None = None) -> tuple[Floats, Floats]:
    """Signed distances (q,), negative on the first curve's inner side, and their gradients (q, 2).

    Without `inside` (q,), the spots are taken to lie on the curves.
    """
    own = np.vstack([c.spots for c in curves])
    lengths, rows = KDTree(own, balanced_tree=False).query(spots)
    normals = np.vstack([c.normals * c.side * curves[0].side for c in curves])[rows]
    offsets = spots - own[rows]
    heights = np.einsum("qc,qc->q", offsets, normals)
    if inside is None:
        return heights, normals
    spacing = max(c.spacing for c in curves)
    near = lengths < spacing
    # The nearest spot is up to half a spacing along the curve from the nearest place.
    far = np.sqrt(np.maximum(heights**2, lengths**2 - spacing**2 / 4)) * np.where(inside, -1, 1)
    across = np.abs(heights) >= np.abs(far)
    gradients = np.where(
        (near | across)[:, None], normals, offsets * (np.sign(far) / np.maximum(lengths, spacing))[:, None]
    )
    return np.where(near, heights, far), gradients
