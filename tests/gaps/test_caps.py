"""The gaps of a solid get a flat cap at a crease, and a smooth continuation within a face."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from truth import assert_solid, grid, noisy, sampled, terrain

from surfrbf import Cloud, reconstruct

TURN = Rotation.from_rotvec([0.3, 0.5, 0.7])


def disk(count, outer, inner=0.0, height=0.0):
    rng = np.random.default_rng(count)
    radii, angles = np.sqrt(rng.uniform(inner**2, outer**2, count)), rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), np.full(count, height)])


def tube(count, radius, low, high):
    return disk(count, radius, radius) + np.random.default_rng(0).uniform([0, 0, low], [0, 0, high], (count, 3))


def radii_of(points):
    return np.hypot(points[:, 0], points[:, 1])


def test_a_box_without_its_base_gets_a_flat_one():
    points = sampled("cube", 20_000)[0]
    mesh = reconstruct(TURN.apply(points[points[:, 2] > -0.599]), closed=True)
    vertices = TURN.inv().apply(mesh.vertices)
    base = vertices[(np.abs(vertices[:, :2]).max(axis=1) < 0.6) & (vertices[:, 2] < 0)]
    assert_solid(mesh)
    assert np.abs(base[:, 2] + 0.6).max() < 0.01
    assert mesh.report.volume == pytest.approx(1.6 * 1.4 * 1.2, rel=0.01)


def test_a_heap_grows_no_keel():
    points = disk(15_000, 1.0)
    points[:, 2] = 0.6 * (1 - radii_of(points))
    mesh = reconstruct(noisy(points, 0.001), closed=True)
    assert_solid(mesh)
    assert mesh.vertices[:, 2].min() > -0.04
    assert mesh.report.volume == pytest.approx(np.pi * 0.6 / 3, rel=0.02)


def test_a_hole_in_the_top_of_a_plate_leaves_its_base_flat():
    mesh = reconstruct(np.vstack([disk(15_000, 1, 0.1, 0.25), tube(7500, 1, 0, 0.25)]), closed=True)
    inner = mesh.vertices[radii_of(mesh.vertices) < 0.9]
    assert_solid(mesh)
    assert np.minimum(np.abs(inner[:, 2]), np.abs(inner[:, 2] - 0.25)).max() < 0.005


def test_a_sparsely_seen_bore_stays_open_through_an_unseen_base():
    points = np.vstack([disk(9000, 1, 0.2, 0.4), tube(7000, 1, 0, 0.4), tube(220, 0.2, 0, 0.4)])
    mesh = reconstruct(points, closed=True)
    assert_solid(mesh, euler=0)
    assert radii_of(mesh.vertices).min() > 0.15
    assert mesh.report.volume == pytest.approx(np.pi * 0.96 * 0.4, rel=0.03)


@pytest.mark.parametrize(("cut", "error"), [(0.97, 0.002), (0.7, 0.03)], ids=["small", "wide"])
def test_a_gap_in_a_smooth_face_is_continued(cut, error):
    points = sampled("ball", 20_000)[0]
    mesh = reconstruct(points[points[:, 2] < cut], closed=True)
    assert_solid(mesh)
    assert np.abs(np.linalg.norm(mesh.vertices, axis=1) - 1).max() < error


def test_closed_terrain_stands_on_a_flat_floor_below_its_valleys():
    points = terrain()
    mesh = reconstruct(points, closed=True)
    floor = mesh.vertices[(mesh.normals[:, 2] < -0.5) & (np.abs(mesh.vertices[:, :2]).max(axis=1) < 0.8)]
    plane = np.column_stack([floor[:, :2], np.ones(len(floor))])
    assert_solid(mesh)
    assert np.abs(plane @ np.linalg.lstsq(plane, floor[:, 2])[0] - floor[:, 2]).max() < 0.01
    assert mesh.report.max_residual < 0.01


def test_a_bore_whose_bottom_was_seen_is_hollow_all_the_way():
    ticks, up = np.arange(-0.3, 0.3, 0.03), np.array([0.0, 0.0, 1.0])
    bottom, mouth = grid(ticks, ticks, [0.3]), tube(400, 0.3, 1.8, 2)
    bottom = bottom[radii_of(bottom) < 0.29]
    top, base, side = disk(2000, 0.8, 0.3, 2), disk(2200, 0.8), tube(11_000, 0.8, 0, 2)
    points = np.vstack([bottom, mouth, top, base, side])
    ways = [0 * bottom + up, -mouth * [1, 1, 0] + 0.9 * up, 0 * top + up, 0 * base - up, side * [1, 1, 0]]
    mesh = reconstruct(Cloud(points, viewpoints=points + 20 * np.vstack(ways)), closed=True)
    assert_solid(mesh)
    axis = grid([0], [0], np.linspace(0.4, 1.9, 16))
    assert mesh.surface.evaluate(axis)[0].min() > 0.09
