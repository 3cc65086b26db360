"""Normals that are unknown or wrong are repaired."""

import numpy as np
import pytest
from truth import assert_shape, sampled

from surfrbf import reconstruct

FACTORS = {
    "zero": lambda x, chance: 0 * x,
    "some zero": lambda x, chance: chance < 0.7,
    "some NaN": lambda x, chance: np.where(chance < 0.7, 1, np.nan),
    "any length": lambda x, chance: 10 ** (6 * chance - 3),
    "a few flipped": lambda x, chance: np.sign(chance - 0.03),
    "randomly flipped": lambda x, chance: np.sign(chance - 0.5),
    "one half flipped": lambda x, chance: np.sign(x),
    "all inward": lambda x, chance: 0 * x - 1,
}


@pytest.mark.parametrize("damage", FACTORS)
def test_damaged_normals(damage):
    points, normals = sampled("mug")
    factors = FACTORS[damage](points[:, 0], np.random.default_rng(0).random(len(points)))
    assert_shape(reconstruct(points, normals * factors[:, None]), "mug", 1e-3)


@pytest.mark.parametrize("size", [1.0, 0.4])
@pytest.mark.quick
def test_one_body_of_two_with_inward_normals(size):
    points, normals = sampled("ball")
    mesh = reconstruct(np.vstack([points, size * points + [3, 0, 0]]), np.vstack([normals, -normals]))
    assert mesh.report.volume == pytest.approx(4 / 3 * np.pi * (1 + size**3), rel=0.002)
