"""Signed distances and normals, against shapes whose own are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from shapes import SHAPES, unit
from truth import hills, sampled, terrain

import surfrbf
from surfrbf.rbf.field import evaluate


@cache
def surface(name):
    return surfrbf.reconstruct(*sampled(name, 40_000 if name in ("bowl", "plate") else 8000)).surface


def around(name, deviation):
    points = sampled(name)[0]
    return points + np.random.default_rng(2).normal(0, deviation, points.shape)


@pytest.mark.parametrize("name", ["ball", "ring", "bodies"])
@pytest.mark.parametrize("deviation", [0.001, 0.02, 0.5, 30, 1e5])
def test_distances_and_normals_at_every_range(name, deviation):
    points = around(name, deviation)
    distances, normals = surface(name).evaluate(points)
    np.testing.assert_allclose(distances, SHAPES[name].distance(points), atol=2e-3, rtol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-6)
    assert np.quantile(np.sum(normals * SHAPES[name].normals(points), axis=1), 0.01) > 0.995


@pytest.mark.parametrize("name", ["cube", "cavity", "bowl", "plate", "lattice"])
def test_the_sign_is_right_everywhere(name):
    points = np.vstack([np.random.default_rng(3).uniform(-2, 2, (50_000, 3)), around(name, 0.03)])
    truth = SHAPES[name].distance(points)
    clear = np.abs(truth) > 0.012
    np.testing.assert_array_equal(surface(name).evaluate(points)[0][clear] < 0, truth[clear] < 0)


def test_there_is_no_seam_between_near_and_far():
    radii = np.r_[np.linspace(0.9, 1.1, 2001), np.geomspace(1.1, 1000, 2000)]
    for direction in unit(np.random.default_rng(4).normal(size=(5, 3))):
        errors = surface("ball").evaluate(radii[:, None] * direction)[0] - (radii - 1)
        assert np.abs(np.diff(errors)).max() < 2e-4


def test_a_bubble_in_the_function_does_not_change_the_sign():
    sound = surface("ball")
    field, corner = sound.field, np.array([[1.0, 1.0, 1.0]])
    cubes, linear = field.octree.cubes, field.linear.copy()
    holds = np.all(np.abs(cubes[:, :3] - 1.3) <= cubes[:, 3:], axis=1)
    linear[holds & (field.octree.children < 0), 0] -= 20
    haunted, point = replace(sound, field=field._replace(linear=linear)), sound.frame.from_unit(1.3 * corner)
    assert evaluate(haunted.field, 1.3 * corner)[0, 0] < 0
    assert haunted.evaluate(point)[0][0] > 0


@pytest.mark.quick
def test_every_row_is_kept_in_its_place():
    points = [[0, 0, 2], [np.nan, 0, 0], [0, 0, 0], [1e300, 0, 0], [0, -np.inf, 0], [0, 0, 2], [0, 1.001, 0]]
    distances, normals = surface("ball").evaluate(points)
    np.testing.assert_allclose(distances, [1, np.nan, -1, 1e300, np.nan, 1, 0.001], rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(normals[[0, 1, 3, 6]], [[0, 0, 1], [np.nan] * 3, [1, 0, 0], [0, 1, 0]], atol=0.02)


@pytest.mark.parametrize("points", [np.empty((0, 3)), [[2, 0, 0]], [[np.nan] * 3]])
def test_few_points(points):
    distances, normals = surface("ball").evaluate(points)
    np.testing.assert_allclose(distances, SHAPES["ball"].distance(np.array(points)), atol=1e-3)
    assert normals.shape == (len(points), 3)


def test_threads_do_not_change_the_result():
    points = np.random.default_rng(5).normal(size=(30_000, 3))
    np.testing.assert_array_equal(*(surface("ring").evaluate(points, threads)[0] for threads in (1, 3)))


def test_a_far_scene_has_sides_and_ends_at_its_border():
    shift = np.array([7e5, 6e6, 100])
    scene = surfrbf.reconstruct(terrain() + shift).surface
    points = np.random.default_rng(6).uniform(-0.8, 0.8, (5000, 3))
    heights = points[:, 2] - hills(points)
    ratios = (scene.evaluate(points + shift)[0] / heights)[np.abs(heights) > 0.005]
    assert 0.7 < ratios.min() < ratios.max() < 1.05
    assert abs(scene.evaluate(shift[None] + [5, 0, 0])[0][0]) == pytest.approx(4, abs=0.1)


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(surfrbf.InputError, match=r"shape \(n, 3\)"):
        surface("ball").evaluate([[1, 2]])
