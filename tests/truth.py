"""Clouds whose surface is known, and the checks of a mesh against it."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree
from shapes import SHAPES
from topology import Topology, area_vectors, topology, volume

from surfrbf import Cloud

DISK = Topology(parts=1, euler=1)


@cache
def sampled(name, count=8000):
    """Points and normals of a named shape. They are read-only, so a stage that wrote into its input would fail."""
    arrays = SHAPES[name].sample(count)
    for array in arrays:
        array.flags.writeable = False
    return arrays


def noisy(points, deviation):
    return points + np.random.default_rng(1).normal(0, deviation, points.shape)


def hills(points):
    return 0.15 * np.sin(3 * points[:, 0]) * np.cos(2 * points[:, 1])


def terrain(count=8000, height=hills):
    """Random points over the square from -1 to 1."""
    ground = np.random.default_rng(0).uniform(-1, 1, (count, 2))
    return np.column_stack([ground, height(ground)])


def grid(*ticks):
    """Every combination of the ticks, as rows."""
    return np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).reshape(-1, len(ticks))


def circle(radius, height, spacing):
    angles = np.arange(0, 2 * np.pi, spacing / radius)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(len(angles), height)])


def middles(mesh):
    return mesh.vertices[mesh.faces].mean(axis=1)


def areas(mesh):
    return np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1)


def mean_error(mesh, distance):
    """The mean distance from the true surface, over the mesh's area."""
    return np.average(np.abs(distance(middles(mesh))), weights=areas(mesh))


def share_facing(mesh, directions):
    """The share of the area that faces the given direction, or one direction for each triangle."""
    return np.average(np.sum(area_vectors(mesh.vertices, mesh.faces) * directions, axis=1) > 0, weights=areas(mesh))


def gaps(points, others):
    """Each point's distance from the nearest of the others."""
    return KDTree(others, balanced_tree=False, compact_nodes=False).query(points)[0]


def assert_solid(mesh, parts=1, euler=2):
    assert topology(mesh.faces) == Topology(parts, euler)
    assert volume(mesh.vertices, mesh.faces) > 0


def assert_shape(mesh, name, error):
    """The mesh is a sound solid like the named shape, within a mean `error` of it, and lacks no piece of it."""
    shape = SHAPES[name]
    assert_solid(mesh, shape.parts, shape.euler)
    assert mean_error(mesh, shape.distance) < error
    points, normals = (array[:2000] for array in sampled(name))
    distances, nearest = KDTree(mesh.vertices, balanced_tree=False).query(points)
    assert distances.max() < 0.08
    assert np.mean(np.sum(mesh.normals[nearest] * normals, axis=1) > 0) > 0.99


def assert_sheet(mesh, expected=DISK):
    """The mesh has a border, no tangled edge, and the expected parts and holes."""
    found = topology(mesh.faces)
    assert found.open_edges > 0
    assert found._replace(open_edges=0) == expected


def assert_identical(mesh, other):
    np.testing.assert_array_equal(mesh.vertices, other.vertices)
    np.testing.assert_array_equal(mesh.faces, other.faces)


def labeled_cloud(count):
    """A ball with every kind of column, among 7 NaNs, 100 duplicates, a wild reading and 20 strays."""
    points, rng = sampled("ball", count)[0], np.random.default_rng(0)
    junk = np.full((7, 3), np.nan), points[:100], [[1e9, 0, 0]], rng.uniform(1.3, 2, (20, 3))
    points = rng.permutation(np.vstack([points, *junk]))
    rows, colors = np.arange(len(points)), rng.integers(0, 256, points.shape, np.uint8)
    normals = np.where(np.abs(points).max(axis=1, keepdims=True) <= 1, points, 0).astype(np.float32)
    attributes = {"row": rows, "uv": rng.random((len(rows), 2), np.float32), "even": rows % 2 == 0}
    return Cloud(points, normals, colors, 3 * points + rng.normal(0, 0.1, points.shape), attributes)


def assert_rows_of(scan, cloud):
    """Each point of the scan has all that the labeled cloud gave it."""
    rows = scan.cloud.attributes["row"]
    assert scan.cloud.columns.keys() == cloud.columns.keys()
    np.testing.assert_array_equal(scan.cloud.points, scan.tree.points)
    for name, values in scan.cloud.columns.items():
        if name in ("points", "viewpoints"):
            np.testing.assert_allclose(scan.frame.from_unit(values), cloud.columns[name][rows], atol=1e-12)
        else:
            np.testing.assert_array_equal(values, cloud.columns[name][rows], strict=True)
