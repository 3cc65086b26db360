"""Seeded inputs for the tests of single kernels."""

import numpy as np
from shapes import unit

from surfrbf.space.octree import subdivide
from surfrbf.space.tree import morton_codes

_rng = np.random.default_rng(0)
CLOUDS = {
    "uniform": _rng.random((3000, 3)),
    "sphere": 0.5 + 0.4 * unit(_rng.normal(size=(3000, 3))),
    "flat": _rng.random((1001, 3)) * [1, 1, 0],
    "clustered": 0.5 + _rng.uniform(-0.5, 0.5, (3000, 3)) * 10 ** _rng.uniform(-3, 0, (3000, 1)),
    "repeated": _rng.integers(0, 4, (1500, 3)) / 3,
    "tiny": _rng.random((20, 3)),
}


def in_morton_order(points):
    return points[np.argsort(morton_codes(points))]


def random_octree(rng, depth, balanced, side=2.0):
    """Split at random toward a few positions, which makes large and small leaves meet."""
    targets = rng.uniform(0.5 - side / 2, 0.5 + side / 2, (rng.integers(1, 5), 3))

    def should_split(middles, halves):
        holds_target = (np.abs(middles[:, None] - targets).max(axis=2) <= halves[:, None]).any(axis=1)
        return (holds_target | (rng.random(len(halves)) < 0.05)) & (2 * halves > 1.5 * side / 2**depth)

    return subdivide(side, should_split, balanced)
