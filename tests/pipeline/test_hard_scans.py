"""Scans on which sixteen neighbors mislead, each in memory and in tiles, against their analytic truth."""

import numpy as np
import pytest
from topology import topology
from truth import assert_solid, gaps, grid, mean_error, middles, noisy, sampled, share_facing, terrain

import surfrbf
from surfrbf import Cloud

ROOM = np.array([3.0, 2.0, 1.3])  # Half of its sides.


def box_points(half, count, seed=0):
    """Random points on a box with these half-sides, and their outward normals."""
    rng, half = np.random.default_rng(seed), np.array(half)
    axes = rng.choice(3, count, p=1 / half / np.sum(1 / half))
    normals = np.eye(3)[axes] * rng.choice([-1, 1], (count, 1))
    return np.where(normals == 0, rng.uniform(-1, 1, (count, 3)), normals) * half, normals


def box_distance(half):
    return lambda spots: (np.abs(spots) - half).max(axis=1)


def torus_distance(spots):
    return np.hypot(np.hypot(spots[:, 0], spots[:, 1]) - 0.8, spots[:, 2]) - 0.3


def tripod(station, step):
    """What a station sees of the room at equal angles, with noise along its rays."""
    around, up = np.radians(grid(np.arange(0.1, 360, step), np.arange(-60, 90 - step, step))).T
    rays = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up) + 1e-9])
    ranges = ((np.sign(rays) * ROOM - station) / rays).min(axis=1)
    return station + rays * (ranges + np.random.default_rng(0).normal(0, 0.003, len(rays)))[:, None]


def test_a_room_from_two_tripods_faces_them_and_is_whole_overhead(reconstruct):
    mesh = reconstruct(np.vstack([tripod(station, 1.0) for station in np.array([[-1.5, 0.4, 0.2], [1.2, -0.5, 0.2]])]))
    assert not mesh.report.closed and mesh.report.parts == 1 and mesh.report.genus == 0
    assert share_facing(mesh, -middles(mesh)) > 0.999
    assert mean_error(mesh, box_distance(ROOM)) < 0.002


def test_inward_normals_of_a_room_stand(reconstruct):
    points, normals = box_points(ROOM, 20_000)
    mesh = reconstruct(points, -normals)
    assert not mesh.report.closed and share_facing(mesh, -middles(mesh)) > 0.999


def test_a_tunnel_in_profiles_faces_the_viewpoint_inside(reconstruct):
    along, angle = grid(np.arange(0, 12, 0.25), np.radians(np.arange(0, 360, 1.0))).T
    mesh = reconstruct(noisy(np.column_stack([along, np.cos(angle), np.sin(angle)]), 0.001), viewpoint=(6, 0.2, 0))
    assert not mesh.report.closed and share_facing(mesh, -middles(mesh) * [0, 1, 1]) > 0.99


def test_a_cup_whose_inside_is_sparse_stays_hollow(reconstruct):
    outside, normals = box_points([1, 1, 1], 50_000)
    outside = outside[(normals[:, 2] < 1) | (np.abs(outside[:, :2]).max(axis=1) > 0.92)]
    inside, normals = box_points([0.92, 0.92, 0.96], 7000, seed=1)
    mesh = reconstruct(noisy(np.vstack([outside, inside[normals[:, 2] < 1] + [0, 0, 0.04]]), 0.001))
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(8 - 1.84**2 * 1.92, rel=0.02)


def test_rays_keep_a_wall_as_thin_as_the_spacing(reconstruct):
    points, normals = box_points([1, 0.7, 0.01], 25_000)
    mesh = reconstruct(Cloud(noisy(points, 0.0005), viewpoints=20 * normals))
    assert mesh.report.watertight and mesh.report.parts == 1
    assert mesh.report.volume == pytest.approx(8 * 0.7 * 0.01, rel=0.04)


def test_rough_normals_keep_a_wall_eight_deviations_thick(reconstruct):
    points, normals = box_points([1, 0.5, 0.024], 50_000)
    mesh = reconstruct(noisy(points, 0.006), normals + np.random.default_rng(2).normal(0, 0.15, normals.shape))
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(8 * 0.5 * 0.024, rel=0.05)


def test_noise_as_thick_as_a_part_leaves_one_solid(reconstruct):
    mesh = reconstruct(noisy(sampled("ring", 30_000)[0], 0.07))
    assert_solid(mesh, euler=0)
    assert mean_error(mesh, torus_distance) < 0.015


@pytest.mark.parametrize("slices", [1, 2], ids=["cubes", "thick slices"])
def test_filled_voxels_get_a_skin(reconstruct, slices):
    voxels = 0.04 * grid(np.arange(-30, 30), np.arange(-30, 30), np.arange(-10, 10, slices)) + 0.013
    mesh = reconstruct(voxels[torus_distance(voxels) < 0])
    assert_solid(mesh, euler=0)
    assert mesh.report.volume == pytest.approx(2 * np.pi**2 * 0.8 * 0.3**2, rel=0.05)


def test_dense_dust_around_a_flat_object_is_dropped(reconstruct):
    points = sampled("ring", 30_000)[0]
    dust = np.random.default_rng(0).uniform(points.min(axis=0), points.max(axis=0), (9000, 3))
    mesh = reconstruct(np.vstack([noisy(points, 0.001), dust]))
    assert_solid(mesh, euler=0)
    assert np.abs(torus_distance(mesh.vertices)).max() < 0.05  # Three spacings.


def test_clumps_leave_no_blob_and_no_cavity(reconstruct):
    clumps = np.random.default_rng(0).normal([[[1.3, 0, 0]], [[0, 0.5, 0]]], 0.03, (2, 150, 3))
    mesh = reconstruct(np.vstack([noisy(sampled("ball", 30_000)[0], 0.001), *clumps]))
    assert_solid(mesh)
    assert mesh.report.strays == 300


def test_a_pole_as_thick_as_the_spacing_stands(reconstruct):
    rng = np.random.default_rng(0)
    ground, (angle, height) = rng.uniform(-2, 2, (6400, 3)) * [1, 1, 0], rng.uniform(0, [2 * np.pi, 3], (300, 2)).T
    pole = np.column_stack([0.04 * np.cos(angle), 0.04 * np.sin(angle), height])
    mesh = reconstruct(noisy(np.vstack([ground[np.hypot(*ground.T[:2]) > 0.04], pole]), 0.003))
    aloft = mesh.vertices[(mesh.vertices[:, 2] > 0.2) & (mesh.vertices[:, 2] < 2.9)]
    assert topology(mesh.faces).parts == 1 and np.quantile(gaps(pole, mesh.vertices), 0.99) < 0.03
    assert np.abs(np.hypot(*aloft.T[:2]) - 0.04).max() < 0.025


def test_house_fronts_face_the_street(reconstruct):
    """They are as open to the sky behind as before, so only the ground that they stand on can tell."""
    points, normals = box_points([4, 1, 0.4], 40_000)
    mesh = reconstruct(noisy(points[(normals[:, 2] < 1) & (normals[:, 0] == 0)], 0.001))
    assert share_facing(mesh, -middles(mesh) * [0, 1, 1]) > 0.99


def test_a_room_from_six_tripods_faces_them():
    mesh = surfrbf.reconstruct(np.vstack([tripod(np.array([x, y, 0.2]), 1.5) for x in (-2, 0, 2) for y in (-1, 1)]))
    assert share_facing(mesh, -middles(mesh)) > 0.999


def test_a_box_that_thins_out_toward_one_end_is_no_room():
    points = box_points(ROOM, 150_000)[0]
    mesh = surfrbf.reconstruct(points[np.random.default_rng(1).random(len(points)) < 30 ** (-points[:, 0] / 6 - 0.5)])
    assert mesh.report.closed and mesh.report.volume == pytest.approx(8 * ROOM.prod(), rel=0.005)


@pytest.mark.parametrize("deviation", [0.01, 0.025])
def test_thickly_noisy_terrain_stays_a_sheet(deviation):
    mesh = surfrbf.reconstruct(noisy(terrain(40_000), deviation))
    assert not mesh.report.closed and share_facing(mesh, [0, 0, 1]) > 0.99


@pytest.mark.parametrize("count", [60, 150, 250])
def test_a_ball_of_few_points_is_no_filled_body(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    mesh = surfrbf.reconstruct(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert mesh.report.volume == pytest.approx(4 / 3 * np.pi, rel=0.02)


@pytest.mark.parametrize("deviation", [0.025, 0.03])
def test_a_thickly_noisy_dome_stays_a_sheet(deviation):
    points = sampled("ball", 30_000)[0]
    mesh = surfrbf.reconstruct(noisy(points[points[:, 2] > 0], deviation))
    assert not mesh.report.closed and mesh.report.area == pytest.approx(2 * np.pi, rel=0.25)


def test_touching_balls_are_both_solid():
    points = np.random.default_rng(0).normal(size=(2, 6000, 3))
    points /= np.linalg.norm(points, axis=2, keepdims=True)
    mesh = surfrbf.reconstruct(np.vstack([points[0], points[1] + [2, 0, 0]]))
    assert mesh.report.volume == pytest.approx(8 / 3 * np.pi, rel=0.005)


@pytest.mark.parametrize("sign", [1, -1])
def test_closed_terrain_is_the_ground_on_a_level_floor(sign):
    points = terrain(10_000, lambda at: sign * 0.1 * np.sin(5 * at[:, 0] + 1) * np.cos(4 * at[:, 1]) + 0.1 * at[:, 0])
    mesh = surfrbf.reconstruct(points, closed=True)
    heights, area = mesh.vertices[:, 2], np.ptp(points[:, :2], axis=0).prod()
    assert heights.max() == pytest.approx(points[:, 2].max(), abs=0.01) and heights.min() < points[:, 2].min()
    floor = np.median(heights[mesh.normals[:, 2] < -0.99])
    assert mesh.report.volume == pytest.approx(area * (points[:, 2].mean() - floor), rel=0.02)
    assert floor - heights.min() < np.sqrt(area / len(points))


@pytest.mark.parametrize("layers", [4, 6])
def test_a_thin_slab_of_voxels_keeps_its_volume(layers):
    voxels = grid(np.arange(60.0), np.arange(50.0), np.arange(layers))
    assert surfrbf.reconstruct(voxels).report.volume == pytest.approx(len(voxels), rel=0.03)


def test_a_hollow_plate_on_a_grid_is_no_filled_body():
    nodes = grid(np.arange(60.0), np.arange(60.0), np.arange(4.0))
    mesh = surfrbf.reconstruct(nodes[(nodes % [59, 59, 3] == 0).any(axis=1)])
    assert mesh.report.volume == pytest.approx(59 * 59 * 3, rel=0.02)


def test_a_plate_whose_noisy_faces_merge_is_no_filled_body():
    mesh = surfrbf.reconstruct(noisy(box_points([1, 0.7, 0.04], 60_000)[0], 0.015))
    assert mesh.report.volume == pytest.approx(8 * 0.7 * 0.04, rel=0.05)


def test_a_bust_seen_from_the_front_faces_outward(reconstruct):
    """The density of two views, densest where the head faces both, is no sign of a tripod within it."""
    rng = np.random.default_rng(0)
    normals = rng.normal(size=(60_000, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    cosines = normals @ [[0.87, 0.87], [0.5, -0.5], [0, 0]]
    seen = rng.random(len(normals)) < (cosines * (cosines > 0.1)).sum(axis=1) ** 2 / 3
    mesh = reconstruct(normals[seen] * [1, 0.8, 1.2])
    assert not mesh.report.closed and share_facing(mesh, middles(mesh)) > 0.99


def test_a_ring_shaped_heap_stands_on_a_flat_ring(reconstruct):
    points = terrain(30_000, lambda at: 0.2 - np.abs(np.hypot(*at.T) - 0.7) / 1.5)
    mesh = reconstruct(points[points[:, 2] > 0], closed=True)
    assert_solid(mesh, euler=0)
    assert mesh.report.volume == pytest.approx(2 * np.pi * 0.7 * 0.3 * 0.2, rel=0.02)


def test_a_wall_thinner_than_the_spacing_gets_the_cells_that_it_needs():
    ways = np.random.default_rng(0).normal(size=(2, 30_000, 3))
    ways /= np.linalg.norm(ways, axis=2, keepdims=True)
    mesh = surfrbf.reconstruct(np.vstack([ways[0], 0.986 * ways[1]]), np.vstack([ways[0], -ways[1]]))
    assert_solid(mesh, parts=2, euler=4)
    assert mesh.report.volume == pytest.approx(4 / 3 * np.pi * (1 - 0.986**3), rel=0.03)


def test_many_small_sheets_stay_apart():
    rng = np.random.default_rng(0)
    mesh = surfrbf.reconstruct((rng.uniform(0, 90, (300, 1, 3)) + rng.random((300, 60, 3)) * [1, 1, 0]).reshape(-1, 3))
    assert mesh.report.parts == pytest.approx(300, abs=3) and 0.75 * 300 < mesh.report.area < 300


def test_the_model_of_a_bridged_scene_gives_its_mesh(reconstruct, tmp_path):
    points = terrain(50_000)
    mesh = reconstruct(points[np.abs(points[:, 0]) > 0.1], fill=0.3)
    mesh.surface.save(tmp_path / "model.npz")
    again = surfrbf.load_surface(tmp_path / "model.npz").mesh()
    assert mesh.report.bridged > 0.08 and np.quantile(gaps(again.vertices, mesh.vertices), 0.95) < 1e-7
