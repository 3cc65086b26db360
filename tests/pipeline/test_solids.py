"""Closed objects come out sound and accurate. The shapes are about 2 across, and lengths are in their units."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from shapes import SHAPES, Shape, ball, box, union
from topology import volume
from truth import areas, assert_shape, assert_solid, gaps, middles, noisy, sampled, share_facing

from surfrbf import reconstruct


@pytest.mark.parametrize("with_normals", [True, False], ids=["given normals", "no normals"])
@pytest.mark.parametrize(
    ("name", "count", "error"),
    [
        pytest.param("ring", 2000, 1e-3, id="2,000 points"),
        pytest.param("cube", 20_000, 5e-4, id="creases"),
        pytest.param("lattice", 40_000, 6e-4, id="high genus"),
        pytest.param("bowl", 40_000, 5e-4, id="thin wall"),
        pytest.param("plate", 40_000, 5e-4, id="thin plate"),
        pytest.param("bodies", 8000, 5e-4, id="several bodies"),
        pytest.param("cavity", 8000, 5e-4, id="cavity"),
        pytest.param("arms", 20_000, 5e-4, id="narrow gap"),
    ],
)
def test_shape(name, count, error, with_normals):
    points, normals = sampled(name, count)
    mesh = reconstruct(points, normals if with_normals else None)
    assert_shape(mesh, name, error)
    assert mesh.report.closed and mesh.report.watertight
    assert len(mesh.faces) <= max(4 * count, 200_000)


@pytest.mark.parametrize("deviation", [0.003, 0.015])
def test_noise_is_averaged_out(deviation):
    assert_shape(reconstruct(noisy(sampled("ring", 20_000)[0], deviation)), "ring", deviation / 3)


@pytest.mark.parametrize("with_normals", [True, False], ids=["given normals", "no normals"])
def test_holes_are_bridged(with_normals):
    points, normals = sampled("ring", 20_000)
    kept = gaps(points, points[:5]) > 0.15
    mesh = reconstruct(points[kept], normals[kept] if with_normals else None)
    assert_shape(mesh, "ring", 5e-4)
    assert np.abs(SHAPES["ring"].distance(mesh.vertices)).max() < 0.015


def test_closed_makes_a_solid_of_an_object_with_no_base():
    points = sampled("cube")[0]
    mesh = reconstruct(points[points[:, 2] > -0.59], closed=True)
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(1.6 * 1.4 * 1.2, rel=0.2)


def test_report_agrees_with_the_mesh():
    points = noisy(sampled("ball")[0], 0.002)
    mesh = reconstruct(points)
    report, distances = mesh.report, np.abs(SHAPES["ball"].distance(points))
    assert (report.vertices, report.triangles) == (len(mesh.vertices), len(mesh.faces))
    assert (report.area, report.volume) == pytest.approx((areas(mesh).sum(), volume(mesh.vertices, mesh.faces)))
    assert (report.area, report.volume) == pytest.approx((4 * np.pi, 4 / 3 * np.pi), rel=0.002)
    assert report.mean_error == pytest.approx(distances.mean(), rel=0.15)
    assert report.p999_error == pytest.approx(np.quantile(distances, 0.999), rel=0.15)
    assert report.max_residual == pytest.approx(distances.max(), rel=0.25)
    assert share_facing(mesh, middles(mesh)) > 0.9999
    np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-5)


def test_smoothing_follows_the_local_noise():
    points = sampled("ring", 20_000)[0]
    mesh = reconstruct(np.where(points[:, :1] > 0, noisy(points, 0.01), points))
    x, errors = mesh.vertices[:, 0], np.abs(SHAPES["ring"].distance(mesh.vertices))
    assert_solid(mesh, euler=0)
    assert errors[x > 0.3].mean() < 0.01 / 3
    assert errors[x < -0.3].mean() < 2e-4


@pytest.mark.parametrize("seed", range(4))
def test_noise_leaves_no_tiny_handles_in_a_thin_fin(seed):
    """The fin tapers to nothing, so its two sides cross within the noise."""
    lens = Rotation.random(random_state=seed).apply(sampled("ball", 30_000)[0] * [1, 0.7, 0.06])
    assert_solid(reconstruct(lens + np.random.default_rng(seed).normal(0, 0.002, lens.shape)))


@pytest.mark.parametrize("count", [2600, 3000])
def test_slope_survives_around_a_part_thinner_than_the_spacing(count):
    ear = Shape(union(ball(0.8), box((0.25, 0.012, 0.25), (0, 0, 0.95), rounding=0.01)))
    points, normals = ear.sample(count)
    assert reconstruct(points, normals).report.max_residual < 0.012  # Half its thickness.
