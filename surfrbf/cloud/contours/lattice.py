"""Adds points where contours branch and over their ends, by shape-based interpolation (Raya and Udupa 1990).

The signed distances from the contours are interpolated between slices, and new points are put where they vanish. Each
piece has a lattice of its own, as fine as its width needs, with columns only near its surface.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import PchipInterpolator

from surfrbf.cloud.contours.curves import Curve, distances, enclosed
from surfrbf.cloud.contours.slabs import Bridge, End, linked, taper
from surfrbf.cloud.contours.spacing import Spacing
from surfrbf.core.arrays import Flags, Floats, Ints, slices

_MOST_CELLS = 600  # Along a lattice's side.
_AT_ONCE = 1 << 14  # Nodes: their temporaries stay in the cache.
_MARGIN = 2  # Cells around the contours.
_ROUNDING = 0.5  # The radius of a flat end's edge, as a share of its height or depth.
Probe = Callable[[Ints, Ints], tuple[Floats, Floats]]  # The values and gradients at nodes, by layer and column.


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
    cubics = spline.c[:, first]

    def probe(layers: Ints, columns: Ints) -> tuple[Floats, Floats]:
        (a, b, c, d), rises = cubics[:, columns], heights[layers]
        below, above = fields[first][1][columns], fields[first + 1][1][columns]
        level = below + (rises / gap)[:, None] * (above - below)
        return ((a * rises + b) * rises + c) * rises + d, np.column_stack([level, (3 * a * rises + 2 * b) * rises + c])

    points, normals = _crossings(lattice, heights, probe)
    points[:, 2] += lower[0].level
    return points, normals * lower[0].side


def cap(piece: End, spacing: Spacing) -> tuple[Floats, Floats]:
    """Points (k, 3) over a body's last contour, and their normals. It tapers as it did, until it is cut off flat."""
    curves, way, height = piece.curves, int(np.sign(piece.height)), abs(piece.height)
    tapering, radius = taper(curves, way), max(curve.radius for curve in curves)
    room = min(radius * (np.sqrt(np.polyval(tapering, np.linspace(0, height)).max()) - 1), height)
    xs, ys, cell = _grid([curves], room, 2 * height, spacing)
    inside = enclosed(curves, xs, ys)
    lattice = _Lattice(xs, ys, ndimage.maximum_filter(inside, 2 * (int(room / cell) + _MARGIN) + 1))
    values, slopes = distances(curves, lattice.spots, inside[lattice.chosen])
    depth, layers = max(-values.min(initial=0), cell / 2), max(2, round(height / cell))
    heights = np.arange(layers + 2) * height / (layers + 1 / 2)
    flared = (1 + heights / depth) ** 2 if curves[0].side > 0 else 1  # A body may widen, by 45° at most.
    squares = np.minimum(np.polyval(tapering, heights), flared)
    rounding, growths = _ROUNDING * min(height, depth), np.gradient(squares, heights, edge_order=2)

    def probe(layers: Ints, columns: Ints) -> tuple[Floats, Floats]:
        radii = 1 + values[columns] / depth
        wall, lid = depth * (radii**2 - squares[layers]) / 2 + rounding, heights[layers] - height + rounding
        corner = np.hypot(np.maximum(wall, 0), np.maximum(lid, 0))
        of_wall = np.where(corner > 0, np.maximum(wall, 0), wall > lid) / np.where(corner > 0, corner, 1)
        rises = np.sqrt(1 - of_wall**2) - of_wall * depth / 2 * growths[layers]
        gradients = np.column_stack([(of_wall * radii)[:, None] * slopes[columns], rises])
        return corner + np.minimum(np.maximum(wall, lid), 0) - rounding, gradients

    points, normals = _crossings(lattice, heights, probe)
    return points * [1, 1, way] + [0, 0, curves[0].level], normals * [1, 1, way] * curves[0].side


def _crossings(lattice: _Lattice, heights: Floats, probe: Probe) -> tuple[Floats, Floats]:
    """Where the lattice's edges pass through zero, and the gradients there."""
    spots, columns = lattice.spots, np.cumsum(lattice.chosen).reshape(lattice.chosen.shape) - 1
    nodes = (np.arange(rows.start, rows.stop) for rows in slices(len(heights) * len(spots), _AT_ONCE))
    inside = np.concatenate([probe(*np.divmod(some, len(spots)))[0] < 0 for some in nodes]).reshape(len(heights), -1)
    layers, upright = np.nonzero(inside[:-1] != inside[1:])
    edges = [(layers, upright, layers + 1, upright)]
    for numbers, chosen in ((columns, lattice.chosen), (columns.T, lattice.chosen.T)):
        both = chosen[:-1] & chosen[1:]
        tails, heads = numbers[:-1][both], numbers[1:][both]
        layers, crossed = np.nonzero(inside[1:-1, tails] != inside[1:-1, heads])
        edges.append((layers + 1, tails[crossed], layers + 1, heads[crossed]))
    ends = np.hstack(edges).reshape(2, 2, -1)
    start, stop = (np.column_stack([spots[own], heights[layers]]) for layers, own in ends)
    (before, gradients), (after, ahead) = (probe(*end) for end in ends)
    ways, turns, drops = stop - start, ahead - gradients, before - after
    shares = before / drops
    # The gradients tell how the values bend along the edge, which a straight line would miss on a thin vessel.
    shares -= shares * (1 - shares) * np.clip(np.einsum("kc,kc->k", turns, ways) / (2 * drops), -1, 1)
    return start + shares[:, None] * ways, gradients + shares[:, None] * turns
