"""The compiled field against its definition, summed over every block in double precision."""

import numpy as np
import pytest
from structures import in_morton_order, random_octree

from surfrbf.rbf.field import SUPPORT, Field, evaluate

pytestmark = pytest.mark.quick


def random_field(rng):
    octree = random_octree(rng, 4, balanced=False)
    counts = rng.integers(0, 12, len(octree.children))
    spans = np.column_stack([np.cumsum(counts) - counts, np.cumsum(counts)])
    centers = rng.uniform(-1, 1, (counts.sum(), 4)) * [1, 1, 1, 0.1]
    return Field(octree, rng.normal(size=(len(counts), 4)).astype(np.float32), spans, centers.astype(np.float32))


def direct_blend(field, points):
    values, weights = np.zeros((2, len(points)))
    for node in np.flatnonzero(field.octree.children < 0):
        half, centers = field.octree.cubes[node, 3], field.centers[slice(*field.spans[node])]
        u = (points - field.octree.cubes[node, :3]) / half
        t = np.clip((SUPPORT - np.abs(u)) / (2 * SUPPORT - 2), 0, 1)
        weight = np.prod(3 * t**2 - 2 * t**3, axis=1)
        cubed = np.linalg.norm(u[:, None] - centers[:, :3], axis=2) ** 3
        values += weight * half * (field.linear[node, 0] + u @ field.linear[node, 1:] + cubed @ centers[:, 3])
        weights += weight
    return values / weights


@pytest.mark.parametrize("seed", range(3))
def test_value_and_gradient(seed):
    rng = np.random.default_rng(seed)
    field = random_field(rng)
    cubes = rng.choice(field.octree.cubes[field.octree.children < 0], 701)
    points = in_morton_order(cubes[:, :3] + cubes[:, 3:] * rng.uniform(-1, 1, (701, 3)))
    slopes = [(direct_blend(field, points + h) - direct_blend(field, points - h)) / 2e-7 for h in 1e-7 * np.eye(3)]
    found = evaluate(field, points)
    np.testing.assert_allclose(found[:, 0], direct_blend(field, points), atol=2e-5)
    np.testing.assert_allclose(found[:, 1:], np.transpose(slopes), rtol=1e-3, atol=2e-3)


def test_blocks_that_share_a_plane_blend_into_it():
    rng, slope = np.random.default_rng(0), np.array([0.6, -0.48, 0.64])
    octree = random_octree(rng, 5, balanced=False)
    heights = octree.cubes[:, :3] @ slope / octree.cubes[:, 3]
    linear = np.column_stack([heights, np.tile(slope, (len(heights), 1))]).astype(np.float32)
    field = Field(octree, linear, np.zeros((len(heights), 2), np.int64), np.zeros((0, 4), np.float32))
    points = rng.random((20_000, 3))
    found = evaluate(field, points)
    np.testing.assert_allclose(found[:, 0], points @ slope, atol=1e-5)
    np.testing.assert_allclose(found[:, 1:] - slope, 0, atol=1e-4)
