"""The rim of a solid's gaps, in loops, and which gaps it bounds as a crease.

Where the surface meets the membrane at a shallow angle, the gap is a piece of the same face, and is
continued. At a steep angle the rim is a crease, as around a base that was never seen, and gets a cap.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import kernel
from surfrbf.core.arrays import Flags, Floats, Indices, Ints
from surfrbf.gaps.solid_angle import Arcs, angles, make_arcs
from surfrbf.gaps.survey import CREASE, side_keys
from surfrbf.mesh.extract.trim import NEAR
from surfrbf.mesh.topology.parts import label_parts
from surfrbf.space.ordering import index_points
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import lengths, units

_SHORTFALL = 0.25  # In spacings: the outermost of random points lie this far inside their border, on average.


class Rim(NamedTuple):
    """arcs, starts : the loops, and the rows (loops + 1,) of `arcs.corners` at which they begin.
    tree : their corners, indexed.
    samples, gaps : (r,) the sample beside each corner, and the number of its gap.
    creased, radii : for each gap, whether its rim is a crease, and the radius of a circle as long as that rim.
    overshoots : (k, 3) spots beyond the creases, which the faces on either side would reach if they went on.
    """

    arcs: Arcs
    starts: Ints
    tree: PointTree
    samples: Ints
    gaps: Indices
    creased: Flags
    radii: Floats
    overshoots: Floats


def make_rim(samples: Samples, triangles: Indices) -> Rim | None:
    """The border of these (t, 3) triangles of samples, if they have one."""
    if not len(edges := _border(triangles)):
        return None
    rows, loops = _in_loops(edges)
    points, normals, spacings = samples.dipoles.tree.points[rows], samples.normals[rows], samples.spacings[rows]
    starts = np.flatnonzero(np.diff(loops, prepend=-1, append=-1))
    after, before = np.arange(1, len(rows) + 1), np.arange(-1, len(rows) - 1)
    after[starts[1:] - 1], before[starts[:-1]] = starts[:-1], starts[1:] - 1
    chords = points[after] - points[before]
    onward = units(np.cross(normals, chords)) * spacings[:, None]
    points = points + _SHORTFALL * onward
    corners, starts = np.insert(points, starts[1:], points[starts[:-1]], axis=0), starts + np.arange(len(starts))
    arcs = make_arcs(corners, starts)
    turns = np.abs(angles(arcs, points + NEAR * onward))
    used, renamed = np.unique(triangles, return_inverse=True)
    gaps = label_parts(renamed.reshape(-1, 3).astype(np.int32), len(used))[np.searchsorted(used, rows)]
    creased = np.bincount(gaps, lengths(chords) * (turns - CREASE)) > 0
    radii = np.bincount(gaps, lengths(chords)) / (4 * np.pi)  # Each chord spans two edges.
    across = normals * spacings[:, None]
    overshoots = (points[:, None] + NEAR * np.stack([onward, across, -across], axis=1))[creased[gaps]].reshape(-1, 3)
    tree, order = index_points(points)
    return Rim(arcs, starts, tree, rows[order], gaps[order], creased, radii, overshoots)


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
