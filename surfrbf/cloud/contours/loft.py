"""Adds points between contours that continue one to one, on smooth tracks through their corresponding places.

Unlike a blend of distances, this keeps a part that moves by more than its thickness from slice to slice.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from surfrbf.cloud.contours.curves import Curve, around, spaced
from surfrbf.cloud.contours.matching import carried, match
from surfrbf.cloud.contours.slabs import Bridge
from surfrbf.cloud.contours.spacing import Spacing
from surfrbf.core.arrays import Floats


class _Band(NamedTuple):
    """The surface from a curve to the next.

    tracks : (4, k, 2) the control points of Bézier curves across it.
    tangents : (4, k, 2) those of the direction around it, along each track.
    sizes : (k,) the distance between the tracks.
    """

    tracks: Floats
    tangents: Floats
    sizes: Floats


def loft(piece: Bridge, spacing: Spacing) -> tuple[Floats, Floats] | None:
    """Points (k, 3) between two slices, and their normals; None if the curves branch, or would cross on the way."""
    lower, upper = piece
    if len(lower) != len(upper) or any(_sequel(curve, 1) not in upper for curve in lower):
        return None
    cell = spacing.cell([lower, upper], upper[0].level - lower[0].level)
    bands = [_band(curve, cell, spacing) for curve in lower]
    if _cross([_bezier(band.tracks, np.full(len(band.sizes), 1 / 2)) for band in bands]):
        return None
    points, normals = zip(*(_points(curve, band) for curve, band in zip(lower, bands, strict=True)), strict=True)
    return np.vstack(points), np.vstack(normals)


def _sequel(curve: Curve, way: int) -> Curve | None:
    """The one curve that it continues into, if no other does."""
    others = curve.links[way]
    return others[0] if len(others) == 1 and len(others[0].links[-way]) == 1 else None


def _onward(curve: Curve) -> Floats:
    if curve.onward is None:
        curve.onward = match(curve, curve.links[1][0])
    return curve.onward


def _tracks(lower: Curve, places: Floats) -> Floats:
    """(4, k, 2) the control points of cubic Bézier curves between (2, k) places on a curve and on the next.

    Their slopes heed one more slice on each side, and do not overshoot where the shape changes abruptly.
    """
    upper = lower.links[1][0]
    rungs = [(lower, places[0]), (upper, places[1])]
    if below := _sequel(lower, -1):
        rungs.insert(0, (below, carried(places[0], *_onward(below)[::-1])))
    if above := _sequel(upper, 1):
        rungs.append((above, carried(places[1], *_onward(upper))))
    spline = PchipInterpolator([curve.level for curve, _ in rungs], [around(curve.spots, at) for curve, at in rungs])
    ends, slopes = (spline([lower.level, upper.level], order) for order in (0, 1))
    slopes *= (upper.level - lower.level) / 3
    return np.array([ends[0], ends[0] + slopes[0], ends[1] - slopes[1], ends[1]])


def _cross(polygons: list[Floats]) -> bool:
    """Whether any crosses itself or another: then what lies to the left of its sides is not all in or all out."""
    curves = [Curve(corners, 0.0) for corners in polygons]
    for corners in polygons:
        sides = np.roll(corners, -1, axis=0) - corners
        lefts = corners + sides / 2 + sides[:, ::-1] * [-1, 1] * np.finfo(np.float32).eps
        if np.ptp(np.sum([curve.contains(lefts) for curve in curves], axis=0) % 2):
            return True
    return False


def _band(lower: Curve, cell: float, spacing: Spacing) -> _Band:
    curves, matched = (lower, lower.links[1][0]), _onward(lower)
    sizes = np.min([around(spacing.along(c, cell), at[:-1]) for c, at in zip(curves, matched, strict=True)], axis=0)
    lengths = np.max(np.diff(matched) * [[curve.perimeter] for curve in curves], axis=0)
    chosen, ranks = spaced(lengths / sizes), np.linspace(0, 1, matched.shape[1])
    nudged = np.r_[chosen - ranks[1], chosen, chosen + ranks[1]]
    behind, tracks, ahead = np.split(
        _tracks(lower, np.array([carried(nudged, ranks, at) for at in matched])), 3, axis=1
    )
    return _Band(tracks, ahead - behind, around(sizes, chosen))


def _points(lower: Curve, band: _Band) -> tuple[Floats, Floats]:
    """Points on the band above a curve, as far apart along each track as the tracks are, and their normals."""
    gap = lower.links[1][0].level - lower.level
    lengths = np.hypot(gap, np.linalg.norm(band.tracks[-1] - band.tracks[0], axis=1))
    counts = np.maximum((lengths / band.sizes).astype(int), 1)
    rows = np.repeat(np.arange(len(counts)), counts)
    shares = (np.cumsum(counts)[rows] - np.arange(len(rows))) / (counts[rows] + 1)
    tracks, level = band.tracks[:, rows], _bezier(band.tangents[:, rows], shares)[:, ::-1] * [1, -1]
    rises = -np.einsum("kc,kc->k", level, _bezier(3 * np.diff(tracks, axis=0), shares)) / gap
    points = np.column_stack([_bezier(tracks, shares), lower.level + gap * shares])
    return points, np.column_stack([level, rises]) * lower.side


def _bezier(controls: Floats, shares: Floats) -> Floats:
    """De Casteljau's algorithm, for (degree + 1, k, 2) control points at (k,) shares."""
    while len(controls) > 1:
        controls = controls[:-1] + shares[:, None] * np.diff(controls, axis=0)
    return controls[0]
