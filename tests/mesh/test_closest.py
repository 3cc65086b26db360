"""The closest point of a mesh, against trimesh's on every triangle."""

import numpy as np
import pytest
import trimesh
from shapes import unit

from surfrbf.mesh.query.closest import closest_points, distances_to_mesh, grouped_faces, index_faces

pytestmark = pytest.mark.quick

SINGLE = 5e-7  # Faces are compared in single precision, so one that is farther by this share of the scene may win.


def soup(rng, count, size):
    return rng.random((count, 1, 3)) + size * rng.uniform(-1, 1, (count, 3, 3))


def torus(rng):
    return np.array(trimesh.creation.torus(0.3, 0.1, 24, 12).triangles) + 0.5


def large_among_small(rng):
    return rng.permutation(np.vstack([soup(rng, 400, 0.005), soup(rng, 5, 1.0)]))


def needles(rng, width=1e-9):
    triangles = soup(rng, 150, 0.2)
    shares = rng.choice([0.5, 1.0], (150, 1))  # Caps, whose tip is over the long side's middle, and true needles.
    triangles[:, 2] = (1 - shares) * triangles[:, 0] + shares * triangles[:, 1] + width * rng.normal(size=(150, 3))
    return triangles


def empty(rng):
    """Segments, with a corner twice or three in line, and points."""
    return np.vstack([needles(rng, 0.0), soup(rng, 30, 0.0)])


MESHES = {
    "torus": torus,
    "large among small": large_among_small,
    "thin": lambda rng: needles(rng, 1e-4),
    "needles": needles,
    "empty": empty,
    "one": lambda rng: soup(rng, 1, 0.3),
}


def indexed(triangles):
    return triangles.reshape(-1, 3).copy(), np.arange(3 * len(triangles), dtype=np.int32).reshape(-1, 3)


def to_each_face(triangles, points):
    """(n, f). Trimesh's tolerances are absolute, so it gets a larger copy, and its sides are measured here too."""
    pairs, spots = np.tile(triangles, (len(points), 1, 1)), np.repeat(points, len(triangles), axis=0)
    with np.errstate(all="ignore"):
        least = np.linalg.norm(trimesh.triangles.closest_point(1e4 * pairs, 1e4 * spots) / 1e4 - spots, axis=1)
    least[trimesh.triangles.area(pairs) < 1e-8] = np.inf
    for tails, heads in zip(pairs.swapaxes(0, 1), np.roll(pairs, 1, axis=1).swapaxes(0, 1), strict=True):
        sides, gaps = heads - tails, spots - tails
        shares = np.clip(np.sum(gaps * sides, axis=1) / (np.sum(sides**2, axis=1) + 1e-300), 0, 1)
        least = np.fmin(least, np.linalg.norm(gaps - shares[:, None] * sides, axis=1))
    return least.reshape(len(points), -1)


def queries(rng, triangles, place, count=203):
    some = triangles[rng.integers(0, len(triangles), count)]
    on = np.einsum("nk,nkc->nc", rng.dirichlet(np.ones(3), count), some)
    return {
        "on": on,
        "corners": some[:, 0].copy(),
        "near": on + rng.normal(0, 1e-3, on.shape),
        "around": rng.uniform(-0.5, 1.5, on.shape),
        "in line": some[:, 0] + rng.uniform(-2, 3, (count, 1)) * (some[:, 1] - some[:, 0]),
        "far": 0.5 + 100 * unit(rng.normal(size=on.shape)),
    }[place]


@pytest.mark.parametrize("place", ["on", "corners", "near", "around", "in line", "far"])
@pytest.mark.parametrize("name", MESHES)
def test_the_face_and_the_way_from_it(name, place):
    rng = np.random.default_rng(0)
    triangles = MESHES[name](rng)
    points = queries(rng, triangles, place)
    (faces, ways), each = closest_points(index_faces(*indexed(triangles)), points), to_each_face(triangles, points)
    distances = np.linalg.norm(ways, axis=1)
    np.testing.assert_allclose(distances, each.min(axis=1), atol=SINGLE * max(np.ptp(points), 1), rtol=0)
    np.testing.assert_allclose(distances, each[np.arange(len(points)), faces], atol=1e-8, rtol=0)
    assert to_each_face(triangles, points - ways)[np.arange(len(points)), faces].max() < 1e-8


def test_many_points_in_any_order():
    box, points = trimesh.creation.box().subdivide().subdivide(), np.random.default_rng(0).uniform(-1, 1, (20_000, 3))
    beyond = np.abs(points) - 0.5
    wanted = np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(axis=1), 0)
    found = distances_to_mesh(np.array(box.vertices) + 0.5, np.array(box.faces, np.int32), points + 0.5)
    np.testing.assert_allclose(found, wanted, atol=2 * SINGLE)


def test_no_points():
    assert distances_to_mesh(*indexed(torus(None)), np.empty((0, 3))).shape == (0,)


@pytest.mark.parametrize("is_grouped", [False, True])
def test_a_mesh_of_several_levels_with_more_runs_than_the_cache_holds(is_grouped):
    rng, box = np.random.default_rng(0), trimesh.creation.box().subdivide_to_size(0.03)
    turn, points = trimesh.transformations.random_rotation_matrix(rng.random(3))[:3, :3], rng.uniform(-1, 1, (3000, 3))
    vertices, faces = np.array(box.vertices) @ turn + 0.5, np.array(box.faces, np.int32)
    beyond = np.abs(points) - 0.5
    wanted = np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(axis=1), 0)
    found = distances_to_mesh(vertices, grouped_faces(vertices, faces) if is_grouped else faces, points @ turn + 0.5)
    np.testing.assert_allclose(found, wanted, atol=2 * SINGLE)
