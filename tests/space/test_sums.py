"""The density and the blurred winding number, against direct sums."""

import numpy as np
import pytest
from truth import sampled

from surfrbf.space.density import density
from surfrbf.space.ordering import index_points
from surfrbf.space.smooth_winding import smooth_winding
from surfrbf.space.winding import make_dipoles

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def scene():
    """A tree on a ring, its normals, some queries near it, and the vectors (q, n, 3) from the points to them."""
    points, normals = sampled("ring", 2000)
    tree, order = index_points(0.5 + 0.4 * points)
    queries = tree.points[::37] + np.random.default_rng(0).normal(0, 0.03, tree.points[::37].shape)
    return tree, normals[order].astype(np.float32), queries, queries[:, None] - tree.points


def test_density(scene):
    tree, normals, queries, gaps = scene
    rest, weights = np.maximum(1 - np.sum(gaps**2, axis=2) / 0.1**2, 0), normals[:, 0].copy()
    values, gradients = density(tree, queries, 0.1, weights)
    np.testing.assert_allclose(values, rest**3 @ weights, atol=1e-3)
    np.testing.assert_allclose(gradients, -6 / 0.1**2 * np.einsum("qn,n,qnc->qc", rest**2, weights, gaps), atol=0.05)


def test_smooth_winding(scene):
    tree, normals, queries, gaps = scene
    areas = np.full(len(normals), 0.4**2 * 4 * np.pi**2 * 0.8 * 0.3 / len(normals), np.float32)

    def direct(gaps):
        return -(np.sum(gaps * normals, axis=2) / (np.sum(gaps**2, axis=2) + 0.03**2) ** 1.5) @ areas / (4 * np.pi)

    values, slopes = smooth_winding(make_dipoles(tree, normals, areas), queries, np.full(len(queries), 0.03))
    wanted = np.column_stack([(direct(gaps - step) - direct(gaps + step)) / 2e-5 for step in 1e-5 * np.eye(3)])
    np.testing.assert_allclose(values, direct(gaps), atol=0.03)
    assert np.median(np.linalg.norm(slopes - wanted, axis=1) / np.linalg.norm(wanted, axis=1)) < 0.05
