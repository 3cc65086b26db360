"""Finds a membrane for each gap that should have one: in a solid, and in a scene."""

from collections.abc import Iterable

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices
from surfrbf.gaps.caps import sample_caps
from surfrbf.gaps.carving import carved
from surfrbf.gaps.membrane import Membrane, joined
from surfrbf.gaps.rays import Rays, find_crossings
from surfrbf.gaps.rim import make_rim
from surfrbf.gaps.spans import sample_triangles, to_span
from surfrbf.gaps.survey import Gaps
from surfrbf.rbf.fitting import Fitting
from surfrbf.space.octree import SMALLEST_ROOT
from surfrbf.space.regions import find_regions
from surfrbf.space.tree import running_sums

_POINTS_PER_CORNER = 100  # The work of the membrane beside a corner of the rim, in points of a tile.


def cap_solid(tiling: Tiling, triangles: Indices, samples: Samples, rays: Rays | None) -> Iterable[Membrane]:
    """The membranes across these triangles, region by region."""
    if (rim := make_rim(samples, triangles)) is None:
        return ()
    work = running_sums(np.full(len(rim.samples), float(_POINTS_PER_CORNER)))
    top, nodes, shares = find_regions(SMALLEST_ROOT, rim.tree, work, tiling.tile, lambda _, halves: halves > 0)
    caps = tiling.map_small(sample_caps, ((rim, samples, top.cubes[node]) for node in nodes), shares)
    if rays is None or not len(rows := find_crossings(tiling, rays, triangles, samples)[1]):
        return caps
    return [carved(joined(list(caps)), Rays(rays.points[rows], rays.viewpoints[rows]), samples)]


def span_scene(
    fitting: Fitting, gaps: Gaps, rays: Rays | None, fill: float | None
) -> tuple[Iterable[Membrane], Floats]:
    """The membranes, tile by tile; and (k, 3) spots in the gaps that must stay open, since a ray passed there."""
    tiling, samples, crossed = fitting.tiling, fitting.samples, np.zeros(len(gaps.depths), bool)
    if rays is not None and len(crossed):
        crossed = find_crossings(tiling, rays, gaps.triangles, samples)[0]
    chosen = (
        gaps.triangles[rows][to_span(Gaps._make(column[rows] for column in gaps), samples, fill) & ~crossed[rows]]
        for rows in tiling.tiles(len(crossed), _POINTS_PER_CORNER)
    )
    jobs = ((triangles, samples, fitting.field) for triangles in chosen if len(triangles))
    return tiling.map(sample_triangles, jobs), gaps.spots[crossed]
