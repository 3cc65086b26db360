"""Stands a sheet on a plinth, if no membrane across its border lies behind all of it: terrain with valleys, say."""

from itertools import compress

import numpy as np

from surfrbf.cloud.samples import GAP_RADIUS, Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Ints
from surfrbf.gaps.caps import crossed_cells, gaps_of
from surfrbf.gaps.membrane import Membrane
from surfrbf.gaps.rim import Rim
from surfrbf.gaps.solid_angle import make_arcs
from surfrbf.space.neighbors import nearest
from surfrbf.space.octree import ROOT, SMALLEST_ROOT, cubes_of
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import lengths, units
from surfrbf.space.winding import winding_numbers

_CELL = 1 / 16  # Of the unit cube: only a gap about as large as the scan can pass in front of it.
_IN_FRONT = 0.1  # With a smaller share of a membrane in front of the samples, the rim is merely ragged.
_UPRIGHT = np.cos(np.radians(20))  # A sheet that slopes by less is terrain, and gets plumb walls and a level floor.


def with_plinth(tiling: Tiling, rim: Rim, samples: Samples) -> tuple[Rim, list[Membrane]]:
    """The rim, with such a border moved back onto a plane behind all samples; and the wall that it sweeps out."""
    coarse = crossed_cells(rim, samples, cubes_of(ROOT[None], SMALLEST_ROOT)[0], _CELL)
    in_front = winding_numbers(samples.dipoles, coarse.points) < -1 / 4  # It is minus a half there, and a half behind.
    if in_front.sum() <= max(_IN_FRONT * len(in_front), 1 / _CELL):
        return rim, []
    gap = np.bincount(gaps_of(rim, coarse.points[in_front])).argmax()
    loops = np.split(rim.arcs.corners, rim.starts[1:-1])
    in_gap = rim.gaps[nearest(rim.tree, rim.arcs.corners[rim.starts[:-1]], 1)[0][:, 0]] == gap
    border = loops[np.argmax(in_gap * np.diff(rim.starts))]  # The gap's other loops are holes in the sheet.
    beside = rim.samples[nearest(rim.tree, border, 1)[0][:, 0]]
    back, points = units(np.cross(border[:-1], border[1:]).sum(axis=0)), samples.dipoles.tree.points
    back = np.array([0, 0, np.sign(back[2])]) if abs(back[2]) > _UPRIGHT else back
    step = GAP_RADIUS * float(np.median(samples.spacings[beside]))
    level = step + max(float(np.einsum("nc,c->n", points[rows], back).max()) for rows in tiling.tiles(len(points)))
    kept = [*compress(loops, ~in_gap), border + (level - np.einsum("nc,c->n", border, back))[:, None] * back]
    tree, order = index_points(np.vstack(kept))
    rows = nearest(rim.tree, np.vstack([*kept[:-1], border]), 1)[0][order, 0]
    starts = np.cumsum([0, *map(len, kept)])
    arcs = make_arcs(np.vstack(kept), starts)
    moved = rim._replace(arcs=arcs, starts=starts, tree=tree, samples=rim.samples[rows], gaps=rim.gaps[rows])
    return moved, [_wall(border, beside, back, level, step / 2)]


def _wall(border: Floats, beside: Ints, back: Floats, level: float, spacing: float) -> Membrane:
    """Columns of points from a loop, whose corners are `beside` those samples, back to the level."""
    sides = np.diff(border, axis=0)
    owners, shares = _subdivided(lengths(sides) / spacing)
    tops = border[owners] + shares[:, None] * sides[owners]
    drops = level - np.einsum("nc,c->n", tops, back)
    columns, shares = _subdivided(drops / spacing)
    owners, depths = owners[columns], shares * drops[columns]
    points, normals = tops[columns] + depths[:, None] * back, units(np.cross(sides[owners], back))
    return Membrane(points, normals, np.full(len(points), spacing), beside[owners], depths.astype(np.float32))


def _subdivided(steps: Floats) -> tuple[Ints, Floats]:
    """For segments of so many steps: each step's segment, and the share of that at which its middle lies."""
    counts = np.ceil(steps).astype(np.int64)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
