"""A cloud together with each point's neighbors and the shape they form."""

from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.planes import BREADTH, LIFT, THICKNESS, Planes, fit_planes
from surfrbf.cloud.walls import keep_own_side
from surfrbf.compute.jit import kernel, unsigned
from surfrbf.compute.threads import in_pieces, spread, take_rows
from surfrbf.core.arrays import Flags, Indices, Ints, Singles, subsample
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, build_tree, subtree
from surfrbf.space.vectors import lengths

NEIGHBORS = 16  # The point included: enough for a steady quadric, few enough to stay on one side of a thin wall.
RUN = 128  # Points in Morton order lie close together, so a run of them is a region to take statistics over.
APART = 1.6  # Radii that differ by this factor belong to unlike densities. A border makes them differ by √2.
_FLAT = 0.15  # Thickness over breadth, which dust does not reach by chance.
_REACH = 5.0  # Times a point's radius. Farther peers are no part of its surface, like the other corners of a border.


@dataclass(frozen=True)
class Neighborhoods:
    """`neighbors` (n, NEIGHBORS) starts with the point itself; `radii` (n,) is the distance to the last one.

    With `facing` (n, 3), the file's unit normals or zeros, the neighbors are those on the point's own side of a wall.
    """

    tree: PointTree
    neighbors: Indices
    radii: Singles
    planes: Planes
    facing: Singles | None

    def keeping(self, kept: Flags) -> "Neighborhoods":
        """The neighborhoods of some of the points. Only those that lose a neighbor are measured again."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        points = take_rows(self.tree.points, rows)
        tree, facing = build_tree(points), None if self.facing is None else take_rows(self.facing, rows)
        if 2 * len(rows) <= len(kept):
            return find_neighborhoods(tree, facing)
        neighbors, lost = np.empty((len(rows), NEIGHBORS), np.int32), np.empty(len(rows), bool)
        renamed = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        spread(_rename, len(rows), 1 << 15, self.neighbors, rows, renamed, neighbors, lost)
        radii = self.radii[rows]
        normals, shapes = take_rows(self.planes.normals, rows), self.planes.shapes.take(rows, axis=1)
        stale = np.flatnonzero(lost)
        neighbors[stale], radii[stale] = nearest(tree, points[stale], NEIGHBORS)
        normals[stale], shapes[:, stale] = fit_planes(points, neighbors, NEIGHBORS, stale)
        return _among_peers(Neighborhoods(tree, neighbors, radii, Planes(normals, shapes), facing))


@kernel
def _rename(start: int, stop: int, old: Indices, rows: Ints, renamed: Indices, new: Indices, lost: Flags) -> None:
    for row in range(start, stop):
        signs = 0
        for rank in range(NEIGHBORS):
            new[row, rank] = renamed[unsigned(old[rows[row], rank])]
            signs |= new[row, rank]
        lost[row] = signs < 0


def find_neighborhoods(tree: PointTree, facing: Singles | None = None) -> Neighborhoods:
    """Of at least NEIGHBORS distinct points."""
    neighbors, radii = nearest(tree, tree.points, NEIGHBORS)
    if facing is not None:
        rows = keep_own_side(tree, facing, neighbors)
        radii[rows] = lengths(tree.points[neighbors[rows]] - tree.points[rows, None]).max(axis=1)
    return _among_peers(Neighborhoods(tree, neighbors, radii, fit_planes(tree.points, neighbors, NEIGHBORS), facing))


def _among_peers(cloud: Neighborhoods) -> Neighborhoods:
    """In place: a sparse point beside a denser surface takes sparse neighbors, if it lies in a plane with them.

    Such are the few returns from a wall under its roof, or from water beside its bank.
    """
    (normals, shapes), radii, points = cloud.planes, cloud.radii, cloud.tree.points
    sparse = np.flatnonzero(radii > APART * np.median(subsample(radii)))
    rows = sparse[radii[sparse] > APART * radii[cloud.neighbors[sparse, -1]]]
    if len(sparse) < NEIGHBORS or not rows.size:
        return cloud
    before, (found, reaches) = cloud.neighbors[rows], nearest(subtree(cloud.tree, sparse), points[rows], NEIGHBORS)
    cloud.neighbors[rows] = sparse[found]
    planes = fit_planes(points, cloud.neighbors, NEIGHBORS, rows)
    flat = planes.shapes[THICKNESS] + np.abs(planes.shapes[LIFT]) < _FLAT * planes.shapes[BREADTH]
    flat &= reaches < _REACH * radii[rows]
    cloud.neighbors[rows[~flat]], rows = before[~flat], rows[flat]
    normals[rows], shapes[:, rows], radii[rows] = planes.normals[flat], planes.shapes[:, flat], reaches[flat]
    return cloud


def regional(values: Singles, run: int = RUN, share: float = 0.5) -> Singles:
    """Each value replaced by the median of its run, or another quantile. The last run overlaps the one before."""
    run = min(run, len(values))
    runs = np.concatenate([values[: len(values) // run * run], values[-run:]]).reshape(-1, run)
    medians = in_pieces(lambda a, b: np.sort(runs[a:b], axis=1)[:, int(share * run)].copy(), len(runs), 1 << 9)
    return np.repeat(np.concatenate(medians), run)[: len(values)]
