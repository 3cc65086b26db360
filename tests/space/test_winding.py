"""Winding numbers against a direct sum over every point."""

import numpy as np
import pytest
from shapes import unit
from structures import CLOUDS, in_morton_order

from surfrbf.space.tree import build_tree
from surfrbf.space.winding import make_dipoles, winding_numbers


@pytest.mark.parametrize("top", [1.0, 0.6], ids=["sphere", "bowl"])
def test_agrees_with_a_direct_sum(top):
    points = in_morton_order(CLOUDS["sphere"])
    area = 4 * np.pi * 0.4**2 / len(points)
    points = points[points[:, 2] < top]
    normals = unit(points - 0.5)
    queries = in_morton_order(np.random.default_rng(0).random((1500, 3)))
    queries = queries[np.abs(np.linalg.norm(queries - 0.5, axis=1) - 0.4) > 0.05]
    dipoles = make_dipoles(build_tree(points), normals.astype(np.float32), np.full(len(points), area, np.float32))

    offsets = points - queries[:, None]
    direct = area / (4 * np.pi) * np.sum(np.sum(offsets * normals, axis=2) / np.linalg.norm(offsets, axis=2) ** 3, 1)
    errors = np.abs(winding_numbers(dipoles, queries) - direct)
    assert errors.mean() < 0.03
    assert errors.max() < 0.15  # Far less than the 0.5 that would change a side.
    assert np.isfinite(winding_numbers(dipoles, points)).all()
