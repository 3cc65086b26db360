"""Settles what contours leave open: which of them join across the slab between two slices, and where a body ends."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.contours.curves import Curve, width
from surfrbf.core.arrays import Flags, Floats

_AROUND = 3  # Gaps on each side that tell the usual one there; their median passes over one odd gap.
_SKIPPED = 1.5  # In usual gaps: a longer one lacks a slice, and a body that tapers toward it ends there.
_BREAK = 3.5  # Up to two slices may be missing from a body; at a longer gap every body ends.
_LEAN = 2.0  # In gaps: how far clear of its last contour a slanted vessel's next one may be.
_ALIKE = 2.0  # And by what factor their areas may differ.


class Bridge(NamedTuple):
    """Curves that join, each followed by those within it."""

    lower: list[Curve]
    upper: list[Curve]


class End(NamedTuple):
    """A curve and those within it, whose body or cavity ends `height` above them, or below if that is negative."""

    curves: list[Curve]
    height: float


def pieces(slices: list[list[Curve]]) -> Iterator[list[Bridge | End]]:
    """The parts of the surface below the first of the rising slices, and then of that above each slice."""
    for curves in slices:
        _nest(curves)
    gaps = np.diff([curves[0].level for curves in slices])
    behind = [float(np.median(gaps[max(at - _AROUND, 0) : at])) if at else 0.0 for at in range(len(slices))]
    ahead = [float(np.median(gaps[at : at + _AROUND])) if at < len(gaps) else 0.0 for at in range(len(slices))]
    ratios = gaps / np.maximum(behind[:-1], ahead[1:])
    for (lower, upper), gap, ratio in zip(pairwise(slices), gaps, ratios, strict=True):
        if ratio < _BREAK:
            _link(lower, upper, gap)
    for at in np.flatnonzero(ratios > _SKIPPED).tolist():
        _part(slices[at], gaps[at] / ratios[at])
    yield [End(family(c), -ahead[0] / 2) for c in slices[0] if c.parent is None]
    for at, gap in enumerate(gaps):
        heights = (gap, gap) if ratios[at] <= _SKIPPED else (behind[at] or ahead[at + 1], ahead[at + 1] or behind[at])
        yield list(_slab(slices[at], slices[at + 1], heights[0] / 2, -heights[1] / 2))
    yield [End(family(c), behind[-1] / 2) for c in slices[-1] if c.parent is None]


def family(curve: Curve, without: frozenset[Curve] = frozenset()) -> list[Curve]:
    """The curve, and all within it."""
    return [curve, *(c for child in curve.children if child not in without for c in family(child, without))]


def _outermost(curves: list[Curve]) -> list[Curve]:
    return [c for c in curves if c.parent not in curves]


def linked(curves: list[Curve], way: int) -> list[Curve]:
    """What the outermost of the curves continue into, each followed by its children."""
    outer = dict.fromkeys(other for c in _outermost(curves) for other in c.links[way])
    return [c for other in outer for c in (other, *other.children)]


def taper(curves: list[Curve], way: int) -> Floats:
    """A polynomial in the distance past the curves: their squared width there, as a share of their own.

    It follows the last three slices, which is exact for an ellipsoid, a ring and a cone.
    """
    history = [curves]
    while len(history) < _AROUND and (earlier := linked(history[-1], -way)):
        history.append(earlier)
    past = [way * (earlier[0].level - curves[0].level) for earlier in history]
    squares = [(width(earlier) / width(curves)) ** 2 for earlier in history]
    return np.linalg.solve(np.vander(past), squares).astype(float)


def _meeting(first: list[Curve], second: list[Curve]) -> Iterator[tuple[Curve, Curve]]:
    """The pairs whose boxes overlap."""
    boxes = np.array([c.box for c in second])
    for curve in first:
        for at in np.flatnonzero(((boxes[:, 0] <= curve.box[1]) & (boxes[:, 1] >= curve.box[0])).all(axis=1)):
            yield curve, second[at]


def _nest(curves: list[Curve]) -> None:
    for inner, outer in _meeting(curves, curves):
        closer = inner.area < outer.area < (inner.parent.area if inner.parent else np.inf)
        if closer and outer.contains(inner.probes).mean() > 1 / 2:
            inner.parent = outer
    for curve in curves:
        if curve.parent:
            curve.parent.children.append(curve)


def _link(lower: list[Curve], upper: list[Curve], gap: float) -> None:
    """Link the curves whose regions overlap, and then those left over that go together, nearest first."""
    for a, b in _meeting(lower, upper):
        if a.side == b.side and (_covers(a, b) or _covers(b, a)):
            a.links[1].append(b)
            b.links[-1].append(a)
    left = [b for b in upper if not b.links[-1]]
    pairs = [(float(np.hypot(*(a.center - b.center))), a, b) for a in lower if not a.links[1] for b in left]
    for distance, a, b in sorted(pairs, key=lambda pair: pair[0]):
        if a.side != b.side or a.links[1] or b.links[-1]:
            continue
        slanted = 1 / _ALIKE < a.area / b.area < _ALIKE and distance < width([a]) + width([b]) + _LEAN * gap
        if slanted or a.contains(b.probes).any() or b.contains(a.probes).any():  # A thin shell may miss itself.
            a.links[1], b.links[-1] = [b], [a]


def _covers(curve: Curve, other: Curve) -> bool:
    """Whether some of the other lies within the curve, and not within its children."""
    return bool(_parity([curve, *curve.children], other).any())


def _parity(curves: list[Curve], other: Curve) -> Flags:
    """Which of the other's probes lie within an odd number of the curves."""
    odd = np.zeros(len(other.probes), bool)
    for _, curve in _meeting([other], curves):
        odd ^= curve.contains(other.probes)
    return odd


def _part(lower: list[Curve], usual: float) -> None:
    """Undo the links across a long gap where either body would have ended before the next slice."""
    for a in lower:
        for b in list(a.links[1]):
            if min(np.polyval(taper(family(a), 1), usual), np.polyval(taper(family(b), -1), usual)) < 0:
                a.links[1].remove(b)
                b.links[-1].remove(a)


def _stands_alone(curve: Curve, way: int, facing: list[Curve]) -> bool:
    """Whether the curve starts a piece: a cavity that faces only solid, or a body that is not within such a cavity."""
    if curve.parent is None:
        return True
    if curve.side > 0:
        return not _stands_alone(curve.parent, way, facing)
    if not curve.parent.links[way] or any(curve.contains(other.probes).any() for other in curve.links[way]):
        return False
    return bool(_parity(facing, curve).all())


def _slab(lower: list[Curve], upper: list[Curve], rise: float, fall: float) -> Iterator[Bridge | End]:
    ways = {c: 1 for c in lower if _stands_alone(c, 1, upper)} | {c: -1 for c in upper if _stands_alone(c, -1, lower)}
    roots = frozenset(ways)
    while ways:
        group = [ways.popitem()]
        for curve, way in group:
            group += [(other, ways.pop(other)) for other in curve.links[way] if other in ways]
        below, above = ([c for root, way in group if way == side for c in family(root, roots)] for side in (1, -1))
        yield Bridge(below, above) if below and above else End(below or above, rise if below else fall)
