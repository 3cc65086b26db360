"""A mesh's measures against trimesh's."""

import numpy as np
import pytest
import trimesh

from surfrbf.mesh.query.measures import distances_to_mesh, measure


@pytest.fixture(scope="module")
def torus():
    return trimesh.creation.torus(0.3, 0.1, 32, 12).apply_translation([0.5, 0.5, 0.5])


def arrays(mesh):
    return np.array(mesh.vertices), np.array(mesh.faces, np.int32)


def test_area_and_volume(torus):
    found = measure(*arrays(torus))
    assert (found.area, found.volume) == pytest.approx((torus.area, torus.volume), rel=1e-12)
    assert found.watertight


@pytest.mark.parametrize(
    "damage",
    [lambda f: f[1:], lambda f: np.vstack([f[:1, ::-1], f[1:]]), lambda f: np.vstack([f, f[:1]])],
    ids=["missing", "flipped", "doubled"],
)
def test_one_bad_triangle_is_not_watertight(torus, damage):
    vertices, faces = arrays(torus)
    assert not measure(vertices, damage(faces)).watertight


def test_distances(torus):
    rng = np.random.default_rng(0)
    points = trimesh.sample.sample_surface(torus, 200, seed=0)[0] + rng.normal(0, 0.005, (200, 3))
    wanted = trimesh.proximity.closest_point_naive(torus, points)[1]
    found = distances_to_mesh(*arrays(torus), np.array(points))
    assert (found > wanted - 1e-12).all()
    assert np.mean(found < wanted + 1e-12) >= 0.99
