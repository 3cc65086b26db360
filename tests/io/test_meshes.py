"""Meshes written for trimesh and plyfile to read, and the vertices of meshes read as clouds."""

from dataclasses import replace

import numpy as np
import plyfile
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from surfrbf.core.geometry import Mesh
from surfrbf.errors import OutputError
from surfrbf.io import MESH_SUFFIXES, precision_note, read_cloud, write_mesh

FAR = np.array([5e5, 6e6, 0])


def sphere(subdivisions=1):
    shape = trimesh.creation.icosphere(subdivisions)
    vertices = np.array(shape.vertices)
    colors = np.rint(127.5 * (vertices + 1)).astype(np.uint8)
    return Mesh(vertices, np.array(shape.faces, np.int32), vertices.astype(np.float32), colors)


def written(mesh, path):
    write_mesh(mesh, path)
    return trimesh.load_mesh(path, process=False)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, FAR), (1e-6, 0), (1e6, 0)])
@pytest.mark.parametrize("is_bare", [False, True])
def test_triangles_stay_in_place(tmp_path, suffix, scale, offset, is_bare):
    mesh = replace(sphere(), vertices=sphere().vertices * scale + offset)
    mesh = Mesh(mesh.vertices, mesh.faces) if is_bare else mesh
    found = written(mesh, tmp_path / f"a{suffix}")
    np.testing.assert_allclose(found.triangles, mesh.vertices[mesh.faces], rtol=0, atol=1e-6 * scale)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_mesh_written_in_several_pieces(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr("surfrbf.io.text_output.ROWS_PER_FORMAT", 1000)
    mesh = sphere(5)
    found = written(mesh, tmp_path / f"a{suffix}")
    np.testing.assert_allclose(found.triangles, mesh.vertices[mesh.faces], atol=1e-6)


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".glb"])
def test_normals_and_colors(tmp_path, suffix):
    mesh = replace(sphere(), normals=np.roll(sphere().normals, 1, axis=0))  # Not what a reader would work out itself.
    write_mesh(mesh, tmp_path / f"a{suffix}")
    (found,) = trimesh.load_scene(tmp_path / f"a{suffix}", process=False).geometry.values()
    np.testing.assert_allclose(found.vertex_normals, mesh.normals, atol=1e-6)
    colors = trimesh.visual.color.srgb_to_linear(mesh.colors / 255) * 255 if suffix == ".glb" else mesh.colors
    stored = found.visual.vertex_attributes["color"] * 255 if suffix == ".glb" else found.visual.vertex_colors
    np.testing.assert_allclose(stored[:, :3], colors, atol=0.51)


def test_stl_normals_point_outward(tmp_path):
    found = written(sphere(), tmp_path / "a.stl")
    stored = np.fromfile(tmp_path / "a.stl", [("normal", "<f4", 3), ("rest", "V38")], offset=84)["normal"]
    np.testing.assert_allclose(stored, trimesh.triangles.normals(found.triangles)[0], atol=1e-6)


def test_ply_is_double_only_where_needed(tmp_path):
    mesh = sphere()
    with_speck = Mesh(np.vstack([mesh.vertices, mesh.vertices * 1e-6 + 1]), np.vstack([mesh.faces, mesh.faces + 42]))
    for case, dtype in ((mesh, "f4"), (replace(mesh, vertices=mesh.vertices + 1000), "f8"), (with_speck, "f8")):
        write_mesh(case, tmp_path / "a.ply")
        assert plyfile.PlyData.read(tmp_path / "a.ply", mmap=False)["vertex"]["x"].dtype == dtype


def test_far_off_stl_is_announced(tmp_path, caplog):
    mesh = replace(sphere(), vertices=sphere().vertices + FAR)
    assert precision_note("a.stl", sphere().vertices) is None
    assert precision_note("a.glb", mesh.vertices) is None
    write_mesh(mesh, tmp_path / "a.stl")
    assert caplog.messages == [precision_note("a.stl", np.vstack([mesh.vertices, [np.nan] * 3]))]


def test_mesh_without_triangles(tmp_path):
    with pytest.raises(OutputError, match="no triangles"):
        write_mesh(Mesh(np.empty((0, 3)), np.empty((0, 3), np.int32)), tmp_path / "a.ply")


@pytest.mark.parametrize("kind", ["obj", "off", "stl", "stl_ascii"])
def test_vertices_of_a_mesh(saved, kind):
    box = trimesh.creation.box([2, 4, 6])
    points = read_cloud(saved(f"a.{kind[:3]}", box.export(file_type=kind))).points
    assert sorted(points.tolist()) == sorted(box.vertices.tolist())


@pytest.mark.parametrize("suffix", [".obj", ".off"])
def test_own_colors_come_back(tmp_path, suffix):
    write_mesh(sphere(), tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(read_cloud(tmp_path / f"a{suffix}").colors, sphere().colors)


def test_obj_normals_only_if_paired(saved):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nvn 0 1 0\nvn 1 0 0\n"
    assert read_cloud(saved("a.obj", text + "f 1//1 2/1/2 3//3")).normals.tolist() == np.eye(3)[::-1].tolist()
    assert read_cloud(saved("a.obj", text + "f 1//1 2//1 3//3")).normals is None


def test_off_with_normals_and_counts_on_its_first_line(saved):
    cloud = read_cloud(saved("a.off", "# A comment\nCNOFF1 0 0\n1 2 3 0 0 1 1.0 0.2 0.0 1.0\n"))
    assert (cloud.normals.tolist(), cloud.colors.tolist()) == ([[0, 0, 1]], [[255, 51, 0]])


def test_stl_cut_or_titled_solid(saved, refusal):
    box = trimesh.creation.box()
    binary = b"solid" + box.export(file_type="stl")[5:]
    assert len(read_cloud(saved("a.stl", binary)).points) == 8
    assert "promises 12 triangles, but the file ends after 11" in refusal(saved("a.stl", binary[:-1]))
    assert "truncated" in refusal(saved("a.stl", box.export(file_type="stl_ascii")[:500]))


@pytest.mark.parametrize("missing", [0, 1, 40])
def test_glb_is_matte_and_two_sided_if_open(tmp_path, missing):
    mesh = sphere(5)
    write_mesh(replace(mesh, faces=mesh.faces[missing:]), tmp_path / "a.glb")
    (found,) = trimesh.load_scene(tmp_path / "a.glb", process=False).geometry.values()
    material = found.visual.material
    assert (material.metallicFactor, material.roughnessFactor, material.doubleSided) == (0, 1, missing > 0)


def test_stl_triangle_without_area_has_a_normal(tmp_path):
    write_mesh(Mesh(np.eye(3), np.array([[0, 1, 2], [1, 1, 2]]), np.eye(3, dtype=np.float32)), tmp_path / "a.stl")
    stored = np.fromfile(tmp_path / "a.stl", [("normal", "<f4", 3), ("rest", "V38")], offset=84)["normal"]
    np.testing.assert_allclose(stored, [[3**-0.5] * 3, [0, 1, 0]], atol=1e-6)


def test_off_without_its_keyword(saved):
    assert read_cloud(saved("a.off", "2 0 0\n1 2 3\n4 5 6\n")).points.tolist() == [[1, 2, 3], [4, 5, 6]]


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(endings=st.lists(st.sampled_from(["", " 1.0", " # note", " 1 0.2 0", " 1 0.2 0 1"]), min_size=1, max_size=5))
def test_obj_with_colors_on_some_vertices(saved, endings):
    cloud = read_cloud(saved("a.obj", "".join(f"v 1 2 3{ending}\n" for ending in endings)))
    colors = [[255, 51, 0] if "0.2" in ending else [128] * 3 for ending in endings]
    assert cloud.points.tolist() == [[1, 2, 3]] * len(endings)
    np.testing.assert_array_equal(cloud.colors, colors if "0.2" in "".join(endings) else None)


def test_obj_vertex_without_z(saved, refusal):
    assert refusal(saved("a.obj", "v 1 2 3\nv 4 5\n")).startswith("vertex 2: expected 3 values, found 2")
