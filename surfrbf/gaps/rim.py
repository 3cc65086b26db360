"""The rim of a solid's gaps, in loops, and which gaps it bounds as a crease.

Where the surface meets the membrane at a shallow angle, the gap is a piece of the same face, and is
continued. At a steep angle the rim is a crease, as around a base that was never seen, and gets a cap.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import NEAR, Samples
from surfrbf.compute.jit import kernel
from surfrbf.core.arrays import Flags, Floats, Indices, Ints
from surfrbf.gaps.finding import CREASE, side_keys
from surfrbf.gaps.solid_angle import Arcs, angles, heights, make_arcs
from surfrbf.mesh.topology.parts import label_parts
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import dots, lengths, units

_SHORTFALL = 0.2  # In spacings: the outermost of random points lie this far inside their border, notches aside.


class Rim(NamedTuple):
    """Loops whose membrane is found together.

    arcs, starts : the loops, and the rows (loops + 1,) of `arcs.corners` at which they begin.
    tree : their corners, indexed.
    samples, gaps : (r,) the sample beside each corner, and the number of its gap.
    radii : for each gap, that of a circle as long as its rim.
    creased : whether the loops are creases.
    overshoots : (k, 3) spots beyond the creases, which the faces on either side would reach if they went on.
    """

    arcs: Arcs
    starts: Ints
    tree: PointTree
    samples: Ints
    gaps: Ints
    radii: Floats
    creased: bool
    overshoots: Floats


class _Corners(NamedTuple):
    """In order around each loop: position, sample, loop and gap; a spacing on into the gap; the share of the rim."""

    points: Floats
    samples: Ints
    loops: Ints
    gaps: Ints
    onward: Floats
    weights: Floats


def make_rims(samples: Samples, triangles: Indices) -> list[Rim]:
    """The border of these (t, 3) triangles of samples: its creases, and apart from them its other loops.

    Over a wide unseen base the winding number is barely a half, so a hole in the top would sag through if the two were
    spanned together. For the same reason each loop's angle is measured against its own membrane.
    """
    if not len(edges := _border(triangles)):
        return []
    corners = _corners(samples, triangles, edges)
    cuts = _starts(corners.loops)[1:-1]
    turns = np.concatenate(list(map(_turns, np.split(corners.points, cuts), np.split(corners.onward, cuts))))
    excess = corners.weights * np.sign(turns - CREASE)
    of_loop, of_gap = (np.bincount(labels, excess)[labels] > 0 for labels in (corners.loops, corners.gaps))
    gaps = np.where(of_gap & ~of_loop, corners.gaps.max() + 1 + corners.loops, corners.gaps)
    corners, creased = corners._replace(gaps=gaps), of_gap & of_loop
    if creased.any() and not creased.all():
        creased |= _on_cap(corners, creased, samples)
    return [
        _rim(_Corners._make(column[creased == kind] for column in corners), samples, kind)
        for kind in np.unique(creased).tolist()
    ]


def _on_cap(corners: _Corners, creased: Flags, samples: Samples) -> Flags:
    """Which corners are of loops that lie on the creases' membrane, like the inner foot of a ring-shaped heap."""
    spacings = samples.spacings[corners.samples].astype(float)
    above, _ = heights(_closed(corners.points[creased], _starts(corners.loops[creased]))[0], corners.points, spacings)
    return np.bincount(corners.loops, corners.weights * np.sign(spacings - np.abs(above)))[corners.loops] > 0


def _turns(loop: Floats, onward: Floats) -> Floats:
    """The angle between the surface and the loop's membrane at each corner, seen from no farther in than it is wide."""
    sides = np.roll(loop, -1, axis=0) - loop
    width = lengths(np.cross(loop - loop[0], sides).sum(axis=0)) / lengths(sides).sum()
    spots = loop + np.minimum(NEAR, width / 2 / lengths(onward))[:, None] * onward
    return np.abs(angles(_closed(loop, np.array([0, len(loop)]))[0], spots))


def _corners(samples: Samples, triangles: Indices, edges: Ints) -> _Corners:
    rows, loops = _in_loops(edges)
    points, starts = samples.dipoles.tree.points[rows], _starts(loops)
    after, before = np.arange(1, len(rows) + 1), np.arange(-1, len(rows) - 1)
    after[starts[1:] - 1], before[starts[:-1]] = starts[:-1], starts[1:] - 1
    chords = points[after] - points[before]
    onward = units(np.cross(samples.normals[rows], chords)) * samples.spacings[rows, None]
    used, renamed = np.unique(triangles, return_inverse=True)
    gaps = label_parts(renamed.reshape(-1, 3).astype(np.int32), len(used))[np.searchsorted(used, rows)]
    notches = dots((points[after] + points[before]) / 2 - points, onward) / dots(onward, onward).clip(1e-30)
    points = points + (_SHORTFALL + notches.clip(0, 1))[:, None] * onward
    return _Corners(points, rows, loops, gaps.astype(np.int64), onward, lengths(chords) / 2)


def _rim(corners: _Corners, samples: Samples, creased: bool) -> Rim:
    tree, order = index_points(corners.points)
    across = samples.normals[corners.samples] * samples.spacings[corners.samples, None]
    overshoots = corners.points[:, None] + NEAR * np.stack([corners.onward, across, -across], axis=1)
    return Rim(
        *_closed(corners.points, _starts(corners.loops)),
        tree,
        corners.samples[order],
        corners.gaps[order],
        np.bincount(corners.gaps, corners.weights) / (2 * np.pi),
        creased,
        overshoots.reshape(-1, 3) if creased else corners.points[:0],
    )


def _starts(loops: Ints) -> Ints:
    return np.flatnonzero(np.diff(loops, prepend=-1, append=-1))


def _closed(points: Floats, starts: Ints) -> tuple[Arcs, Ints]:
    """The arcs of loops that begin at these rows, and where they begin once each ends with its first corner."""
    moved = starts + np.arange(len(starts))
    return make_arcs(np.insert(points, starts[1:], points[starts[:-1]], axis=0), moved), moved


def _in_loops(edges: Ints) -> tuple[Ints, Ints]:
    """The edges' tails, in order around each loop, and the number of their loop."""
    following, order, loops = np.empty(len(edges), np.int64), *np.full((2, len(edges)), -1)
    following[np.argsort(edges[:, 1], kind="stable")] = np.argsort(edges[:, 0], kind="stable")
    _walk(following, order, loops)
    return edges[order, 0], loops[order]


@kernel
def _walk(following: Ints, order: Ints, loops: Ints) -> None:
    count = loop = 0
    for first in range(len(following)):
        edge, is_new = first, loops[first] < 0
        while loops[edge] < 0:
            order[count], loops[edge] = edge, loop
            edge, count = following[edge], count + 1
        loop += is_new


def _border(triangles: Indices) -> Ints:
    """(e, 2) the edges that no other triangle undoes. They form closed loops, whatever the triangles are."""
    keys, which = np.unique(side_keys(triangles).ravel(), return_inverse=True)
    net = np.bincount(which, np.sign(triangles[:, [1, 2, 0]] - triangles).ravel(), len(keys)).astype(np.int64)
    pairs = np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
    return np.repeat(np.where(net[:, None] > 0, pairs, pairs[:, ::-1]), np.abs(net), axis=0)
