"""A simplified mesh keeps its topology, its place and its colors, and is measured as it is."""

import numpy as np
import pytest
import trimesh
from shapes import SHAPES
from truth import assert_identical, assert_sheet, assert_solid, hills, mean_error, sampled, share_facing, terrain

import surfrbf
from surfrbf.mesh.query.closest import distances_to_mesh


def slow_distances(vertices, faces, points):
    pairs = np.repeat(points, len(faces), axis=0)
    closest = trimesh.triangles.closest_point(np.tile(vertices[faces], (len(points), 1, 1)), pairs)
    return np.linalg.norm(closest - pairs, axis=1).reshape(len(points), -1).min(axis=1)


@pytest.mark.parametrize(
    ("name", "faces", "error"),
    [("ring", 2001, 0.002), ("cube", 100, 0.004), ("lattice", 700, 0.04), ("bodies", 60, 0.1), ("arms", 40, 0.1)],
)
def test_a_solid_stays_a_solid(name, faces, error):
    mesh, shape = surfrbf.reconstruct(*sampled(name), resolution=0.02, max_faces=faces), SHAPES[name]
    assert 0.9 * faces <= len(mesh.faces) == mesh.report.triangles <= faces
    assert_solid(mesh, shape.parts, shape.euler)
    assert mean_error(mesh, shape.distance) < error
    np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-5)


def test_a_far_scene_keeps_its_border_normals_and_colors():
    points, shift = terrain(), np.array([7e5, 6e6, 0])
    mesh = surfrbf.reconstruct(points + shift, colors=(points + 1) / 2, resolution=0.02, max_faces=1500)
    assert_sheet(mesh)
    assert mean_error(mesh, lambda spots: spots[:, 2] - hills(spots - shift)) < 0.001
    assert share_facing(mesh, [0, 0, 1]) > 0.9995  # Simplifying may fold a sliver over, as the manual says.
    assert 4 < mesh.report.area < 4.8
    assert mesh.normals[:, 2].min() > 0.8
    np.testing.assert_allclose(mesh.colors / 255, (mesh.vertices - shift + 1) / 2, atol=0.06)


def test_the_report_measures_the_simplified_mesh():
    points, normals = sampled("ring", 2000)
    mesh = surfrbf.reconstruct(points, normals, resolution=0.05, max_faces=80, accuracy=0.001)
    assert mesh.report.mean_error == pytest.approx(slow_distances(mesh.vertices, mesh.faces, points).mean())
    assert mesh.report.accuracy_met is False


def test_distances_to_mesh_from_triangles_of_any_size():
    rng = np.random.default_rng(0)
    vertices, points = rng.uniform(0, 1, (60, 3)), rng.uniform(-0.5, 1.5, (300, 3))
    faces = np.array([rng.choice(60, 3, replace=False) for _ in range(100)], np.int32)
    np.testing.assert_allclose(distances_to_mesh(vertices, faces, points), slow_distances(vertices, faces, points))


def test_a_generous_limit_changes_nothing():
    made = surfrbf.reconstruct(*sampled("ring", 2000), resolution=0.1)
    assert_identical(made.surface.mesh(max_faces=len(made.faces)), made)


@pytest.mark.parametrize(("faces", "cause"), [(8, "too few .* it takes"), (3, "whole number"), (100.5, "whole number")])
def test_an_impossible_limit_is_refused(faces, cause):
    with pytest.raises(surfrbf.OptionError, match=cause):
        surfrbf.reconstruct(*sampled("ring", 2000), resolution=0.1, max_faces=faces)
