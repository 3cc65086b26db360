"""Conversions from and to Open3D."""

import sys

import numpy as np
import pytest

from surfrbf.core.geometry import Mesh
from surfrbf.errors import InputError, SurfrbfError
from surfrbf.io.open3d import cloud_from_open3d, import_open3d, is_open3d, mesh_to_open3d


@pytest.fixture
def o3d():
    try:
        return import_open3d()
    except SurfrbfError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("is_tensor", [False, True])
@pytest.mark.parametrize("is_bare", [False, True])
def test_cloud(o3d, scan, is_tensor, is_bare):
    points, normals, colors = scan
    source = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    if not is_bare:
        source.normals = o3d.utility.Vector3dVector(normals)
        source.colors = o3d.utility.Vector3dVector(colors / 255)
    if is_tensor:
        source = o3d.t.geometry.PointCloud.from_legacy(source, o3d.core.float64)
    cloud = cloud_from_open3d(source)
    assert is_open3d(source) and not is_open3d(points)
    np.testing.assert_array_equal(cloud.points, points)
    np.testing.assert_array_equal(cloud.normals, None if is_bare else normals)
    np.testing.assert_array_equal(cloud.colors, None if is_bare else colors)


def test_other_geometry_is_refused(o3d):
    for other in (o3d.geometry.TriangleMesh(), o3d.t.geometry.TriangleMesh(), o3d.geometry.LineSet()):
        with pytest.raises(InputError, match="expected an Open3D PointCloud"):
            cloud_from_open3d(other)


def test_mesh(o3d, scan):
    points, normals, colors = scan
    mesh = mesh_to_open3d(Mesh(points, np.array([[0, 1, 2]], np.int32), normals, colors))
    assert np.asarray(mesh.triangles).tolist() == [[0, 1, 2]]
    np.testing.assert_array_equal(mesh.vertices, points)
    np.testing.assert_array_equal(mesh.vertex_normals, normals)
    np.testing.assert_array_equal(mesh.vertex_colors, colors / 255)


@pytest.mark.parametrize(
    ("failure", "advice"),
    [("ModuleNotFoundError('open3d')", "pip install"), ("OSError('libGL.so.1: cannot open')", "apt-get install")],
)
def test_missing_parts_are_named(tmp_path, monkeypatch, failure, advice):
    (tmp_path / "open3d.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "open3d", raising=False)
    with pytest.raises(SurfrbfError, match=advice):
        import_open3d()
