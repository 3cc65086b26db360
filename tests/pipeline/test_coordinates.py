"""Scans whose coordinates strain floating point: fine detail in a long scene, and single precision far from zero."""

import numpy as np
import pytest
from scanning import write_cloud
from scipy.spatial.transform import Rotation
from truth import assert_sheet, assert_solid, gaps, grid, sampled, terrain

import surfrbf as api

STEP = 0.002
FAR_NORTH, FAR_OUT = np.array([5e5, 5e6, 0]), np.array([4.3e6, 5e6, 4.6e6])  # Single precision has steps of 0.5 there.


def ripples(points):
    return 0.003 * np.sin(200 * points[:, 0])


def corridor(length, side=60):
    """Five patches, and the corner of each."""
    patch, corners = grid(*[np.arange(side) * STEP] * 2, [0.0]), np.linspace(0, length, 5)[:, None] * [1, 0, 0]
    patch[:, 2] = ripples(patch)
    return (corners[:, None] + patch).reshape(-1, 3), corners


def rounded(points, offset):
    return (points + offset).astype(np.float32).astype(float)


@pytest.mark.parametrize("length", [20_000, 150_000])
def test_a_long_scene_keeps_its_detail(reconstruct, length, tmp_path):
    points, corners = corridor(length)
    mesh = reconstruct(np.vstack([points, points[:100]]))
    assert (mesh.report.points_used, mesh.report.duplicates, mesh.report.parts) == (len(points), 100, 5)
    own = mesh.vertices - corners[np.rint(mesh.vertices[:, 0] / length * 4).astype(int)]
    assert np.abs(own[:, 2] - ripples(own)).max() < STEP / 10 and mesh.report.p999_error < STEP / 10
    mesh.surface.save(tmp_path / "model.npz")
    surface = api.load_surface(tmp_path / "model.npz")
    assert np.abs(surface.evaluate(points)[0]).max() < STEP / 20
    assert gaps(surface.mesh().vertices, mesh.vertices).mean() < STEP / 1000


def test_a_scene_past_the_limit_is_refused():
    with pytest.raises(api.InputError, match="spans over 100,000,000 of its point spacings"):
        api.reconstruct(corridor(1e6)[0])


@pytest.mark.parametrize("offset", [FAR_NORTH, FAR_OUT * [1, 1, 0]], ids=["in y", "in x and y"])
def test_rounded_terrain_is_one_sheet(reconstruct, offset):
    def heights(at):
        return 2 * np.sin(at[:, 0] / 5) * np.cos(at[:, 1] / 7)

    mesh = reconstruct(rounded(terrain(60_000, lambda at: heights(25 * at)) * [25, 25, 1], offset))
    assert_sheet(mesh)
    assert mesh.report.area == pytest.approx(2588, rel=0.03) and mesh.report.rounding == 0.5
    assert np.abs(mesh.vertices[:, 2] - heights(mesh.vertices - offset)).mean() < 0.02


def test_a_rounded_ball_is_no_staircase(reconstruct):
    mesh = reconstruct(rounded(12 * sampled("ball", 60_000)[0], FAR_OUT))
    assert_solid(mesh)
    assert np.abs(np.linalg.norm(mesh.vertices - FAR_OUT, axis=1) - 12).mean() < 0.03


def test_a_rounded_box_gets_no_handles(reconstruct):
    points = np.random.default_rng(0).uniform(-1, 1, (60_000, 3))
    points *= 9 / np.abs(points).max(axis=1, keepdims=True)
    mesh = reconstruct(rounded(Rotation.from_euler("z", 0.4).apply(points), FAR_NORTH))
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(18**3, rel=0.01)


@pytest.mark.parametrize("pitch", [0.5, 1.0])
def test_an_exact_grid_far_away_is_not_moved(pitch):
    points = grid(*[np.arange(50) * pitch] * 2, [0.0])
    points[:, 2] = np.sin(points[:, 1] / 4)
    mesh = api.reconstruct(rounded(points, FAR_NORTH))
    assert (
        mesh.report.max_residual < 0.01
        and np.abs(mesh.vertices[:, 2] - np.sin((mesh.vertices[:, 1] - 5e6) / 4)).max() < 0.03
    )


def test_overlapping_tiles_of_an_exact_grid_are_not_rounded():
    points = grid(np.arange(100) * 0.25, np.arange(50) * 0.5, [0.0])
    points[:, 2] = np.round(np.sin(points[:, 1] / 4), 3)
    report = api.reconstruct(np.vstack([points, points[:2000]]) + FAR_NORTH).report
    assert (report.rounding, report.duplicates) == (None, 2000)


def test_the_summary_tells_of_rounding_only_where_it_matters(surfrbf, tmp_path):
    for offset, is_told in ((FAR_NORTH, True), (np.zeros(3), False)):
        write_cloud(tmp_path / "scan.ply", rounded(10 * terrain(3000), offset))
        done = surfrbf("reconstruct", tmp_path / "scan.ply", "-o", tmp_path / "mesh.ply")
        assert done.returncode == 0 and ("single precision, in steps of 0.5" in done.stderr) == is_told
