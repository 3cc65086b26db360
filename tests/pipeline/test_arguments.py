"""What `reconstruct` accepts, and how it refuses the rest."""

import numpy as np
import pytest
from truth import assert_identical, assert_solid, sampled

from surfrbf import Cloud, InputError, OptionError, mesh_to_open3d, reconstruct

pytestmark = pytest.mark.quick

POINTS, NORMALS = sampled("ring", 2000)
RED, BLUE = np.array([[255, 0, 40], [10, 90, 255]], np.uint8)


def checkers(points):
    """Colors, and a rough distance from where they change."""
    waves = np.sin(5 * points + 0.3)
    return np.where(waves.prod(axis=1, keepdims=True) > 0, RED, BLUE), np.abs(waves).min(axis=1) / 5


@pytest.mark.parametrize("scale", [1, 1 / 255], ids=["bytes", "floats"])
def test_colors_come_back_in_place(scale):
    points = sampled("ring", 20_000)[0]
    dropped = np.vstack([np.full((5, 3), np.nan), points[:100], [[9.0, 9.0, 9.0]]])  # These shift the rows.
    points = np.vstack([dropped, points])
    mesh = reconstruct(points, colors=checkers(points)[0] * scale)
    wanted, clearance = checkers(mesh.vertices)
    np.testing.assert_allclose(mesh.colors[clearance > 0.04], wanted[clearance > 0.04], atol=8)


def test_any_array_layout():
    points = np.round(POINTS * 1e4)
    wanted = reconstruct(points, resolution="2%")
    assert wanted.colors is None
    for given in (points.tolist(), points.astype(np.int32), points.astype(">f4"), np.asfortranarray(points)):
        assert_identical(reconstruct(given, resolution="2%"), wanted)


def test_a_cloud_may_hold_any_array_layout():
    points, viewpoints = np.round(POINTS * 1e4), np.tile([0, 0, 50_000], (len(POINTS), 1))
    cloud = Cloud(points.astype(np.float32), NORMALS.tolist(), None, viewpoints, {"row": list(range(len(points)))})
    wanted = reconstruct(Cloud(points, viewpoints=viewpoints.astype(float)), NORMALS, resolution="2%")
    assert_identical(reconstruct(cloud, resolution="2%"), wanted)


def test_open3d_objects(o3d):
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(POINTS.copy()))
    cloud.normals = o3d.utility.Vector3dVector(NORMALS.copy())
    mesh = reconstruct(cloud.paint_uniform_color([1, 0, 0]), resolution=0.1)
    assert_identical(mesh, reconstruct(POINTS, NORMALS, resolution=0.1))
    converted = mesh_to_open3d(mesh)
    assert converted.is_edge_manifold(allow_boundary_edges=False) and converted.is_vertex_manifold()
    assert (np.asarray(converted.vertex_colors) == [1, 0, 0]).all()


@pytest.mark.parametrize("count", [20, 50, 200])
def test_few_points_give_a_solid(count):
    assert_solid(reconstruct(*(array[:count] for array in sampled("ball")), closed=True))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"points": POINTS[:, :2]}, r"points must have shape \(n, 3\)"),
        ({"points": [[1, 2, 3], [4, 5]]}, "rows differ in length"),
        ({"points": "scan.ply"}, "points must be numbers"),
        ({"points": POINTS[:0]}, "too few points"),
        ({"points": POINTS * np.nan}, "finite"),
        ({"points": POINTS, "normals": NORMALS[1:]}, r"normals must have shape \(2000, 3\)"),
        ({"points": POINTS, "colors": NORMALS[:, 0]}, r"colors must have shape \(2000, 3\)"),
        ({"points": Cloud(POINTS, NORMALS[1:])}, r"normals must have shape \(2000, 3\)"),
        ({"points": Cloud(POINTS, viewpoints=POINTS[0])}, r"viewpoints must have shape \(2000, 3\)"),
        ({"points": Cloud(POINTS, attributes={"time": np.arange(5)})}, "'time' must have a row for each"),
        ({"points": Cloud(POINTS, attributes={"time": [None] * 2000})}, "'time' must not hold Python objects"),
        ({"points": Cloud(POINTS, attributes={"time": [[1], [1, 2]]})}, "'time' differ in length"),
        ({"points": Cloud(POINTS, attributes={"normals": NORMALS})}, "cannot be named 'normals'"),
    ],
)
def test_bad_arrays(arguments, cause):
    with pytest.raises(InputError, match=cause):
        reconstruct(**arguments)


@pytest.mark.parametrize(
    ("name", "value"),
    [("accuracy", 0), ("resolution", "fine"), ("smoothing", -1), ("threads", 0), ("viewpoint", (0, 0))],
)
def test_bad_options(name, value):
    with pytest.raises(OptionError, match=name):
        reconstruct(POINTS, **{name: value})
