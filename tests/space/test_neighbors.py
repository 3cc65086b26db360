"""Nearest neighbors against SciPy's."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from structures import CLOUDS, in_morton_order

from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import build_tree

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("name", CLOUDS)
def test_agrees_with_scipy(name, count, ordered):
    points = in_morton_order(CLOUDS[name]) if ordered else CLOUDS[name]
    queries = np.vstack([points, np.random.default_rng(0).uniform(-1, 2, (101, 3))])
    found, last = nearest(build_tree(points, ordered), queries, count)
    wanted = KDTree(points).query(queries, range(1, count + 1))[0]
    # Distances are compared, because ties may fall either way.
    np.testing.assert_allclose(np.linalg.norm(points[found] - queries[:, None], axis=2), wanted, atol=1e-6)
    np.testing.assert_allclose(last, wanted[:, -1], atol=1e-6)
    assert np.diff(np.sort(found, axis=1), axis=1).all()


def test_many_queries_keep_their_order():
    points = in_morton_order(np.random.default_rng(0).random((30_000, 3)))
    np.testing.assert_array_equal(nearest(build_tree(points), points, 1)[0][:, 0], np.arange(len(points)))


def test_a_nan_query_gives_indices_within_the_tree():
    points = in_morton_order(CLOUDS["uniform"])
    found = nearest(build_tree(points), np.vstack([points[:8], np.full((1, 3), np.nan), points[8:15]]), 6)[0]
    assert ((found >= 0) & (found < len(points))).all()
