"""What can be seen from where. A surface faces the side that it can be seen from."""

import numpy as np

from surfrbf.compute.jit import inline, kernel
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Flags, Floats, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import Triple, dot, lengths, minus, tangents, triple

_AXES = 32  # Each is looked along from both ends, so that views are about 25° apart.
_RISES, _TURNS = (np.arange(_AXES) + 0.5) / _AXES, np.arange(_AXES) * np.pi * (3 - np.sqrt(5))
SKY = np.column_stack([np.sqrt(1 - _RISES**2) * np.cos(_TURNS), np.sqrt(1 - _RISES**2) * np.sin(_TURNS), _RISES])
_MOST_PIXELS, _WIDEST = 1024, 24  # Along a view's side, and along a disk's radius.
_COVER = 1.25  # In spacings: disks of this radius around random points cover 99% of a surface.
_SHADOWED = 8.0  # A point is hidden by one that is nearer by so many times the distance between their rays.


def visibilities(points: Floats, normals: Singles | None, spacings: Singles, depths: Singles) -> Singles:
    """(2, len(SKY), n) from 0 to 1, seen from far off along each direction of the sky, and from its opposite.

    Points are disks, which face the viewer if they have no normals. One fades when it is its depth behind another.
    """
    pixel = max(float(np.median(spacings)), np.sqrt(3) / _MOST_PIXELS)
    side, seen = int(np.sqrt(3) / pixel) + 2, np.empty((2, len(SKY), len(points)), np.float32)
    facing = np.zeros((len(points), 3), np.float32) if normals is None else normals

    def look(start: int, stop: int) -> None:
        for axis in range(start, stop):
            fronts = np.full((side, side, 2), -np.inf, np.float32)
            _look(
                points,
                facing,
                spacings,
                depths,
                SKY[axis : axis + 1].copy(),
                pixel,
                fronts,
                seen[0, axis],
                seen[1, axis],
            )

    in_pieces(look, len(SKY), 1)
    return seen


def hidden_from(points: Floats, viewpoint: Floats, rays: int) -> Flags:
    """Which points have another well before them, on one of the so many nearest rays."""
    ranges = lengths(points - viewpoint)
    directions = (points - viewpoint) / ranges[:, None]
    spread = np.ptp(directions, axis=0).max() + 1e-30
    tree, order = index_points((directions - directions.min(axis=0)) / spread)
    found, widths = nearest(tree, tree.points, min(rays + 1, len(points)))
    ranges, hidden = ranges[order], np.empty(len(points), bool)
    hidden[order] = ranges[found].min(axis=1) < ranges * (1 - _SHADOWED * spread * widths)
    return hidden


@inline
def _in_view(vector: Triple, axes: tuple[Triple, Triple, Triple], scale: float) -> Triple:
    return scale * dot(vector, axes[0]), scale * dot(vector, axes[1]), scale * dot(vector, axes[2])


@inline
def _slopes(normal: Triple) -> tuple[float, float]:
    """Of a disk's height, along the view's two axes."""
    share = -normal[2] / (normal[2] * normal[2] + 1e-4)
    return share * normal[0], share * normal[1]


@kernel
def _look(
    points: Floats, normals: Singles, spacings: Singles, depths: Singles, direction: Floats, pixel: float,
    fronts: Singles, from_above: Singles, from_below: Singles,
) -> None:  # fmt: skip
    """Fill two depth buffers, in pixels, and then look each point up in them."""
    east, north = tangents(triple(direction, 0))
    axes, middle, last = (east, north, triple(direction, 0)), len(fronts) / 2, len(fronts) - 1
    for is_lookup in (False, True):
        for point in range(len(points)):
            u, v, height = _in_view(minus(triple(points, point), (0.5, 0.5, 0.5)), axes, 1 / pixel)
            u, v, (du, dv) = u + middle, v + middle, _slopes(_in_view(triple(normals, point), axes, 1.0))
            radius = min(max(_COVER * spacings[point] / pixel, 0.75), _WIDEST)
            if is_lookup:
                x, y = min(max(int(u + 0.5), 0), last), min(max(int(v + 0.5), 0), last)
                height += min(max(du * (x - u) + dv * (y - v), -radius), radius)
                scale = pixel / depths[point]
                from_above[point] = max(1 - scale * max(fronts[y, x, 0] - height, 0.0), 0.0)
                from_below[point] = max(1 - scale * max(fronts[y, x, 1] + height, 0.0), 0.0)
                continue
            for y in range(max(int(v - radius) + 1, 0), min(int(v + radius), last) + 1):
                for x in range(max(int(u - radius) + 1, 0), min(int(u + radius), last) + 1):
                    rise = du * (x - u) + dv * (y - v)
                    if (x - u) ** 2 + (y - v) ** 2 + rise * rise < radius * radius:
                        fronts[y, x, 0] = max(fronts[y, x, 0], height + rise)
                        fronts[y, x, 1] = max(fronts[y, x, 1], -height - rise)
