"""Recognizes a stack of contours, as traced on CT or MR slices. Cheap tests come first, to let other clouds go."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.contours.trace import Loop, means, trace
from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.core.arrays import PROBES, Flags, Floats, Ints, subsample_runs
from surfrbf.errors import InputError
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree

_REGION = 10_000  # Consecutive points: they cross several slices, and are near enough to forgive a rough normal.
_CURVES = 3.15  # A neighborhood's radius in steps: up to 3 on a surface, and up to 8 along a curve.
_CHORD_RANKS = (3, -1)  # Near neighbors are in the same slice even if slices are close; far ones outreach jitter.
_REWEIGHTINGS = 4  # Enough to forget the chords that leave their slice.
_TILT = 0.05  # The sine under which a chord counts in full.
_ISOLATED = 3.0  # A point whose second neighbor is this many steps away may be a stray, and marks no slice.
_CROWD = 5  # This many heights within half a step mark a slice; strays do not line up so.
_FEWEST_SLICES = 3
_SPARSER = 2.5  # Slices closer than this many steps along a contour are an ordinary cloud.
_FLAT = 0.1  # In gaps between slices: how far a point may be from its own.
_MOST = 0.8  # The share of the points that must be in slices, and on closed contours.
_PROBES = (0.5, 0.2, 0.8)  # The slices to try first, as shares of a region's.
_POINT_BYTES = 130  # While the contours are traced and filled.
_SLIT = 2.0  # In gaps: scan lines over an open shape all have a longer break than this.


class Stack(NamedTuple):
    """axes : (3, 3) rows that span the slices, and then their normal.
    slices : each one's closed contours, by its height along the normal, rising.
    step : the typical distance between neighbors on a contour.
    traced : (n,) which points lie on the contours.
    """

    axes: Floats
    slices: dict[float, list[Loop]]
    step: float
    traced: Flags


def find_stack(tree: PointTree, room: float = np.inf) -> Stack | None:
    """The closed contours on parallel planes, far apart, if most points lie on such. They must fit in `room` bytes."""
    points, some = tree.points, subsample_runs(tree.points, PROBES)
    neighbors, radii = nearest(tree, some, NEIGHBORS)
    step = float(np.median(np.linalg.norm(points[neighbors[:, 2]] - some, axis=1)))
    if np.median(radii) < _CURVES * step:
        return None
    region = np.arange(max(len(points) - _REGION, 0) // 2, min((len(points) + _REGION) // 2, len(points)))
    for rank in _CHORD_RANKS:
        chords = _level_chords(points[neighbors[:, rank]] - some)
        if (found := _planes(tree, region, chords, _axes(chords), step)) is None:
            continue
        if not _encloses(points, *found, step):
            return None
        if (lacking := _POINT_BYTES * len(points) - room) > 0:
            raise InputError(f"its contours must be traced in memory; allow {np.ceil(lacking / 1e6):,.0f}MB more")
        found = _planes(tree, np.arange(len(points)), chords, found[0], step)
        return found and _traced(points, *found, step)
    return None


def _axes(vectors: Floats) -> Floats:
    """(3, 3) rows, of which the last is the most nearly perpendicular to the vectors."""
    return np.linalg.eigh(vectors.T @ vectors)[1].T[::-1]


def _level_chords(chords: Floats) -> Floats:
    """The chords at their typical length, but shortened as they leave the plane that most of them lie in."""
    lengths = np.linalg.norm(chords, axis=1, keepdims=True)
    weighted = units = chords / lengths
    for _ in range(_REWEIGHTINGS):
        sines = np.abs(units @ _axes(weighted)[2])
        weighted = units / np.maximum(sines / max(_TILT, 2 * np.median(sines)), 1)[:, None] ** 2
    return weighted * np.median(lengths)


def _planes(tree: PointTree, rows: Ints, chords: Floats, axes: Floats, step: float) -> tuple[Floats, Floats] | None:
    """Better axes, and the heights of the slices that these points lie in."""
    points = tree.points.take(rows, axis=0)
    points = points[nearest(tree, points, 3)[1] < _ISOLATED * step]
    if (levels := _levels(points @ axes[2], step)) is None:
        return None
    slices = _slices(points @ axes[2], levels)
    if np.mean(slices >= 0) < _MOST:
        return None
    points, slices = points[slices >= 0], slices[slices >= 0]
    centers = means(points, slices, len(levels))
    axes = _axes(np.vstack([chords, points - centers[slices]]))
    return axes, np.sort(centers[np.bincount(slices, minlength=len(levels)) > 0] @ axes[2])


def _levels(heights: Floats, step: float) -> Floats | None:
    """The heights that many points share, if they are far apart."""
    ranked = np.sort(heights)
    crowded = ranked[_CROWD // 2 : -(_CROWD // 2)][ranked[_CROWD - 1 :] - ranked[: 1 - _CROWD] < step / 2]
    bounds = np.r_[0, np.flatnonzero(np.diff(crowded) > step) + 1, len(crowded)]
    if len(bounds) <= _FEWEST_SLICES:
        return None
    levels = crowded[(bounds[:-1] + bounds[1:]) // 2]
    return levels if np.quantile(np.diff(levels), 1 - _MOST) > _SPARSER * step else None


def _gap(levels: Floats) -> float:
    return float(np.median(np.diff(levels)))


def _slices(heights: Floats, levels: Floats) -> Ints:
    """Each height's slice, or -1 between them."""
    slices = np.searchsorted((levels[1:] + levels[:-1]) / 2, heights)
    return np.where(np.abs(heights - levels[slices]) < _FLAT * _gap(levels), slices, -1)


def _encloses(points: Floats, axes: Floats, levels: Floats, step: float) -> bool:
    """Whether one of a few slices is mostly unbroken loops; scan lines are not."""
    heights, gap = points @ axes[2], _gap(levels)
    for level in np.quantile(levels, _PROBES, method="nearest"):
        rows = np.flatnonzero((heights > level - _FLAT * gap) & (heights < level + _FLAT * gap))
        loops = trace(points, rows, step, gap)
        if sum(len(loop.rows) for loop in loops if loop.longest < _SLIT * gap) > len(rows) / 2:
            return True
    return False


def _traced(points: Floats, axes: Floats, levels: Floats, step: float) -> Stack | None:
    owners, gap = _slices(points @ axes[2], levels), _gap(levels)
    members = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners + 1, minlength=len(levels) + 1)))
    slices, traced = {}, np.zeros(len(points), bool)
    for level, rows in zip(levels, members[1:-1], strict=True):
        loops = trace(points, rows, step, gap)
        if sum(len(loop.rows) for loop in loops) > len(rows) / 2:  # Otherwise the slice is as good as missing.
            slices[float(level)] = loops
            traced[np.concatenate([loop.rows for loop in loops])] = True
    return Stack(axes, slices, step, traced) if len(slices) >= _FEWEST_SLICES and traced.mean() > _MOST else None
