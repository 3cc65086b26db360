"""Adds points between contours that continue one to one, on smooth tracks through their corresponding places.

Unlike a blend of distances, this keeps a part that moves by more than its thickness from slice to slice.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator

from surfrbf.cloud.contours.curves import Curve, around, spaced
from surfrbf.cloud.contours.matching import carried, match
from surfrbf.cloud.contours.slabs import Bridge
from surfrbf.cloud.contours.spacing import cell_size, local_sizes
from surfrbf.core.arrays import Floats


def loft(piece: Bridge, step: float) -> tuple[Floats, Floats] | None:
    """Points (k, 3) between two slices, and their normals; None if the curves branch, or would cross on the way."""
    lower, upper = piece
    if len(lower) != len(upper) or any(_sequel(curve, 1) not in upper for curve in lower):
        return None
    if _cross([_tracks(curve, _onward(curve)[:, :-1])[1:3].mean(axis=0) for curve in lower]):
        return None
    cell = cell_size([lower, upper], upper[0].level - lower[0].level, step)
    points, normals = zip(*(_band(curve, cell, step) for curve in lower), strict=True)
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


def _band(lower: Curve, cell: float, step: float) -> tuple[Floats, Floats]:
    """Points between a curve and the next, as far apart along each track as the tracks are."""
    upper, matched = lower.links[1][0], _onward(lower)
    pair, ranks, gap = (lower, upper), np.linspace(0, 1, matched.shape[1]), upper.level - lower.level
    sizes = np.min([around(local_sizes(c, cell, step), at[:-1]) for c, at in zip(pair, matched, strict=True)], axis=0)
    lengths = np.max(np.diff(matched) * [[c.perimeter] for c in pair], axis=0)
    chosen = spaced(lengths / sizes)
    behind, tracks, ahead = (
        _tracks(lower, np.array([carried(chosen + nudge, ranks, places) for places in matched]))
        for nudge in (-ranks[1] / 2, 0, ranks[1] / 2)
    )
    counts = np.ceil(np.hypot(gap, np.hypot(*(tracks[3] - tracks[0]).T)) / around(sizes, chosen)).astype(int)
    counts = np.maximum(counts, 2)
    rows = np.repeat(np.arange(len(counts)), counts - 1)
    shares = (np.arange(len(rows)) + 1 - (np.cumsum(counts - 1) - (counts - 1))[rows]) / counts[rows]
    level = _bezier((ahead - behind)[:, rows], shares)[:, ::-1] * [1, -1]
    rises = -np.einsum("kc,kc->k", level, _bezier(3 * np.diff(tracks, axis=0)[:, rows], shares)) / gap
    points = np.column_stack([_bezier(tracks[:, rows], shares), lower.level + gap * shares])
    return points, np.column_stack([level, rises]) * lower.side


def _bezier(controls: Floats, shares: Floats) -> Floats:
    """De Casteljau's algorithm, for (degree + 1, k, 2) control points at (k,) shares."""
    while len(controls) > 1:
        controls = controls[:-1] + shares[:, None] * np.diff(controls, axis=0)
    return controls[0]
