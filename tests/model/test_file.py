"""A model file gives back the surface that was saved, and files of every version keep their meaning."""

import numpy as np
import pytest
from shapes import SHAPES
from truth import assert_identical, assert_sheet, assert_solid, hills, mean_error, noisy, sampled, terrain

import surfrbf
from surfrbf.rbf.field import evaluate

pytestmark = pytest.mark.quick

PROBES = np.array([[0.2, 0.3, 0.5], [0.5, 0.5, 0.55], [0.9, 0.6, 0.4]])


def documented_function(model, spots):
    """The function at positions in the unit cube, by the formulas of docs/models.md."""
    halves = [model["root"][3]]
    for node, split in enumerate(model["splits"]):
        halves += [halves[node] / 2] * 8 * int(split)
    halves = np.array(halves)[model["splits"] == 0]
    groups = np.split(model["centers"], np.cumsum(model["block_counts"])[:-1])
    sums, weights, support = 0, 0, model["support"]
    for middle, half, linear, centers in zip(
        model["block_middles"], halves, model["block_linear"], groups, strict=True
    ):
        u = (spots - middle) / half
        t = np.clip((support - np.abs(u)) / (2 * support - 2), 0, 1)
        weight = np.prod(t * t * (3 - 2 * t), axis=1)
        cubes = np.linalg.norm(u[:, None] - centers[:, :3], axis=2) ** 3
        sums, weights = sums + weight * half * (linear[0] + u @ linear[1:] + cubes @ centers[:, 3]), weights + weight
    return sums / weights


@pytest.mark.parametrize("name", ["ring-v1.npz", "hills-v1.npz"])
def test_a_file_means_what_the_manual_says(files, name):
    spots = np.random.default_rng(0).uniform(0, 1, (300, 3))
    with np.load(files / name, allow_pickle=False) as model:
        expected = documented_function(model, spots)
    np.testing.assert_allclose(evaluate(surfrbf.load_surface(files / name).field, spots)[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "values"),
    [("ring-v1.npz", [-0.073022, 0.166648, -0.023781]), ("hills-v1.npz", [0.049567, 0.045844, -0.124979])],
)
def test_version_1_keeps_its_values(files, name, values):
    np.testing.assert_allclose(evaluate(surfrbf.load_surface(files / name).field, PROBES)[:, 0], values, atol=1e-5)


def test_version_1_of_an_object(files):
    surface, middle = surfrbf.load_surface(files / "ring-v1.npz"), np.array([100, 200, 300])
    mesh = surface.mesh()
    assert_solid(mesh, euler=0)
    assert mesh.colors is None
    assert mean_error(mesh, lambda points: 10 * SHAPES["ring"].distance((points - middle) / 10)) < 0.03
    np.testing.assert_allclose(surface.evaluate(middle + np.outer([0, 8, 20], [1, 0, 0]))[0], [5, -3, 9], atol=0.05)


def test_version_1_of_a_scene(files):
    mesh = surfrbf.load_surface(files / "hills-v1.npz").mesh()
    assert_sheet(mesh)
    assert 900 < len(mesh.faces) <= 1000
    assert mean_error(mesh, lambda points: points[:, 2] - hills(points)) < 0.003
    assert np.abs(mesh.vertices).max() < 1.3
    assert (mesh.colors[mesh.vertices[:, 0] < -0.3] == (255, 0, 0)).all()
    assert (mesh.colors[mesh.vertices[:, 0] > 0.3] == (0, 0, 255)).all()


CASES = {
    "object": lambda: surfrbf.reconstruct(sampled("ring", 2000)[0]),
    "split blocks": lambda: surfrbf.reconstruct(noisy(sampled("cube", 4000)[0], 0.002), accuracy=0.002, smoothing=0),
    "far scene": lambda: surfrbf.reconstruct(
        terrain(3000) + np.array([7e5, 6e6, 0]), colors=np.abs(terrain(3000)), resolution="1%", max_faces=2000
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_saved_surface_gives_the_same_mesh_and_file(case, tmp_path):
    made = CASES[case]()
    made.surface.save(tmp_path / "first")
    surface = surfrbf.load_surface(tmp_path / "first")
    again = surface.mesh()
    assert_identical(again, made)
    np.testing.assert_array_equal(again.normals, made.normals)
    np.testing.assert_array_equal(again.colors, made.colors)
    surface.save(tmp_path / "second")
    with np.load(tmp_path / "first") as first, np.load(tmp_path / "second") as second:
        assert list(first) == list(second)
        for name in first:  # Loading sorts a membrane's samples in among the scan's.
            a, b = (
                np.sort(np.atleast_1d(one[name]), axis=0) if name.startswith("outline") else one[name]
                for one in (first, second)
            )
            np.testing.assert_array_equal(a, b)


def test_a_new_resolution_lifts_the_saved_limit_on_faces(files):
    surface = surfrbf.load_surface(files / "hills-v1.npz")
    coarse, fine = (len(surface.mesh(resolution).faces) for resolution in (0.04, 0.02))
    assert coarse > 1000
    assert fine / coarse == pytest.approx(4, rel=0.15)
