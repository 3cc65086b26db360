"""The result depends on the shape, and not on threads, position, units or rotation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from shapes import SHAPES
from truth import assert_identical, assert_shape, gaps, mean_error, noisy, sampled, terrain

from surfrbf import reconstruct

MUG = SHAPES["mug"].distance


@pytest.fixture(scope="module")
def points():
    return noisy(sampled("mug", 20_000)[0], 0.001)


@pytest.fixture(scope="module")
def reference(points):
    return reconstruct(points)


@pytest.mark.parametrize("is_open", [False, True], ids=["object", "scene"])
def test_threads_change_nothing(is_open):
    cloud = noisy(terrain(70_000) if is_open else sampled("ring", 70_000)[0], 0.001)
    one, several = (reconstruct(cloud, threads=threads) for threads in (1, 5))
    assert_identical(one, several)
    assert one.report == several.report


@pytest.mark.parametrize(("scale", "shift"), [(1, (5e5, 6e6, 0)), (1e-6, 0), (1e6, 0)], ids=["far", "tiny", "huge"])
def test_position_and_units(points, reference, scale, shift):
    mesh = reconstruct(points * scale + shift)
    back = replace(mesh, vertices=(mesh.vertices - shift) / scale)
    assert_shape(back, "mug", 1.01 * mean_error(reference, MUG))
    assert len(back.faces) == pytest.approx(len(reference.faces), rel=0.01)
    assert np.median(gaps(back.vertices[::10], reference.vertices)) < 1e-4
    assert mesh.report.volume / scale**3 == pytest.approx(reference.report.volume, rel=1e-4)


@pytest.mark.parametrize("turn", [(0.3, 0.5, 0.7), (-2.0, 0.4, 1.1)], ids=str)
def test_rotation(points, reference, turn):
    matrix = Rotation.from_rotvec(turn).as_matrix()
    mesh = reconstruct(points @ matrix)
    back = replace(mesh, vertices=mesh.vertices @ matrix.T, normals=mesh.normals @ matrix.T)
    assert_shape(back, "mug", 1.15 * mean_error(reference, MUG))
    assert mean_error(back, MUG) > 0.9 * mean_error(reference, MUG)
