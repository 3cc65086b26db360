"""Samples the caps of a solid: the membrane on which the winding number of its rim is a half."""

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Floats, Indices
from surfrbf.gaps.continuation import continued
from surfrbf.gaps.finding import CREASE
from surfrbf.gaps.membrane import Membrane, joined, widest_cells
from surfrbf.gaps.rim import Rim
from surfrbf.gaps.solid_angle import heights
from surfrbf.mesh.extract.layout import CORNER
from surfrbf.space.neighbors import nearest
from surfrbf.space.octree import DEEPEST, OCTANTS
from surfrbf.space.tree import subtree
from surfrbf.space.vectors import dots
from surfrbf.space.winding import winding_numbers

_NEWTON_STEPS = 2


def sample_caps(rim: Rim, samples: Samples, cube: Floats) -> Membrane:
    """The points of the rim's membrane that lie in the `cube` (4,)."""
    membrane = _settled(rim, crossed_cells(rim, samples, cube))
    if rim.creased:  # The solid angle cannot tell a half from minus a half, but the samples can.
        membrane = _behind(samples, membrane)
        return membrane.rows(np.floor(winding_numbers(samples.dipoles, membrane.points)) == 0)
    gaps = gaps_of(rim, membrane.points)
    each = [continued(membrane.rows(gaps == at), rim.tree.points[rim.gaps == at], samples) for at in np.unique(gaps)]
    return joined(each or [membrane])


def crossed_cells(rim: Rim, samples: Samples, cube: Floats, finest: float = 0.0) -> Membrane:
    """Down an octree, one point for each column of cells that the membrane crosses. None is split below `finest`."""
    middles, half, found = cube[None, :3].copy(), float(cube[3]), []
    for _ in range(DEEPEST):
        corners, depths = nearest(rim.tree, middles, 1)
        beside, (above, normals) = rim.samples[corners[:, 0]], heights(rim.arcs, middles, np.full(len(middles), half))
        clearances = np.minimum(depths, nearest(samples.dipoles.tree, middles, 1)[1])
        is_fine = 2 * half <= np.maximum(widest_cells(samples.spacings[beside], clearances), finest)
        upright = np.abs(normals).max(axis=1)
        on = is_fine & (np.abs(above) <= half * upright)
        feet = middles[on] - above[on, None] * normals[on]
        found.append(Membrane(feet, normals[on], 2 * half / np.sqrt(upright[on]), beside[on], depths[on]))
        split = ~is_fine & (np.minimum(np.abs(above), depths / 2) < CORNER * half)
        if not split.any():
            break
        half /= 2
        middles = (middles[split, None] + half * (2 * OCTANTS - 1)).reshape(-1, 3)
    return joined(found)


def gaps_of(rim: Rim, points: Floats) -> Indices:
    """The gap (n,) that each point spans: that of the nearest corner, among the gaps large enough to reach it.

    A small hole on the far side of a plate may be nearer to the middle of a wide gap than that gap's own rim.
    """
    gaps, rows, corners = np.empty(len(points), np.int32), np.arange(len(points)), np.arange(len(rim.gaps))
    while len(rows) and len(corners):
        found, distances = nearest(subtree(rim.tree, corners), points[rows], 1)
        gaps[rows] = rim.gaps[corners[found[:, 0]]]
        rows = rows[distances > rim.radii[gaps[rows]]]
        corners = corners[rim.radii[rim.gaps[corners]] > 2 * rim.radii[gaps[rows]].min(initial=np.inf)]
    return gaps


def _behind(samples: Samples, membrane: Membrane) -> Membrane:
    """Kept a spacing behind the samples that face the other way. A wedge any thinner would break up into handles."""
    found = nearest(samples.dipoles.tree, membrane.points, 1)[0][:, 0]
    normals, spacings = samples.normals[found], samples.spacings[found]
    above = dots(membrane.points - samples.dipoles.tree.points[found], normals)
    is_thin = (np.abs(above) < spacings) & (dots(membrane.normals, normals) < -np.cos(CREASE))
    return membrane._replace(points=membrane.points - (is_thin * (above + spacings))[:, None] * normals)


def _settled(rim: Rim, membrane: Membrane) -> Membrane:
    """Newton's method; a point that it moves out of its cell was on no membrane."""
    points, normals, moved = membrane.points, membrane.normals, np.zeros(len(membrane.points))
    for _ in range(_NEWTON_STEPS):
        above, normals = heights(rim.arcs, points, membrane.spacings / 2)
        points, moved = points - above[:, None] * normals, moved + np.abs(above)
    return membrane._replace(points=points, normals=normals).rows(moved < membrane.spacings / 2)
