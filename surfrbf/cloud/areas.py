"""The area that each sample stands for: its Voronoi cell in its tangent plane. A lane holds one direction."""

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.orient.votes import on_other_sheet
from surfrbf.compute.jit import kernel, signed
from surfrbf.compute.lanes import WIDTH, load, maximum, splat, total
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.vectors import dot, edge, tangents, triple

_ANGLES = (np.arange(WIDTH) + 0.3) * (2 * np.pi / WIDTH)  # None lies along an axis or a diagonal of a grid.
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_WIDEST = 0.7  # In radii of the neighborhood: beyond this, points that are not among the neighbors may bound the cell.


def areas_and_spacings(cloud: Neighborhoods, normals: Singles, noise: Singles) -> tuple[Singles, Singles]:
    """(n,) each. A spacing is the side of the mean share among a point's neighbors on its own sheet."""
    areas, spacings = np.empty((2, len(normals)), np.float32)
    spread(
        _cells, len(areas), 1 << 14, cloud.tree.points, cloud.neighbors, cloud.radii, normals, noise, areas, spacings
    )
    return areas, spacings


@kernel
def _cells(
    start: int, stop: int, points: Floats, neighbors: Indices, radii: Singles, normals: Singles, noise: Singles,
    areas: Singles, spacings: Singles,
) -> None:  # fmt: skip
    for point in range(start, stop):
        normal, scale, own = triple(normals, point), radii[point], 0
        (east, north), inverses = tangents(normal), splat(1 / _WIDEST)
        for other in neighbors[point, 1:]:
            gap, theirs = edge(points, point, signed(other)), triple(normals, signed(other))
            u, v, cosine = dot(gap, east), dot(gap, north), dot(normal, theirs)
            if not on_other_sheet(cosine, dot(gap, normal), dot(gap, theirs), dot(gap, gap), noise[point]):
                own += 1
                square = u * u + v * v + dot(gap, normal) ** 2 * (1 - abs(cosine))  # A bend is unfolded, but not noise.
                share = 2 * scale / (square + 1e-30)
                inverses = maximum(
                    inverses, load(_DIRECTIONS, 0) * (u * share) + load(_DIRECTIONS, WIDTH) * (v * share)
                )
        areas[point] = scale * scale * total(1.0 / (inverses * inverses)) * (np.pi / WIDTH)
        spacings[point] = scale * np.sqrt(np.pi / max(own, 3))
