"""Adds points where contours branch and over their ends, by shape-based interpolation (Raya and Udupa 1990).

The signed distances from the contours are interpolated between slices, and new points are put where they vanish. Each
piece has a lattice of its own, as fine as its width needs, with columns only near its surface.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import PchipInterpolator

from surfrbf.cloud.contours.curves import Curve, distances, enclosed
from surfrbf.cloud.contours.slabs import Bridge, End, linked, taper
from surfrbf.cloud.contours.spacing import Spacing
from surfrbf.core.arrays import Flags, Floats

_MOST_CELLS = 600  # Along a lattice's side.
_MARGIN = 2  # Cells around the contours.
_ROUNDING = 0.5  # The radius of a flat end's edge, as a share of its height or depth.


class _Lattice(NamedTuple):
    """Columns at the `chosen` (x, y) nodes of the grid `xs` by `ys`."""

    xs: Floats
    ys: Floats
    chosen: Flags

    @property
    def spots(self) -> Floats:
        across, along = np.nonzero(self.chosen)
        return np.column_stack([self.xs[across], self.ys[along]])


def _grid(regions: list[list[Curve]], room: float, gap: float, spacing: Spacing) -> tuple[Floats, Floats, float]:
    """The x and y of a grid with some room around the regions, and its cell."""
    curves, cell = [curve for region in regions for curve in region], spacing.cell(regions, gap)
    low, high = np.min([c.box[0] for c in curves], axis=0) - room, np.max([c.box[1] for c in curves], axis=0) + room
    cell = max(min(spacing.along(c, cell).min() for c in curves), (high - low).max() / _MOST_CELLS)
    xs, ys = (
        (a + b) / 2 + cell * np.arange(-(half := int((b - a) / 2 / cell) + _MARGIN), half + 1)
        for a, b in zip(low, high, strict=True)
    )
    return xs, ys, cell


def blend(piece: Bridge, spacing: Spacing) -> tuple[Floats, Floats]:
    """Points (k, 3) between two slices, and their normals."""
    lower, upper = piece
    rungs = [curves for curves in (linked(lower, -1), lower, upper, linked(upper, 1)) if curves]
    first, gap = rungs.index(lower), upper[0].level - lower[0].level
    xs, ys, cell = _grid([lower, upper], 0, gap, spacing)
    insides = [enclosed(curves, xs, ys) for curves in rungs]
    either, both = insides[first] | insides[first + 1], insides[first] & insides[first + 1]
    square = np.ones((3, 3), bool)
    lattice = _Lattice(xs, ys, ndimage.binary_dilation(either, square) & ~ndimage.binary_erosion(both, square))
    fields = [distances(c, lattice.spots, inside[lattice.chosen]) for c, inside in zip(rungs, insides, strict=True)]
    spline = PchipInterpolator([curves[0].level - lower[0].level for curves in rungs], [f[0] for f in fields])
    heights = np.linspace(0, gap, 1 + max(2, round(gap / cell)))
    shares = heights[:, None, None] / gap
    gradients = np.dstack([(1 - shares) * fields[first][1] + shares * fields[first + 1][1], spline(heights, 1)])
    points, normals = _crossings(lattice, heights, spline(heights), gradients)
    points[:, 2] += lower[0].level
    return points, normals * lower[0].side


def cap(piece: End, spacing: Spacing) -> tuple[Floats, Floats]:
    """Points (k, 3) over a body's last contour, and their normals. It tapers as it did, until it is cut off flat."""
    curves, way, height = piece.curves, int(np.sign(piece.height)), abs(piece.height)
    xs, ys, cell = _grid([curves], height, 2 * height, spacing)
    inside = enclosed(curves, xs, ys)
    lattice = _Lattice(xs, ys, ndimage.maximum_filter(inside, 2 * (int(height / cell) + _MARGIN) + 1))
    values, slopes = distances(curves, lattice.spots, inside[lattice.chosen])
    depth, layers = max(-values.min(initial=0), cell / 2), max(2, round(height / cell))
    heights = np.arange(layers + 2) * height / (layers + 1 / 2)
    flared = (1 + heights / depth) ** 2 if curves[0].side > 0 else 1  # A body may widen, by 45° at most.
    squares = np.minimum(np.polyval(taper(curves, way), heights), flared)
    radii = 1 + values / depth
    rounding = _ROUNDING * min(height, depth)
    wall = depth * (radii**2 - squares[:, None]) / 2 + rounding
    lid = np.broadcast_to((heights - height + rounding)[:, None], wall.shape)
    corner = np.hypot(np.maximum(wall, 0), np.maximum(lid, 0))
    of_wall = np.where(corner > 0, np.maximum(wall, 0), wall > lid) / np.where(corner > 0, corner, 1)
    rises = np.sqrt(1 - of_wall**2) - of_wall * depth / 2 * np.gradient(squares, heights, edge_order=2)[:, None]
    gradients = np.dstack([(of_wall * radii)[..., None] * slopes, rises])
    points, normals = _crossings(lattice, heights, corner + np.minimum(np.maximum(wall, lid), 0) - rounding, gradients)
    return points * [1, 1, way] + [0, 0, curves[0].level], normals * [1, 1, way] * curves[0].side


def _crossings(lattice: _Lattice, heights: Floats, values: Floats, gradients: Floats) -> tuple[Floats, Floats]:
    """Where the lattice's edges pass through zero, and the gradients there. `values` are (heights, columns)."""
    columns = np.cumsum(lattice.chosen).reshape(lattice.chosen.shape) - 1
    nodes = np.arange(values.size).reshape(values.shape)
    edges = [(nodes[:-1], nodes[1:])]
    for numbers, chosen in ((columns, lattice.chosen), (columns.T, lattice.chosen.T)):
        both = chosen[:-1] & chosen[1:]
        edges.append((nodes[1:-1, numbers[:-1][both]], nodes[1:-1, numbers[1:][both]]))
    starts, stops = (np.concatenate([part.ravel() for part in parts]) for parts in zip(*edges, strict=True))
    places = np.column_stack([np.tile(lattice.spots, (len(heights), 1)), np.repeat(heights, values.shape[1])])
    values, gradients = values.ravel(), gradients.reshape(-1, 3)
    crossed = (values[starts] < 0) != (values[stops] < 0)
    starts, stops = starts[crossed], stops[crossed]
    ways, turns = places[stops] - places[starts], gradients[stops] - gradients[starts]
    drops = values[starts] - values[stops]
    shares = values[starts] / drops
    # The gradients tell how the values bend along the edge, which a straight line would miss on a thin vessel.
    shares -= shares * (1 - shares) * np.clip(np.einsum("kc,kc->k", turns, ways) / (2 * drops), -1, 1)
    return places[starts] + shares[:, None] * ways, gradients[starts] + shares[:, None] * turns
