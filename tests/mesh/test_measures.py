"""A mesh's measures against trimesh's."""

import numpy as np
import pytest
import trimesh

from surfrbf.mesh.query.measures import measure

pytestmark = pytest.mark.quick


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
