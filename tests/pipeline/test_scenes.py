"""Open scenes end where their data end, and face the right way."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from topology import Topology, topology
from truth import assert_sheet, gaps, grid, hills, mean_error, middles, noisy, sampled, share_facing, terrain

from surfrbf import Cloud, reconstruct

UP = np.array([0.0, 0.0, 1.0])
TICKS = np.linspace(-1, 1, 70)
LEVEL = terrain(height=lambda ground: np.zeros(len(ground)))


def above_hills(points):
    return points[:, 2] - hills(points)


def assert_covers_square(vertices):
    """No piece is missing, and no sheet is invented beside the data."""
    assert gaps(grid(TICKS, TICKS), vertices[:, :2]).max() < 0.05
    assert np.abs(vertices[:, :2]).max() < 1.15


def assert_terrain(mesh, error):
    assert_sheet(mesh)
    assert share_facing(mesh, UP) > 0.999
    assert mean_error(mesh, above_hills) < error
    assert_covers_square(mesh.vertices)


@pytest.mark.parametrize(("deviation", "error"), [(0, 2e-4), (0.005, 0.005 / 3)])
def test_terrain(deviation, error):
    points = noisy(terrain(), deviation)
    mesh = reconstruct(points)
    assert_terrain(mesh, error)
    assert (mesh.report.closed, mesh.report.watertight, mesh.report.volume) == (False, False, None)


@pytest.mark.parametrize(
    ("points", "axes"),
    [
        pytest.param(LEVEL, np.eye(3), id="level"),
        pytest.param(grid(TICKS, TICKS, [0.0]), np.eye(3), id="level grid"),
        pytest.param(grid(TICKS, TICKS, [0.0]), np.roll(np.eye(3), 1, axis=1), id="wall"),
        pytest.param(LEVEL, Rotation.from_rotvec([0.3, 0.5, 0.7]).as_matrix(), id="tilted"),
    ],
)
def test_flat_plane(points, axes):
    mesh = reconstruct(points @ axes)
    assert_sheet(mesh)
    assert np.quantile(np.abs(mesh.vertices @ axes[2]), 0.99) < 1e-6
    assert_covers_square(mesh.vertices @ axes.T)
    assert share_facing(mesh, axes[2]) in ((1,) if axes[2, 2] else (0, 1))


def test_small_gaps_are_filled_and_large_ones_stay():
    points = terrain(20_000)
    small, large = np.array([[-0.5, -0.5]]), np.array([[0.35, 0.35]])
    mesh = reconstruct(points[(gaps(points[:, :2], small) > 0.03) & (gaps(points[:, :2], large) > 0.4)])
    assert_sheet(mesh, Topology(parts=1, euler=0))
    assert gaps(small, mesh.vertices[:, :2]) < 0.015
    assert gaps(large, mesh.vertices[:, :2]) > 0.3


def test_scan_lines():
    ground = grid(np.linspace(-1, 1, 400), np.linspace(-1, 1, 41))
    assert_terrain(reconstruct(noisy(np.column_stack([ground, hills(ground)]), 3e-4)), 1e-3)


@pytest.mark.parametrize("missing", [(0, 0, 1), (1, 0, 0)], ids=["no ceiling", "no wall"])
@pytest.mark.quick
def test_room_faces_inward(missing):
    points, normals = sampled("cube", 20_000)
    mesh = reconstruct(noisy(points[normals @ missing < 0.5], 0.001))
    assert_sheet(mesh)
    assert share_facing(mesh, -middles(mesh)) > 0.99


def test_open_trims_what_would_be_closed():
    points = sampled("ball")[0]
    points = points[points[:, 2] < 0.95]
    assert topology(reconstruct(points).faces) == Topology(parts=1, euler=2)
    mesh = reconstruct(points, closed=False)
    assert_sheet(mesh)
    assert mesh.vertices[:, 2].max() < 0.98


@pytest.mark.parametrize("height", [5.0, -5.0])
def test_scene_faces_the_viewpoint(height):
    assert share_facing(reconstruct(terrain(), viewpoint=(0, 0, height)), height * UP) > 0.999


def test_scene_faces_the_scanner_unless_a_viewpoint_is_given():
    cloud = Cloud(LEVEL, viewpoints=np.broadcast_to(-5 * UP, LEVEL.shape))
    assert share_facing(reconstruct(cloud), -UP) > 0.999
    assert share_facing(reconstruct(cloud, viewpoint=(0, 0, 5)), UP) > 0.999


def test_consistent_normals_of_a_scene_are_kept():
    assert share_facing(reconstruct(LEVEL, np.tile(-UP, (len(LEVEL), 1))), -UP) > 0.999


@pytest.mark.parametrize("axes", [np.eye(3), np.roll(np.eye(3), 1, axis=1)], ids=["ground", "wall"])
def test_separate_patches_agree(axes):
    points = terrain(20_000)
    mesh = reconstruct(points[np.abs(points[:, :2]).min(axis=1) > 0.25] @ axes)
    assert_sheet(mesh, Topology(parts=4, euler=4))
    facing = share_facing(mesh, axes[2])
    assert (facing if axes[2, 2] else max(facing, 1 - facing)) > 0.999


def test_cells_follow_the_density():
    rng = np.random.default_rng(0)
    radii, angles = 10 ** rng.uniform(-2, 0, 30_000), rng.uniform(0, 2 * np.pi, 30_000)
    ground = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    mesh = reconstruct(np.column_stack([ground, hills(ground)]))
    reach = np.linalg.norm(middles(mesh)[:, :2], axis=1)
    edges = np.linalg.norm(mesh.vertices[mesh.faces[:, 0]] - mesh.vertices[mesh.faces[:, 1]], axis=1)
    assert_sheet(mesh, Topology(parts=1, euler=0))
    assert np.median(edges[reach > 0.5]) > 10 * np.median(edges[reach < 0.03])
    assert share_facing(mesh, (0, 0, 1)) > 0.999


@pytest.mark.parametrize("name", ["random", "grid"])
def test_border_is_within_two_or_three_spacings(name):
    ticks = np.linspace(-1, 1, 70)
    points = terrain() if name == "random" else grid(ticks, ticks, [0.0])
    assert np.abs(reconstruct(points).vertices[:, :2]).max() < 1.06


@pytest.mark.parametrize("height", np.linspace(0.9, 1.1, 12).round(3))
def test_level_floor_survives_wherever_it_lies_among_the_cells(height):
    level = terrain(4000, lambda ground: np.zeros(len(ground)))
    mesh = reconstruct(noisy(np.vstack([2 * level, 0.5 * level[:1500] + [0, 0, height]]), 0.0005))
    assert mesh.report.area == pytest.approx(16 + 1, rel=0.08)


def test_forced_closed_terrain_is_one_solid():
    mesh = reconstruct(terrain(), closed=True)
    assert topology(mesh.faces) == Topology(parts=1, euler=2)
    assert mesh.report.mean_error < 1e-3


def test_dust_over_terrain_leaves_no_sheet():
    """A few specks lie in each other's planes by chance, and their vast areas would outvote the ground."""
    dust = np.random.default_rng(0).uniform([-1, -1, 0.3], [1, 1, 2], (6000, 3))
    mesh = reconstruct(np.vstack([terrain(100_000), dust]))
    assert_terrain(mesh, 2e-4)
    assert mesh.report.strays == len(dust)
