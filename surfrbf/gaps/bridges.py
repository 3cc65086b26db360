"""Finds a membrane for each gap that should have one: in a solid, and in a scene."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices
from surfrbf.gaps.caps import sample_caps
from surfrbf.gaps.carving import carved
from surfrbf.gaps.finding import Gaps
from surfrbf.gaps.membrane import Membrane, joined
from surfrbf.gaps.plinth import with_plinth
from surfrbf.gaps.rays import Rays, find_crossings
from surfrbf.gaps.rim import make_rims
from surfrbf.gaps.skin import skin_pins
from surfrbf.gaps.spans import sample_triangles, to_span
from surfrbf.mesh.extract.trim import sunk
from surfrbf.rbf.fitting import Fitting
from surfrbf.space.octree import SMALLEST_ROOT
from surfrbf.space.regions import find_regions
from surfrbf.space.tree import running_sums

_POINTS_PER_TRIANGLE = 100  # The work of sampling one, in points of a tile.
_NOWHERE = np.empty((0, 3))


class Bridges(NamedTuple):
    """membranes : a tile's work at a time.
    overshoots : (k, 3) spots beyond a solid's creases, where the fit must not continue a face.
    openings : (k, 3) spots in a scene's gaps that must stay open, since a ray passed there.
    pins : (k, 5) spots that the skin of foliage must draw back from, with their values and allowed errors.
    """

    membranes: Iterable[Membrane] = ()
    overshoots: Floats = _NOWHERE
    openings: Floats = _NOWHERE
    pins: Floats = np.empty((0, 5))


def cap_solid(tiling: Tiling, triangles: Indices, samples: Samples, rays: Rays | None) -> Bridges:
    """Every gap of a solid is closed. `triangles` (t, 3) span them."""
    if not (rims := make_rims(samples, triangles)):
        return Bridges()
    walls: list[Membrane] = []
    if rims[-1].creased:
        rims[-1], walls = with_plinth(tiling, rims[-1], samples)
    tree, tiles = samples.dipoles.tree, tiling.tiles(len(samples.spacings))
    work = tiling.store.running_sums(running_sums(np.ones_like(samples.spacings[rows])) for rows in tiles)
    top, nodes, shares = find_regions(SMALLEST_ROOT, tree, work, tiling.tile, lambda _, halves: halves > 0)
    tiling.store.discard(work)
    jobs = ((rim, samples, top.cubes[node]) for rim in rims for node in nodes)
    caps: Iterable[Membrane] = chain(walls, tiling.map_small(sample_caps, jobs, np.tile(shares, len(rims))))
    margins = samples.spacings[triangles].max(axis=1)
    if rays is not None and len(rows := find_crossings(tiling, rays, triangles, samples, margins)[1]):
        caps = [carved(joined(list(caps)), Rays(rays.points[rows], rays.viewpoints[rows]), samples)]
    return Bridges(caps, rims[-1].overshoots)


def span_scene(fitting: Fitting, gaps: Gaps, rays: Rays | None, fill: float | None, sag: float | None) -> Bridges:
    """A gap of a scene is closed if it is narrow, and no ray passed through it. In terrain, nothing may cover it."""
    tiling, samples, crossed = fitting.tiling, fitting.samples, np.zeros(len(gaps.depths), bool)
    if rays is not None:
        margins = samples.spacings[gaps.triangles].min(axis=1) / 2
        crossed = find_crossings(tiling, rays, gaps.triangles, samples, margins)[0]
    chosen = gaps.triangles[to_span(gaps, samples, fill, rays is not None) & ~crossed]
    if sag:
        chosen = chosen[sunk(fitting.targets.tree, samples.dipoles.tree.points[chosen].mean(axis=1), sag) < 0]
    tiles = tiling.tiles(len(chosen), _POINTS_PER_TRIANGLE) if len(chosen) else []
    jobs = ((chosen[rows], samples) for rows in tiles)
    return Bridges(tiling.map(sample_triangles, jobs), openings=gaps.spots[crossed], pins=skin_pins(gaps, samples))
