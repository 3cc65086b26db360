"""Accuracy, smoothing and resolution have their effect."""

import re

import numpy as np
import pytest
from truth import assert_identical, assert_sheet, assert_solid, noisy, sampled, terrain

from surfrbf import OptionError, reconstruct


@pytest.mark.quick
def test_accuracy_is_met_and_a_loose_one_is_cheap():
    reports = {accuracy: reconstruct(*sampled("ring"), accuracy=accuracy).report for accuracy in (1e-2, 1e-3, 1e-4)}
    for accuracy, report in reports.items():
        assert report.max_residual <= accuracy
        assert report.watertight
    assert reports[1e-2].centers < reports[1e-3].centers < reports[1e-4].centers


def test_more_smoothing_keeps_farther_from_the_points():
    points = noisy(sampled("ring")[0], 0.004)
    rough, usual, smooth = (reconstruct(points, smoothing=smoothing).report for smoothing in (0, 1, 100))
    assert rough.mean_error < usual.mean_error < smooth.mean_error
    assert rough.area > usual.area


def test_no_smoothing_follows_every_point():
    points, normals = sampled("ring")
    assert reconstruct(noisy(points, 0.004), normals, smoothing=0).report.mean_error < 0.004 / 4


@pytest.mark.parametrize("resolution", [0.025, 0.1])
def test_resolution_is_the_size_of_the_triangles(resolution):
    mesh = reconstruct(*sampled("ring"), resolution=resolution)
    edges = np.linalg.norm(mesh.vertices[mesh.faces[:, 0]] - mesh.vertices[mesh.faces[:, 1]], axis=1)
    assert_solid(mesh, euler=0)
    assert np.median(edges) == pytest.approx(resolution, rel=0.25)


def test_resolution_holds_between_sparse_points():
    mesh = reconstruct(*sampled("ball", 60), resolution=0.02)
    assert len(mesh.faces) == pytest.approx(3 * 4 * np.pi / 0.02**2, rel=0.02)  # Three for the face of each cell.


def test_a_few_coplanar_points_stay_a_sheet_at_any_resolution():
    assert_sheet(reconstruct(terrain(40) * [1, 1, 0], resolution=0.1))


def test_percent_is_a_share_of_the_diagonal():
    points = sampled("ring")[0]
    length = 0.02 * np.linalg.norm(np.ptp(points, axis=0))
    by_share, by_length = (reconstruct(points, resolution=resolution) for resolution in ("2%", length))
    np.testing.assert_allclose(by_share.vertices, by_length.vertices, atol=1e-6)


@pytest.mark.quick
def test_surface_can_be_meshed_again():
    coarse, fine = (reconstruct(*sampled("ring"), resolution=resolution) for resolution in (0.1, 0.05))
    assert_identical(coarse.surface.mesh(0.05), fine)


@pytest.mark.parametrize("resolution", [1e-7, 50.0], ids=["fine", "coarse"])
def test_refused_resolution_names_one_that_works(resolution, monkeypatch):
    monkeypatch.setattr("surfrbf.compute.budget.usable_memory", lambda: 20_000_000)
    with pytest.raises(OptionError, match="resolution") as caught:
        reconstruct(*sampled("ball"), resolution=resolution)
    assert_solid(reconstruct(*sampled("ball"), resolution=re.search(r"use (\S+) or", str(caught.value))[1]))
