"""Turns a stack of contours into points with normals all over its surface, one slab at a time."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from surfrbf.cloud.contours.curves import Curve, around, spaced
from surfrbf.cloud.contours.lattice import blend, cap
from surfrbf.cloud.contours.loft import loft
from surfrbf.cloud.contours.slabs import Bridge, End, pieces
from surfrbf.cloud.contours.spacing import Spacing
from surfrbf.cloud.contours.stack import Stack
from surfrbf.core.arrays import Floats
from surfrbf.core.geometry import Cloud

_SLOPE_FROM = 4  # New points that give a contour's point its slope: two on each side.


def fill_stack(stack: Stack) -> Iterator[Cloud] | None:
    """Points on the contours, between them and over their ends, with outward normals. None if too far apart."""
    spacing = Spacing.of(stack)
    return None if spacing is None else _filled(stack, spacing)


def _filled(stack: Stack, spacing: Spacing) -> Iterator[Cloud]:
    flat = stack.axes[:2].T
    slices = [
        [Curve.through(loop.corners @ flat, level, spacing.step, spacing.thinnest) for loop in loops]
        for level, loops in stack.slices.items()
    ]
    slabs = (np.vstack([_surface(piece, spacing) for piece in slab]) for slab in pieces(slices))
    below = next(slabs)
    yield _cloud(below, stack.axes)
    for curves, above in zip(slices, slabs, strict=True):
        yield _cloud(np.vstack([_rims(curves, np.vstack([below, above]), spacing), above]), stack.axes)
        below = above


def _surface(piece: Bridge | End, spacing: Spacing) -> Floats:
    """(k, 6) points and their unit normals."""
    points, normals = cap(piece, spacing) if isinstance(piece, End) else loft(piece, spacing) or blend(piece, spacing)
    return np.hstack([points, _units(normals)])


def _rims(curves: list[Curve], beside: Floats, spacing: Spacing) -> Floats:
    """(k, 6) points on one slice's curves, and their normals, which slope like those of the points `beside` them."""
    places = [spaced(curve.spacing / spacing.along(curve, spacing.step)) for curve in curves]
    spots = np.vstack([around(curve.spots, at) for curve, at in zip(curves, places, strict=True)])
    level = np.vstack([around(curve.normals * curve.side, at) for curve, at in zip(curves, places, strict=True)])
    points = np.column_stack([spots, np.full(len(spots), curves[0].level)])
    near = KDTree(beside[:, :3], balanced_tree=False).query(points, _SLOPE_FROM)[1]
    rises = beside[near, -1].mean(axis=1, keepdims=True)
    return np.hstack([points, _units(level) * np.sqrt(np.abs(1 - rises**2)), rises])


def _units(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(float).tiny)


def _cloud(rows: Floats, axes: Floats) -> Cloud:
    return Cloud(rows[:, :3] @ axes, (rows[:, 3:] @ axes).astype(np.float32))
