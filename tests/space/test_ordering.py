"""Order, repeated points and neighbors, in clouds far finer than the Morton code."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import morton_order
from surfrbf.space.tree import build_tree, morton_codes

pytestmark = pytest.mark.quick


def islands(seed, spacing):
    """Four patches of 30 by 30 points, far apart, in random order."""
    rng = np.random.default_rng(seed)
    patch = np.indices((30, 30, 1)).reshape(3, -1).T + rng.uniform(0, 0.3, (4, 900, 3))
    return rng.permutation((rng.uniform(0.1, 0.8, (4, 1, 3)) + spacing * patch).reshape(-1, 3))


@pytest.mark.parametrize("spacing", [1e-3, 1e-6, 1e-8])
@pytest.mark.parametrize("seed", range(3))
def test_only_repeated_points_go_and_the_first_stays(seed, spacing):
    points = islands(seed, spacing)
    order = morton_order(np.vstack([points, points[:500], points[:50]]))
    np.testing.assert_array_equal(np.sort(order), range(len(points)))
    assert (np.diff(morton_codes(points[order])) >= 0).all()


def test_a_point_that_repeats_up_to_rounding_goes_too():
    points = (np.floor(islands(0, 1e-3) * 2**20) + 0.25) / 2**20
    np.testing.assert_array_equal(np.sort(morton_order(np.vstack([points, points + 1e-8]))), range(len(points)))


def test_points_beyond_the_cube_are_told_apart():
    assert len(morton_order(np.column_stack([np.full((100, 2), 0.5), np.linspace(1, 1.1, 100)]))) == 100


@pytest.mark.parametrize("seed", range(3))
def test_neighbors_are_exact_across_the_jumps(seed):
    points = islands(seed, 1e-8)
    points = points[morton_order(points)]
    np.testing.assert_allclose(
        nearest(build_tree(points), points, 8)[1], KDTree(points).query(points, 8)[0][:, -1], 1e-3
    )
