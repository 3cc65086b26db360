"""The area that each sample stands for: its Voronoi cell in its tangent plane."""

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.orient.votes import on_other_sheet
from surfrbf.compute.jit import inline, kernel
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, load, maximum, splat, store, total, where
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.packets import component, dot, gather_offsets, gather_rows
from surfrbf.space.vectors import tangents, triple

_ANGLES = (np.arange(WIDTH) + 0.3) * (2 * np.pi / WIDTH)  # None lies along an axis or a diagonal of a grid.
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_WIDEST = 0.7  # In radii of the neighborhood: beyond this, points that are not among the neighbors may bound the cell.


def areas_and_spacings(cloud: Neighborhoods, normals: Singles, noise: Singles) -> tuple[Singles, Singles]:
    """(n,) each. A spacing is the side of the mean share among a point's neighbors on its own sheet."""
    areas, spacings = np.empty((2, len(normals)), np.float32)
    around = cloud.tree.points, cloud.neighbors, cloud.radii, normals, noise
    in_pieces(lambda a, b: _cells(a, b, *around, areas, spacings, aligned(2, 3, WIDTH)), len(areas), 1 << 14)
    return areas, spacings


@kernel
def _cells(
    start: int, stop: int, points: Floats, neighbors: Indices, radii: Singles, normals: Singles, noise: Singles,
    areas: Singles, spacings: Singles, scratch: Singles,
) -> None:  # fmt: skip
    """In radii. A lane first holds one neighbor, and then one direction, along which the cell ends at a bisector."""
    for point in range(start, stop):
        normal, radius = triple(normals, point), radii[point]
        gaps, theirs = (
            gather_offsets(scratch[0], points, neighbors[point], point, 1 / radius),
            gather_rows(scratch[1], normals, neighbors[point]),
        )
        (east, north), cosines, rises = tangents(normal), component(theirs, normal), component(gaps, normal)
        u, v = component(gaps, east), component(gaps, north)
        own = where(on_other_sheet(cosines, rises, dot(gaps, theirs), dot(gaps, gaps), noise[point] / radius), 0.0, 1.0)
        shares = 2.0 * own / (u * u + v * v + rises * rises * (1.0 - abs(cosines)) + 1e-20)  # A bend is unfolded.
        store(scratch, 0, u * shares)
        store(scratch, WIDTH, v * shares)
        inverses = splat(1 / _WIDEST)
        for rank in range(1, WIDTH):
            inverses = maximum(
                inverses, load(_DIRECTIONS, 0) * scratch[0, 0, rank] + load(_DIRECTIONS, WIDTH) * scratch[0, 1, rank]
            )
        areas[point] = radius * radius * total(1.0 / (inverses * inverses)) * (np.pi / WIDTH)
        spacings[point] = radius * np.sqrt(np.pi * _filled(u * own, v * own) / max(total(own) - 1, 3))


@inline
def _filled(u: Lanes, v: Lanes) -> float:
    """Roughly the share of their disk that these offsets fill. At a border they lie to one side, beyond chance."""
    lopsided = (total(u) ** 2 + total(v) ** 2) / (total(u * u + v * v) + 1e-20)
    return 1 - min(max(lopsided - 1, 0.0) / (WIDTH - 1), 1 / 2)
