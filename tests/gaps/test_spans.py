"""A scene ends at its points, and its gaps are bridged fairly or left open."""

import numpy as np
import pytest
from topology import Topology
from truth import assert_identical, assert_sheet, gaps, grid, hills, noisy, terrain

from surfrbf import OptionError, load_surface, reconstruct
from surfrbf.mesh.query.closest import distances_to_mesh
from surfrbf.mesh.topology.parts import on_border

MIDDLE = np.zeros((1, 2))
HOLED = Topology(parts=1, euler=0)
TICKS = np.linspace(-1, 1, 81)


def radii_of(points):
    return np.hypot(points[:, 0], points[:, 1])


def basin(ground):
    """Banks that slope down to level water of radius 0.5."""
    return 0.4 * np.maximum(radii_of(ground) - 0.5, 0)


@pytest.mark.parametrize(
    ("points", "spacing"),
    [
        pytest.param(grid(TICKS, TICKS, [0.0]), 0.025, id="grid"),
        pytest.param(terrain(10_000), 0.02, id="random"),
        pytest.param(noisy(terrain(10_000), 0.002), 0.02, id="noisy"),
        pytest.param(grid(np.linspace(-1, 1, 161), np.linspace(-1, 1, 41), [0.0]), 0.05, id="scan lines"),
    ],
)
def test_the_border_is_within_half_a_spacing(points, spacing):
    mesh = reconstruct(points)
    past = np.abs(mesh.vertices[:, :2]).max(axis=1) - 1
    assert_sheet(mesh)
    assert past.max() < 0.6 * spacing
    assert mesh.report.area / (1 if np.ptp(points[:, 2]) == 0 else 1.04) == pytest.approx(4, abs=8 * spacing / 2)


def test_a_lake_with_sparse_returns_is_level():
    points = terrain(30_000, basin)
    mesh = reconstruct(points[(points[:, 2] > 0) | (np.arange(len(points)) % 60 == 0)])
    assert_sheet(mesh)
    heights = np.abs(mesh.vertices[radii_of(mesh.vertices) < 0.47, 2])
    assert np.quantile(heights, 0.9) < 0.004 and heights.max() < 0.05


@pytest.mark.parametrize("fill", [None, 0.8])
def test_a_lake_without_returns_stays_open(fill):
    points = terrain(10_000, basin)
    mesh = reconstruct(points[points[:, 2] > 0], fill=fill)
    assert_sheet(mesh, HOLED)
    assert radii_of(mesh.vertices).min() > 0.47


def test_fill_bridges_a_lake_without_a_crater():
    points = terrain(10_000, basin)
    mesh = reconstruct(points[points[:, 2] > 0], fill=1.2)
    assert_sheet(mesh)
    assert np.abs(mesh.vertices[radii_of(mesh.vertices) < 0.47, 2]).max() < 0.01


def test_fill_bridges_a_river_that_leaves_the_scan():
    points = terrain(10_000, lambda ground: 0.4 * np.abs(ground[:, 0]))
    points = points[np.abs(points[:, 0]) > 0.2]
    assert_sheet(reconstruct(points), Topology(parts=2, euler=2))
    mesh = reconstruct(points, fill="20%")
    assert_sheet(mesh)
    assert np.abs(mesh.vertices[np.abs(mesh.vertices[:, 0]) < 0.17, 2] - 0.08).max() < 0.015
    assert np.abs(mesh.vertices[:, 1]).max() < 1.05


def test_a_small_hole_is_continued_unless_fill_is_smaller(tmp_path):
    ground = grid(TICKS, TICKS)
    points = np.column_stack([ground, hills(ground)])[gaps(ground, MIDDLE + 0.5) > 0.1]
    mesh = reconstruct(points)
    assert_sheet(mesh)
    assert np.abs(mesh.vertices[:, 2] - hills(mesh.vertices)).max() < 2e-3
    mesh = reconstruct(points, fill=0.12)
    assert_sheet(mesh, HOLED)
    mesh.surface.save(tmp_path / "model")
    assert_identical(load_surface(tmp_path / "model").mesh(), mesh)


def test_a_hole_that_rays_passed_through_stays_open(tmp_path):
    near = grid(TICKS, TICKS, [0.0])
    through, viewpoint = radii_of(near) < 0.08, np.array([0.0, 0.0, 2.0])
    points = np.vstack([near[~through], viewpoint + 1.2 * (near[through] - viewpoint)])

    def opening(mesh):
        return radii_of(mesh.vertices[mesh.vertices[:, 2] > -0.1]).min()

    assert opening(reconstruct(points[: -through.sum()], viewpoint=viewpoint)) < 0.02
    mesh = reconstruct(points, viewpoint=viewpoint)
    assert opening(mesh) > 0.04
    mesh.surface.save(tmp_path / "model")
    assert np.load(tmp_path / "model")["surfrbf_surface"] == 2
    assert_identical(load_surface(tmp_path / "model").mesh(), mesh)


@pytest.mark.parametrize("fill", [0, -1, "wide", np.inf])
def test_fill_must_be_a_positive_length(fill):
    with pytest.raises(OptionError, match="fill must be a positive length"):
        reconstruct(terrain(), fill=fill)


def test_a_hilltop_within_the_last_contour_is_round():
    points = terrain(10_000, lambda ground: -(radii_of(ground) ** 2))
    mesh = reconstruct(points[radii_of(points) > 0.1])
    top = mesh.vertices[radii_of(mesh.vertices) < 0.1]
    assert_sheet(mesh)
    assert np.abs(top[:, 2] + radii_of(top) ** 2).max() < 0.002


def test_the_ground_between_scan_lines_reaches_a_wall():
    floor = grid(np.linspace(-1, 1, 11), np.linspace(0.01, 2, 200), [0.0])
    wall = grid(np.linspace(-1, 1, 101), [0.0], np.linspace(0.02, 0.6, 30))
    mesh = reconstruct(noisy(np.vstack([floor, wall]), 5e-4), viewpoint=(0, 1, 1))
    between = grid(np.linspace(-0.7, 0.7, 8), np.linspace(0.1, 0.3, 5), [0.0])
    assert np.median(distances_to_mesh(mesh.vertices, mesh.faces, between)) < 0.008


def test_bushes_have_a_closed_skin():
    rng = np.random.default_rng(0)
    middles = grid(np.linspace(-0.6, 0.6, 4), np.linspace(-0.6, 0.6, 4), [0.1])
    leaves = (middles[:, None] + rng.uniform(-0.1, 0.1, (len(middles), 150, 3))).reshape(-1, 3)
    mesh = reconstruct(np.vstack([terrain(10_000, lambda ground: np.zeros(len(ground))), leaves]))
    above = mesh.vertices[:, 2] > 0.1
    assert gaps(middles, mesh.vertices).max() < 0.1
    assert on_border(mesh.faces, len(mesh.vertices))[above].mean() < 0.025
