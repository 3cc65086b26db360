"""A field together with what it was fitted to, so that parts of it can be fitted again."""

from dataclasses import dataclass
from itertools import starmap

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.site import Site
from surfrbf.core.arrays import Floats, Ints
from surfrbf.rbf.field import Field
from surfrbf.rbf.fit import fit_cubes
from surfrbf.rbf.targets import Targets
from surfrbf.space.octree import Octree, children_of

_POINTS_PER_BLOCK = 20  # Roughly: it sizes a job.


@dataclass
class Fitting:
    """`points` are the targets' positions before any was moved. The field and the targets change in place."""

    site: Site
    samples: Samples
    targets: Targets
    points: Floats
    field: Field

    def refit(self, blocks: Ints, looseness: float = 1.0) -> None:
        """Fit some blocks anew, to `looseness` times the tolerance. Their old centers stay behind, unused."""
        batches = [blocks[rows] for rows in self.site.tiles(len(blocks), _POINTS_PER_BLOCK)]
        jobs = ((self.field.octree.cubes[batch], self.samples, self.targets, looseness) for batch in batches)
        for batch, fits in zip(batches, self.site.map(fit_cubes, jobs), strict=True):
            self.field.linear[batch], self.field.spans[batch] = fits.linear, len(self.field.centers) + fits.spans
            self.field = self.field._replace(centers=self.site.extended(self.field.centers, fits.centers))

    def split(self, blocks: Ints) -> Ints:
        """Split some blocks, and return their children, which have no fit yet."""
        octree, linear, spans, centers = self.field
        old, added, extended = len(spans), 8 * len(blocks), self.site.extended
        octree = Octree._make(starmap(extended, zip(octree, children_of(octree, blocks), strict=True)))
        linear, spans = (extended(rows, np.zeros((added, rows.shape[1]), rows.dtype)) for rows in (linear, spans))
        octree.children[blocks], spans[blocks] = old + 8 * np.arange(len(blocks)), 0
        self.field = Field(octree, linear, spans, centers)
        return np.arange(old, old + added)
