"""Parts stay as they are in truth: thin bodies hold on, near ones stay apart, and nothing is lost or added."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from truth import assert_solid, gaps, middles, noisy, sampled, share_facing, terrain

from surfrbf import Mesh, reconstruct


def level(count):
    return terrain(count, lambda ground: 0 * ground[:, 0])


def rod(radius, bottom, top, spacing):
    angles, heights = np.random.default_rng(2).random((2, int(2 * np.pi * radius * (top - bottom) / spacing**2)))
    around = radius * np.column_stack([np.cos(2 * np.pi * angles), np.sin(2 * np.pi * angles)])
    return np.column_stack([around, bottom + heights * (top - bottom)])


@pytest.mark.parametrize(("gap", "parts"), [(0.05, 1), (0.15, 2)])
def test_a_pole_stands_on_the_ground_unless_the_gap_is_wider_than_chance(gap, parts):
    points = np.vstack([level(10_000), rod(0.02, gap, 1.2, 0.02)])
    assert reconstruct(noisy(points, 0.002)).report.parts == parts


def test_balls_that_nearly_touch_stay_apart():
    points, normals = sampled("ball")
    assert_solid(reconstruct(np.vstack([points, points + np.array([2.08, 0, 0])]), np.vstack([normals] * 2)), 2, 4)


def test_the_crown_of_a_tree_is_no_clump():
    rng, ways = np.random.default_rng(0), sampled("ball", 1800)[0]
    crown = ways[ways[:, 2] > 0] * (0.17 - rng.exponential(0.025, ((ways[:, 2] > 0).sum(), 1))) + [0, 0, 0.4]
    mesh = reconstruct(np.vstack([noisy(level(20_000), 0.001), crown]))
    assert mesh.report.strays < 50 and np.median(gaps(crown, mesh.vertices)) < 0.03


def forest(seed):
    """Level ground that is mostly hidden under a ragged canopy, with a river that gave no returns."""
    rng, points = np.random.default_rng(seed), level(20_000)
    canopy = (np.sin(9 * points[:, 0]) * np.sin(9 * points[:, 1]) > 0.3) & (rng.random(len(points)) < 0.9)
    points[canopy, 2] = 0.2 - rng.exponential(0.03, canopy.sum()).clip(max=0.2)
    return Rotation.from_euler("z", seed).apply(points[np.abs(points[:, 0]) > 0.15])


@pytest.mark.parametrize("seed", range(3))
def test_terrain_faces_up_and_does_not_sink_below_its_ground(seed):
    mesh = reconstruct(forest(seed))
    ground = np.abs(middles(mesh)[:, 2]) < 0.005
    assert mesh.vertices[:, 2].min() > -0.03
    assert share_facing(Mesh(mesh.vertices, mesh.faces[ground]), [0, 0, 1]) > 0.97
