"""Finds where a solid's surface swells away from its samples, as beyond a corner, and says what would draw it back."""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.cloud.samples import NEAR, Samples
from surfrbf.core.arrays import SUBSAMPLE, Floats, subsample_runs
from surfrbf.mesh.topology.handles import pins_at
from surfrbf.space.neighbors import nearest
from surfrbf.space.winding import winding_numbers


def bulge_pins(vertices: Floats, samples: Samples) -> Floats:
    """(k, 5) at vertices that no sample supports, and that are plainly outside or inside by the winding number."""
    spots = subsample_runs(vertices, SUBSAMPLE, 4)
    found, distances = nearest(samples.dipoles.tree, spots, 1)
    rows = np.flatnonzero(distances > NEAR * samples.spacings[found[:, 0]])
    around = nearest(samples.dipoles.tree, spots[rows], NEIGHBORS)[0]  # The nearest may be dense by chance.
    rows = rows[distances[rows] > NEAR * samples.spacings[around].mean(axis=1)]
    sides = np.round(1 - 2 * winding_numbers(samples.dipoles, spots[rows])).clip(-1, 1)
    return pins_at(spots[rows], sides * distances[rows] / 2)[sides != 0]
