"""Carves the rays out of a solid, where its caps would bury them: in a bore whose bottom was seen, but not its wall.

The new wall is where a ball that rolls around the bundle of rays touches it, as a scene's border is around its points.
"""

import numpy as np

from surfrbf.cloud.samples import GAP_RADIUS, Samples
from surfrbf.core.arrays import Floats
from surfrbf.gaps.membrane import Membrane, joined, one_to_a_cell
from surfrbf.gaps.rays import Rays
from surfrbf.mesh.extract.trim import MARGIN
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import lengths, units
from surfrbf.space.winding import make_dipoles, winding_numbers

_MOST_SPOTS = 500_000  # Along all the rays, to bound the memory. Beyond that, some rays stand for the rest.
_AROUND = np.linspace(0, 2 * np.pi, 12, endpoint=False)  # Directions from a ray in which to try the ball.


def carved(caps: Membrane, rays: Rays, samples: Samples) -> Membrane:
    """The caps without what the rays pass through, and with a wall around the rays' way through the solid."""
    if not len(caps.points):
        return caps
    tree, order = index_points(caps.points)
    lids = make_dipoles(tree, caps.normals[order].astype(np.float32), caps.spacings[order].astype(np.float32) ** 2)

    def is_inside(points: Floats) -> np.ndarray:
        return winding_numbers(samples.dipoles, points) + winding_numbers(lids, points) > 0.5

    spots, ways, step = _along(
        rays, float(np.median(samples.spacings[nearest(samples.dipoles.tree, rays.points, 1)[0]]))
    )
    buried = is_inside(spots) & (nearest(samples.dipoles.tree, spots, 1)[1] > step)
    if not buried.any():
        return caps
    empty, _ = index_points(spots)
    first = units(np.cross(ways[buried], np.eye(3)[np.abs(ways[buried]).argmin(axis=1)]))[:, None]
    outward = first * np.cos(_AROUND)[:, None] + np.cross(ways[buried, None], first) * np.sin(_AROUND)[:, None]
    middles = (spots[buried, None] + GAP_RADIUS * step * outward).reshape(-1, 3)
    touched, clearances = nearest(empty, middles, 1)
    rolling = clearances > (GAP_RADIUS - MARGIN) * step
    normals = units(empty.points[touched[rolling, 0]] - middles[rolling])
    points = empty.points[touched[rolling, 0]] - MARGIN * step * normals
    beside, depths = nearest(samples.dipoles.tree, points, 1)
    wall = one_to_a_cell(Membrane(points, normals, np.full(len(points), step), beside[:, 0], depths))
    return joined([caps.rows(nearest(empty, caps.points, 1)[1] > step), wall.rows(is_inside(wall.points))])


def _along(rays: Rays, spacing: float) -> tuple[Floats, Floats, float]:
    """Spots on the rays within the unit cube, their rays' directions, and how far apart the rays are."""
    distances = np.arange(spacing, np.sqrt(3), spacing)
    some = slice(None, None, 1 + len(rays.points) * len(distances) // _MOST_SPOTS)
    ways = rays.viewpoints[some] - rays.points[some]
    spots = rays.points[some, None] + distances[:, None] * units(ways)[:, None]
    owners, steps = np.nonzero((distances < lengths(ways)[:, None]) & (np.abs(spots - 0.5).max(axis=2) < 0.5))
    return spots[owners, steps], units(ways)[owners], spacing * np.sqrt(some.step)
