"""PLY reading, against files that plyfile writes."""

import io
import struct

import numpy as np
import plyfile
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surfrbf.io import read_cloud

pytestmark = pytest.mark.quick

HEADER = "ply\nformat {} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n{}end_header\n"


def ply_bytes(elements, encoding="<"):
    stream = io.BytesIO()
    described = [plyfile.PlyElement.describe(records, name) for name, records in elements]
    plyfile.PlyData(described, text=encoding == "text", byte_order="<" if encoding == "text" else encoding).write(
        stream
    )
    return stream.getvalue()


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(
    encoding=st.sampled_from(["text", "<", ">"]),
    kind=st.sampled_from(["f4", "f8", "i2", "i4"]),
    names=st.permutations(["x", "y", "z", "quality", "views"]),
    face_sizes=st.lists(st.integers(3, 4), max_size=4),
    view_counts=st.lists(st.integers(1, 2), min_size=1, max_size=5),
    has_views=st.booleans(),
    faces_first=st.booleans(),
)
def test_any_layout(saved, encoding, kind, names, face_sizes, view_counts, has_views, faces_first):
    has_views &= encoding != ">"  # Beside a list, plyfile writes scalars in the machine's byte order.
    points = np.random.default_rng(0).integers(-999, 999, (len(view_counts), 3))
    if encoding == "text" or not has_views:
        names = [name for name in names if name != "views"] + ["views"] * has_views
    vertices = np.zeros(len(points), [(name, {"views": "O", "quality": "u1"}.get(name, kind)) for name in names])
    vertices["x"], vertices["y"], vertices["z"] = points.T
    for index, count in enumerate(view_counts if has_views else []):
        vertices["views"][index] = np.arange(count)
    faces = np.zeros(len(face_sizes), [("vertex_indices", "O")])
    for index, size in enumerate(face_sizes):
        faces["vertex_indices"][index] = np.arange(size)
    elements = [("vertex", vertices), ("face", faces)][:: -1 if faces_first else 1]
    np.testing.assert_array_equal(read_cloud(saved("a.ply", ply_bytes(elements, encoding))).points, points)


@pytest.mark.parametrize("encoding", ["text", "<", ">"])
@pytest.mark.parametrize(
    ("names", "color_type", "scale"),
    [
        ("x,y,z,nx,ny,nz,red,green,blue", "u1", 1),
        ("X,Y,Z,normal_x,normal_y,normal_z,diffuse_red,diffuse_green,diffuse_blue", "u2", 257),
        ("x,y,z,normalx,normaly,normalz,r,g,b", "f4", 1 / 255),
    ],
)
def test_normals_and_colors(scan, saved, encoding, names, color_type, scale):
    points, normals, colors = scan
    records = np.rec.fromarrays([*points.T, *normals.T, *(colors.T * float(scale)).astype(color_type)], names=names)
    cloud = read_cloud(saved("a.ply", ply_bytes([("vertex", np.asarray(records))], encoding)))
    np.testing.assert_array_equal(cloud.points, points)
    np.testing.assert_array_equal(cloud.normals, normals)
    np.testing.assert_array_equal(cloud.colors, colors)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_data_may_start_with_a_line_feed(saved, newline):
    data = b"\n\r\x80\x3f" * 3
    header = HEADER.format("binary_little_endian", 1, "comment Größe\n").replace("\n", newline)
    np.testing.assert_array_equal(
        read_cloud(saved("a.ply", header.encode() + data)).points[0], np.frombuffer(data, "<f4")
    )


def test_big_endian_lists(saved):
    header = HEADER.format("binary_big_endian", 2, "property list ushort uchar views\n").encode()
    data = struct.pack(">3fHB3fHBB", 1, 2, 3, 1, 9, 4, 5, 6, 2, 9, 9)
    assert read_cloud(saved("a.ply", header + data)).points.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_nan_points_stay_and_nan_normals_are_unknown(saved):
    header = HEADER.format("ascii", 2, "property float nx\nproperty float ny\nproperty float nz\n")
    cloud = read_cloud(saved("a.ply", header + "nan 0 0 0 0 1\n1 2 3 nan 1 0\n"))
    np.testing.assert_array_equal(cloud.points, [[np.nan, 0, 0], [1, 2, 3]])
    assert cloud.normals.tolist() == [[0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER.format("ascii", 0, ""), "no points"),
        (HEADER.format("ascii", -1, ""), "'-1' is not a valid number"),
        (HEADER.format("ascii", 2, "") + "1 2 3\n4 5\n", "line 9: expected 3 values, found 2"),
        (HEADER.format("ascii", 1, "") + "1 2 3\n4 5 6\n", "line 9: the file goes on"),
        (HEADER.format("binary_big_endian", 1, "") + "\0" * 24, "the file goes on"),
        (HEADER.format("binary", 1, ""), "no known format"),
        (HEADER.format("ascii", 1, "property text label\n"), "no known type"),
        (HEADER.format("ascii", 1, "")[:-12], "no end_header"),
        (HEADER.format("ascii", 1, "").replace("vertex", "camera"), "no vertex element"),
        (HEADER.format("ascii", 1, "").replace(" z", " w"), "no columns x, y and z, only: x, y, w"),
        (HEADER.format("binary_big_endian", 10**12, "property list uchar int views\n") + "\0" * 26, "ends after 2"),
    ],
)
def test_faults(saved, refusal, content, cause):
    assert cause in refusal(saved("a.ply", content))
