"""Spills a cloud to the shelf, and cleans it there: `clean`, as a distribution sort by Morton code."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.clean import frame_around, glance, plausible_box, require_enough, require_few, require_surface
from surfrbf.core.arrays import Floats, Ints, slices
from surfrbf.core.geometry import Cloud
from surfrbf.io.merge import UNKNOWN, merge_clouds
from surfrbf.space.frame import Frame, bounds, finite_rows, inside
from surfrbf.space.tree import PointTree, build_tree, morton_codes, morton_order
from surfrbf.tiles.forest import Forest
from surfrbf.tiles.shelf import Table, discard
from surfrbf.tiles.site import TiledSite

_POLLED = 100  # Points for each bucket: their sizes then differ by about a tenth.


class Spilled(NamedTuple):
    """The finite points, and how many were read."""

    table: Table
    read: int


@dataclass(frozen=True)
class Sorted:
    """A cloud whose points, those of `tree`, lie in the unit cube of `frame`; and counts of the input."""

    frame: Frame
    cloud: Cloud
    tree: PointTree
    read: int
    invalid: int
    duplicates: int


def spill(site: TiledSite, chunks: Iterable[Cloud]) -> Spilled:
    table, read = site.table(), 0
    for chunk in chunks:
        read += len(chunk.points)
        rows, _ = finite_rows(chunk.points)
        _add_cloud(site, table, chunk if len(rows) == len(chunk.points) else chunk.rows(rows))
    return Spilled(table, read)


def _add_cloud(site: TiledSite, table: Table, cloud: Cloud) -> None:
    """What only some of the clouds have is unknown in the others."""
    before = table.count("points")
    for name, unknown in UNKNOWN.items():
        values = getattr(cloud, name)
        if values is not None or name in table.columns:
            missing = before - table.count(name) + (len(cloud.points) if values is None else 0)
            for rows in slices(missing, site.tile):
                table.add(**{name: np.full((rows.stop - rows.start, 3), unknown)})
    table.add(**vars(cloud))


def sort_cloud(site: TiledSite, spilled: Spilled) -> Sorted:
    """Each chunk is sorted into a run, and then each bucket of codes is merged from all the runs."""
    raw, count = Cloud(**spilled.table.mapped()), spilled.table.count("points")
    require_few(spilled.read)
    require_enough(count, "finite")
    chunks, distinct = [raw.rows(rows) for rows in site.tiles(count)], glance(raw.points)
    near = plausible_box(distinct)
    frame = frame_around(*bounds(np.vstack(list(site.map(_box, ((chunk.points, near) for chunk in chunks))))))
    polled = glance(raw.points, _POLLED * len(chunks))
    codes = np.unique(morton_codes(frame.to_unit(polled[inside(polled, *near)])))
    splitters = codes[_POLLED::_POLLED]  # Each is a point's, so no bucket is empty.
    runs, cuts, plausible = site.table(), [], 0
    for run, ends, kept in site.map(_sorted_run, ((chunk, near, frame, splitters) for chunk in chunks)):
        cuts.append(runs.add(**vars(run))["points"].start + ends)
        plausible += kept
    discard(*vars(raw).values())
    del raw, chunks
    cloud, tree = _merge_runs(site, Cloud(**runs.mapped()), np.array(cuts))
    require_surface(tree.points, len(distinct))
    return Sorted(frame, cloud, tree, spilled.read, spilled.read - count, plausible - len(tree.points))


def _box(points: Floats, near: tuple[Floats, Floats]) -> Floats:
    """The corners around the plausible points; none if there are none."""
    kept = inside(points, *near)
    return np.array(bounds(points if kept.all() else points[kept])) if kept.any() else np.empty((0, 3))


def _sorted_run(chunk: Cloud, near: tuple[Floats, Floats], frame: Frame, splitters: Ints) -> tuple[Cloud, Ints, int]:
    """The distinct plausible points in order, where each bucket begins and ends, and how many were plausible."""
    rows = np.flatnonzero(inside(chunk.points, *near))
    run = chunk.rows(rows[morton_order(frame.to_unit(chunk.points.take(rows, axis=0)))])
    run = replace(run, points=frame.to_unit(run.points))
    return run, np.r_[0, np.searchsorted(morton_codes(run.points), splitters), len(run.points)], len(rows)


def _merge_runs(site: TiledSite, runs: Cloud, cuts: Ints) -> tuple[Cloud, PointTree]:
    buckets = cuts.shape[1] - 1
    forest, table = Forest(site, buckets), site.table()
    for cloud, tree in site.map(_merged_bucket, ((runs, cuts[:, at : at + 2]) for at in range(buckets))):
        forest.add(tree)
        table.add(**vars(cloud) | {"points": None})
    discard(*vars(runs).values())
    tree = forest.tree()
    return Cloud(tree.points, **table.mapped()), tree


def _merged_bucket(runs: Cloud, ends: Ints) -> tuple[Cloud, PointTree]:
    cloud = merge_clouds([runs.rows(slice(start, stop)) for start, stop in ends])
    cloud = cloud.rows(morton_order(cloud.points))
    return replace(cloud, points=cloud.points[:0]), build_tree(cloud.points)
