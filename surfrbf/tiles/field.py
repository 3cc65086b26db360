"""Fits the blocks region by region, and grafts them onto one field. Its guide is made likewise."""

from functools import partial

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Floats, Ints
from surfrbf.mesh.guide import Guide, Wishes, guide_stride, make_plan, make_wishes, planned_guide
from surfrbf.rbf.basis import LINEAR
from surfrbf.rbf.blocks import block_root, overfull
from surfrbf.rbf.field import Field
from surfrbf.rbf.fit import fit_field
from surfrbf.rbf.targets import Targets
from surfrbf.space.octree import Octree, subdivide
from surfrbf.space.tree import PointTree, running_sums
from surfrbf.tiles.forest import Forest
from surfrbf.tiles.regions import find_regions
from surfrbf.tiles.samples import Prepared
from surfrbf.tiles.shelf import discard
from surfrbf.tiles.site import TiledSite

_POINTS_PER_LOAD = 180  # In a full block, at least.


def fit_regions(site: TiledSite, prepared: Prepared) -> Field:
    """Each block belongs to one region, and sees all samples, so the field is the same whoever evaluates it."""
    census, side, tree = prepared.census, block_root(prepared.census), prepared.census.tree
    loads = site.running_sums(running_sums(census.loads[rows]) for rows in site.tiles(len(census.loads)))
    crown, regions, shares = find_regions(
        side, tree, loads, site.tile / _POINTS_PER_LOAD, partial(overfull, tree, loads)
    )
    count, table = len(crown.children), site.table()
    linear, spans = np.zeros((count, LINEAR), np.float32), np.zeros((count, 2), np.int64)
    table.add(**crown._asdict(), linear=linear, spans=spans)
    jobs = ((side, crown.cells[node], prepared.samples, prepared.targets, tree, loads) for node in regions)
    for node, part in zip(regions, site.map_small(_fit_region, jobs, shares), strict=True):
        children = np.where(part.octree.children < 0, -1, part.octree.children + table.count("children") - 1)
        moved = part.spans + table.add(centers=part.centers)["centers"].start
        crown.children[node], linear[node], spans[node] = children[0], part.linear[0], moved[0]
        below = {name: rows[1:] for name, rows in part.octree._replace(children=children)._asdict().items()}
        table.add(**below, linear=part.linear[1:], spans=moved[1:])
    arrays = table.mapped()
    arrays["children"][:count], arrays["linear"][:count], arrays["spans"][:count] = crown.children, linear, spans
    discard(loads, *tree, census.loads, census.widths)
    return Field(Octree._make(arrays[name] for name in Octree._fields), *(arrays[name] for name in Field._fields[1:]))


def _fit_region(side: float, cell: Ints, samples: Samples, targets: Targets, tree: PointTree, loads: Floats) -> Field:
    return fit_field(subdivide(side, partial(overfull, tree, loads), root=cell), samples, targets)


def guide_tiles(site: TiledSite, field: Field, samples: Samples, points: int) -> Guide:
    """`make_guide`, tile by tile."""
    stride, table = guide_stride(samples), site.table()
    tiles = site.tiles(-(-len(samples.spacings) // stride), stride)
    ranges = [slice(stride * rows.start, stride * rows.stop, stride) for rows in tiles]
    for part in site.map(make_wishes, ((field, samples, rows) for rows in ranges)):
        table.add(**part._asdict())
    wishes = Wishes(**table.mapped())
    plan, forest, table = make_plan(wishes, stride, points), Forest(site, len(tiles)), site.table()
    jobs = (
        (samples.dipoles.tree.points[rows], Wishes._make(column[tile] for column in wishes), plan)
        for rows, tile in zip(ranges, tiles, strict=True)
    )
    for guide in site.map(planned_guide, jobs):
        forest.add(guide.tree)
        table.add(areas=guide.areas, sizes=guide.sizes)
    discard(*wishes)
    return Guide(forest.tree(), **table.mapped(), stride=stride, budget=plan.budget)
