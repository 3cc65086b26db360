"""Octrees tile their root, and balanced ones change size gradually."""

import numpy as np
import pytest
from structures import random_octree

from surfrbf.space.octree import DEEPEST, leaves, subdivide

pytestmark = pytest.mark.quick


def pairs_of_leaves(octree):
    """For each two leaves, the gap between them (negative if they overlap) and the difference of their levels."""
    nodes = leaves(octree)
    middles, halves, levels = octree.cubes[nodes, :3], octree.cubes[nodes, 3], octree.cells[nodes, 3]
    a, b = np.triu_indices(len(nodes), 1)
    return np.abs(middles[a] - middles[b]).max(axis=1) - halves[a] - halves[b], np.abs(levels[a] - levels[b])


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_leaves_tile_the_root(seed, balanced):
    octree = random_octree(np.random.default_rng(seed), 5, balanced, side=2.0)
    gaps, steps = pairs_of_leaves(octree)
    assert gaps.min() > -1e-12
    assert np.sum((2 * octree.cubes[leaves(octree), 3]) ** 3) == pytest.approx(2.0**3)
    assert (steps[gaps < 1e-12].max() == 1) == balanced


@pytest.mark.parametrize("seed", range(5))
def test_balancing_only_splits(seed):
    plain, balanced = (random_octree(np.random.default_rng(seed), 5, balanced) for balanced in (False, True))
    assert set(map(tuple, plain.cells)) < set(map(tuple, balanced.cells))


def test_endless_splitting_stops():
    octree = subdivide(2.0, lambda middles, halves: np.abs(middles - 0.3).max(axis=1) <= halves)
    assert octree.cells[:, 3].max() == DEEPEST
