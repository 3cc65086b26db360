"""Fits the field region by region, and fits parts of it again."""

from dataclasses import dataclass
from functools import partial
from itertools import starmap

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Ints
from surfrbf.rbf.basis import LINEAR
from surfrbf.rbf.blocks import EXACT_POINTS, BlockLoads, block_loads, block_root, overfull
from surfrbf.rbf.field import Field
from surfrbf.rbf.fit import fit_cubes, fit_field
from surfrbf.rbf.targets import Targets
from surfrbf.space.joining import TreeJoiner
from surfrbf.space.octree import DEEPEST, Octree, children_of, subdivide
from surfrbf.space.regions import find_regions
from surfrbf.space.tree import PointTree, running_sums

_POINTS_PER_BLOCK = 20  # Roughly: it sizes a job.


def fit_regions(tiling: Tiling, samples: Samples, targets: Targets) -> Field:
    """The blocks fill all space. Each belongs to one region and sees all samples, so the regions leave no seams."""
    store, counted = tiling.store, _count_loads(tiling, samples, targets)
    side, tree = block_root(counted), counted.tree
    loads = store.running_sums(running_sums(counted.loads[rows]) for rows in tiling.tiles(len(counted.loads)))
    top, regions, shares = find_regions(side, tree, loads, tiling.tile / EXACT_POINTS, partial(overfull, tree, loads))
    count, table = len(top.children), store.table()
    linear, spans = np.zeros((count, LINEAR), np.float32), np.zeros((count, 2), np.int64)
    table.add(**top._asdict(), linear=linear, spans=spans)
    jobs = ((side, top.cells[node], samples, targets, tree, loads) for node in regions)
    for node, part in zip(regions, tiling.map_small(_fit_region, jobs, shares), strict=True):
        children = np.where(part.octree.children < 0, -1, part.octree.children + table.count("children") - 1)
        moved = part.spans + table.add(centers=part.centers)["centers"].start
        top.children[node], linear[node], spans[node] = children[0], part.linear[0], moved[0]
        below = {name: rows[1:] for name, rows in part.octree._replace(children=children)._asdict().items()}
        table.add(**below, linear=part.linear[1:], spans=moved[1:])
    arrays = table.arrays()
    arrays["children"][:count], arrays["linear"][:count], arrays["spans"][:count] = top.children, linear, spans
    store.discard(loads, *tree, counted.loads, counted.widths)
    return Field(Octree._make(arrays[name] for name in Octree._fields), *(arrays[name] for name in Field._fields[1:]))


def _count_loads(tiling: Tiling, samples: Samples, targets: Targets) -> BlockLoads:
    tiles = tiling.tiles(len(samples.spacings))
    joiner, table = TreeJoiner(tiling.store, len(tiles)), tiling.store.table()
    for part in tiling.map(block_loads, ((samples, targets, rows) for rows in tiles)):
        joiner.add(part.tree)
        table.add(loads=part.loads, widths=part.widths)
    return BlockLoads(joiner.tree(), **table.arrays())


def _fit_region(side: float, cell: Ints, samples: Samples, targets: Targets, tree: PointTree, loads: Floats) -> Field:
    return fit_field(subdivide(side, partial(overfull, tree, loads), root=cell), samples, targets)


@dataclass
class Fitting:
    """`points` are the targets' positions before any was moved. The field and the targets change in place."""

    tiling: Tiling
    samples: Samples
    targets: Targets
    points: Floats
    field: Field

    def refit(self, blocks: Ints, looseness: float = 1.0) -> None:
        """Fit some blocks anew, to `looseness` times the tolerance. Their old centers stay behind, unused."""
        batches = [blocks[rows] for rows in self.tiling.tiles(len(blocks), _POINTS_PER_BLOCK)]
        jobs = ((self.field.octree.cubes[batch], self.samples, self.targets, looseness) for batch in batches)
        for batch, fits in zip(batches, self.tiling.map(fit_cubes, jobs), strict=True):
            self.field.linear[batch], self.field.spans[batch] = fits.linear, len(self.field.centers) + fits.spans
            self.field = self.field._replace(centers=self.tiling.store.extended(self.field.centers, fits.centers))

    def split_around(self, blocks: Ints, added: PointTree) -> Ints:
        """The blocks, with those that further points would overfill split until they hold them."""
        tiles = self.tiling.tiles(len(added.points))
        shares = (np.full(rows.stop - rows.start, 1 / EXACT_POINTS) for rows in tiles)
        loads, done = self.tiling.store.running_sums(map(running_sums, shares)), []
        while len(blocks):
            cubes = self.field.octree.cubes[blocks]
            full = overfull(added, loads, cubes[:, :3].copy(), cubes[:, 3].copy())
            full &= self.field.octree.cells[blocks, 3] < DEEPEST
            done.append(blocks[~full])
            blocks = self.split(blocks[full]) if full.any() else blocks[:0]
        return np.concatenate(done)

    def split(self, blocks: Ints) -> Ints:
        """Split some blocks, and return their children, which have no fit yet."""
        octree, linear, spans, centers = self.field
        old, added, extended = len(spans), 8 * len(blocks), self.tiling.store.extended
        octree = Octree._make(starmap(extended, zip(octree, children_of(octree, blocks), strict=True)))
        linear, spans = (extended(rows, np.zeros((added, rows.shape[1]), rows.dtype)) for rows in (linear, spans))
        octree.children[blocks], spans[blocks] = old + 8 * np.arange(len(blocks)), 0
        self.field = Field(octree, linear, spans, centers)
        return np.arange(old, old + added)
