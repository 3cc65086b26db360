"""Carries the points' colors onto the mesh."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import kernel
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Bytes, Floats, Indices
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import dot, minus, triple

_NEAREST = 4  # Enough to surround a vertex.


class Palette(NamedTuple):
    """Points and their colors (n, 3)."""

    tree: PointTree
    colors: Bytes


def paint(palette: Palette, vertices: Floats) -> Bytes:
    """(v, 3) the mean color of the nearest points, weighted by inverse squared distance."""
    colors = np.empty((len(vertices), 3), np.uint8)
    spread(_mix, len(vertices), 1 << 15, palette, vertices, nearest(palette.tree, vertices, _NEAREST)[0], colors)
    return colors


@kernel
def _mix(start: int, stop: int, palette: Palette, vertices: Floats, found: Indices, colors: Bytes) -> None:
    for vertex in range(start, stop):
        red = green = blue = weights = 0.0
        for rank in range(_NEAREST):
            point = found[vertex, rank]
            gap = minus(triple(palette.tree.points, point), triple(vertices, vertex))
            weight, color = 1 / (dot(gap, gap) + 1e-30), palette.colors[point]
            red, green, blue = red + weight * color[0], green + weight * color[1], blue + weight * color[2]
            weights += weight
        for channel, total in enumerate((red, green, blue)):
            colors[vertex, channel] = total / weights + 0.5
