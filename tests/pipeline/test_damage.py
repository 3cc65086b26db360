"""What real scanners add to a cloud does no harm, and what is dropped is counted."""

import numpy as np
import pytest
from shapes import SHAPES
from truth import assert_identical, assert_shape, assert_solid, noisy, sampled

from surfrbf import InputError, reconstruct


def test_duplicates_and_nans_are_counted_and_change_nothing():
    points = sampled("ring")[0]
    invalid = [[np.nan, np.nan, np.nan], [0, np.inf, 0], [0, 0, -np.inf]]
    mesh = reconstruct(np.vstack([invalid, points, points[:3000], points[:50]]))
    report = mesh.report
    assert (report.points_read, report.points_used) == (11_053, 8000)
    assert (report.invalid, report.duplicates, report.strays) == (3, 3050, 0)
    assert_identical(mesh, reconstruct(points))


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_strays(share):
    points = noisy(sampled("ring", 20_000)[0], 0.001)
    strays = np.random.default_rng(0).uniform(-1.3, 1.3, (int(share * len(points)), 3))
    mesh = reconstruct(np.vstack([points, strays]))
    assert_shape(mesh, "ring", 5e-4)
    assert np.sum(np.abs(SHAPES["ring"].distance(strays)) > 0.1) <= mesh.report.strays <= 1.1 * len(strays)


@pytest.mark.parametrize("wild", [30.0, 1e7, 3e38])
def test_one_far_point(wild):
    mesh = reconstruct(np.vstack([sampled("ring")[0], [[wild, wild, 0]]]))
    assert_shape(mesh, "ring", 5e-4)
    assert mesh.report.strays == 1


def test_sparse_region_is_kept():
    points = sampled("ring", 70_000)[0]
    sparse = points[points[:, 0] < 0][::40]
    mesh = reconstruct(np.vstack([points[points[:, 0] >= 0], sparse]))
    assert_shape(mesh, "ring", 1e-3)
    assert mesh.report.strays <= 0.02 * len(sparse)


@pytest.mark.parametrize("step", [0.005, 0.02, 0.03], ids=["below the spacing", "at the spacing", "above it"])
def test_quantized_coordinates(step):
    assert_shape(reconstruct(step * np.round(sampled("ring", 20_000)[0] / step)), "ring", step / 8)


def test_many_placeholders_in_a_survey():
    far = sampled("ball")[0] + [5e5, 6e6, 0]
    report = reconstruct(np.vstack([far, np.zeros((400, 3))])).report
    assert report.strays == 400
    assert report.volume == pytest.approx(4 / 3 * np.pi, rel=0.002)


def test_noise_of_five_spacings():
    mesh = reconstruct(noisy(sampled("ball", 50_000)[0], 0.08))
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(4 / 3 * np.pi, rel=0.04)


def test_size_beyond_floating_point_is_refused():
    with pytest.raises(InputError, match="size of the cloud"):
        reconstruct(1e150 * sampled("ball")[0])
