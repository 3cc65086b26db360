"""Brings a cloud into the unit cube and into Morton order, without its implausible and repeated points.

It is a distribution sort: each tile is sorted into a run, and then each bucket of codes is merged from all the runs.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surfrbf.cloud.clean import (
    distinct_subsample,
    frame_around,
    plausible_box,
    require_enough,
    require_few,
    require_surface,
)
from surfrbf.cloud.rounding import dithered, find_rounding
from surfrbf.cloud.spill import Spilled
from surfrbf.compute.threads import take_rows
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices, Ints
from surfrbf.core.geometry import Cloud
from surfrbf.space.frame import Frame, bounds, inside
from surfrbf.space.joining import TreeJoiner
from surfrbf.space.ordering import morton_order
from surfrbf.space.tree import PointTree, build_tree, morton_codes

_PER_BUCKET = 100  # Points sampled for each bucket: their sizes then differ by about a tenth.
Box = tuple[Floats, Floats]


@dataclass(frozen=True)
class Scan:
    """A cloud in the unit cube of `frame`, viewpoints included; the tree of its points; and counts of the input.

    rounding : the step of the coordinates in the scan's units, if single precision made it too coarse to ignore.
    least_stride : one in so many points is all that such a step resolves.
    """

    frame: Frame
    cloud: Cloud
    tree: PointTree
    read: int
    invalid: int
    duplicates: int
    rounding: float | None = None
    least_stride: int = 1

    @property
    def strays(self) -> int:
        return self.read - self.invalid - self.duplicates - len(self.tree.points)

    @property
    def diagonal(self) -> float:
        """In the scan's units."""
        return self.frame.side * float(np.linalg.norm(self.tree.boxes[0, 3:] - self.tree.boxes[0, :3]))

    def keeping(self, tiling: Tiling, rows: Indices | Ints) -> "Scan":
        """The scan of some of its points, whose rows rise. This scan's arrays are discarded from the store."""
        if len(rows) == len(self.tree.points):
            return self
        cloud, tree = _indexed(tiling, self.cloud, [rows[tile] for tile in tiling.tiles(len(rows))], in_order=True)
        tiling.store.discard(*self.tree)
        return replace(self, cloud=cloud, tree=tree)


def sort_scan(tiling: Tiling, spilled: Spilled) -> Scan:
    """Empties the spilled table."""
    count = spilled.table.count("points")
    require_few(spilled.read)
    require_enough(count, "finite")
    raw = Cloud.from_columns(spilled.table.arrays())
    spilled.table.columns.clear()
    distinct = distinct_subsample(raw.points)
    near = plausible_box(distinct)
    boxes, counts = zip(*tiling.map(_box, ((raw.points[rows], near) for rows in tiling.tiles(count))), strict=True)
    low, high = bounds(np.vstack(boxes))
    frame, is_all = frame_around(low, high), sum(counts) == count
    step, stride = find_rounding(raw.points, frame) or (None, 1)
    if step and stride > 1:
        rounded, frame, near = raw.points, frame_around(low - step, high + step), (near[0] - step, near[1] + step)
        raw = replace(raw, points=tiling.gathered(count, lambda rows: dithered(rounded[rows], rows.start)))
        tiling.store.discard(rounded)
    cloud, tree = sort_cloud(tiling, raw, frame, None if is_all else near)
    require_surface(tree.points, len(distinct))
    return Scan(frame, cloud, tree, spilled.read, spilled.read - count, sum(counts) - len(tree.points), step, stride)


def sort_cloud(tiling: Tiling, raw: Cloud, frame: Frame, near: Box | None = None) -> tuple[Cloud, PointTree]:
    """The distinct points in the box `near`, moved into the frame's unit cube. The raw arrays are discarded."""
    tiles = tiling.tiles(len(raw.points))
    some = distinct_subsample(raw.points, _PER_BUCKET * len(tiles))
    codes = np.unique(morton_codes(frame.to_unit(some if near is None else some[inside(some, *near)])))
    splitters = codes[_PER_BUCKET::_PER_BUCKET]  # Each is a point's, so no bucket is empty.
    table, cuts = tiling.store.table(), []
    for run, ends in tiling.map(_sorted_run, ((raw.rows(rows), frame, near, splitters, len(tiles)) for rows in tiles)):
        cuts.append(table.add(**run.columns)["points"].start + ends)
    tiling.store.discard(*raw.columns.values())
    runs = Cloud.from_columns(table.arrays())
    if len(tiles) == 1:
        return runs, build_tree(runs.points)
    return _indexed(tiling, runs, [np.array(cuts)[:, at : at + 2] for at in range(len(splitters) + 1)], in_order=False)


def _box(points: Floats, near: Box) -> tuple[Floats, int]:
    """The corners around the plausible points, if there are any, and their number."""
    low, high = bounds(points)
    if (low < near[0]).any() or (high > near[1]).any():
        points = points[inside(points, *near)]
        return np.array(bounds(points)) if len(points) else points, len(points)
    return np.array([low, high]), len(points)


def _sorted_run(chunk: Cloud, frame: Frame, near: Box | None, splitters: Ints, runs: int) -> tuple[Cloud, Ints]:
    """The distinct plausible points in order, and where each bucket begins and ends."""
    if near is not None:
        chunk = chunk.mapped(partial(take_rows, chosen=np.flatnonzero(inside(chunk.points, *near))))
    chunk = replace(chunk, points=frame.to_unit(chunk.points))
    run = chunk.mapped(partial(take_rows, chosen=morton_order(chunk.points, runs > 1)))
    if run.viewpoints is not None:
        run = replace(run, viewpoints=frame.to_unit(run.viewpoints))
    cuts = np.searchsorted(morton_codes(run.points), splitters) if splitters.size else splitters
    return run, np.r_[0, cuts, len(run.points)]


def _indexed(tiling: Tiling, cloud: Cloud, parts: list[np.ndarray], in_order: bool) -> tuple[Cloud, PointTree]:
    """The cloud and the tree of consecutive parts. A part is rows `in_order`, or else (k, 2) ranges to merge."""
    joiner, table = TreeJoiner(tiling.store, len(parts)), tiling.store.table()
    for columns, tree in tiling.map(_index_part, ((cloud, part, in_order) for part in parts)):
        joiner.add(tree)
        table.add(**columns)
    tiling.store.discard(*cloud.columns.values())
    tree = joiner.tree()
    return Cloud.from_columns(table.arrays() | {"points": tree.points}), tree


def _index_part(cloud: Cloud, rows: np.ndarray, in_order: bool) -> tuple[dict[str, np.ndarray], PointTree]:
    if not in_order:
        rows = np.concatenate([np.arange(start, stop) for start, stop in rows])
        rows = rows[morton_order(take_rows(cloud.points, rows))]
    columns = cloud.mapped(partial(take_rows, chosen=rows)).columns
    return columns, build_tree(columns.pop("points"))
