"""PCD, PTX, LAS and E57, against their libraries' writers and worked examples."""

import os
import sys

import laspy
import numpy as np
import pypcd4
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from survey_files import cartesian, write_e57_fields, write_las

from surfrbf.io import read_cloud, read_clouds
from surfrbf.io.formats.panics import PanicError, catching_panics

PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {}\nHEIGHT {}\nVIEWPOINT {} 1 0 0 0\nDATA ascii\n"
SQUARE = "0 0 {0}\n0 1 {0}\n1 0 {0}\n1 1 {0}\n"
# A quarter turn about z, then a move to (10, 20, 30).
PTX = "2\n1\n10 20 30\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 20 30 1\n1 2 3 0.5 7 8 9\n0 0 0 0.5 0 0 0\n"


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    encoding=st.sampled_from(["ascii", "binary", "binary_compressed"]),
    names=st.permutations(["x", "y", "z", "ring", "rgb"]),
    kind=st.sampled_from([np.float32, np.float64]),
)
def test_pcd_layouts(saved, encoding, names, kind):
    points = np.repeat([[1.5, -2, 3], [4, 5, 6.25]], 50, axis=0)
    columns = dict(zip("xyz", points.T.astype(kind), strict=True))
    columns |= {"ring": np.ones(100, np.uint16), "rgb": np.full(100, 0x0A141E, np.uint32)}
    values = [columns[name] for name in names]
    path = saved("a.pcd", "")
    pypcd4.PointCloud.from_points(values, names, [v.dtype.type for v in values]).save(path, pypcd4.Encoding(encoding))
    cloud = read_cloud(path)
    np.testing.assert_array_equal(cloud.points, points)
    assert (cloud.colors == [10, 20, 30]).all()


def test_pcd_padding_and_color_packed_in_a_float(saved):
    header = "FIELDS _ x y z _ rgb\nSIZE 1 4 4 4 1 4\nTYPE U F F F U F\nCOUNT 2 1 1 1 1 1\nPOINTS 1\nDATA ascii\n"
    cloud = read_cloud(saved("a.pcd", f"{header}0 0 1 2 3 0 {np.uint32(0x0A141E).view(np.float32):.10g}\n"))
    assert (cloud.points.tolist(), cloud.colors.tolist()) == ([[1, 2, 3]], [[10, 20, 30]])


@pytest.mark.parametrize(
    ("content", "viewpoint"),
    [
        (PCD.format(4, 1, "0 0 0") + SQUARE.format(2), None),
        (PCD.format(4, 1, "1 2 3") + SQUARE.format(2), [[1, 2, 3]] * 4),
        (PCD.format(2, 2, "0 0 0") + SQUARE.format(2), [[0, 0, 0]] * 4),
        (PCD.format(2, 2, "0 0 0") + SQUARE.format(6e6), None),
    ],
)
def test_pcd_viewpoint(saved, content, viewpoint):
    np.testing.assert_array_equal(read_cloud(saved("a.pcd", content)).viewpoints, viewpoint)


def test_ptx_places_each_scan(saved):
    cloud = read_cloud(saved("a.ptx", PTX + PTX.replace("10 20 30", "0 0 5")))
    np.testing.assert_array_equal(cloud.points, [[8, 21, 33], [np.nan] * 3, [-2, 1, 8], [np.nan] * 3])
    assert cloud.viewpoints[::2].tolist() == [[10, 20, 30], [0, 0, 5]]
    assert cloud.colors[0].tolist() == [7, 8, 9]


def test_ptx_with_a_transposed_transform(saved, refusal):
    assert "last column" in refusal(saved("a.ptx", PTX.replace("0 1 0 0", "0 1 0 10")))


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_las_attributes_and_classes(scan, tmp_path, suffix):
    points, normals, colors = scan
    fields = dict(zip(["red", "green", "blue"], colors.T.astype(np.uint16) * 257, strict=True))
    fields |= dict(zip(["NormalX", "NormalY", "NormalZ"], normals.T, strict=True))
    classes, withheld = np.arange(40) % 4, np.arange(40) < 8
    path = write_las(tmp_path / f"a{suffix}", points, classification=classes, withheld=withheld, **fields)
    assert len(read_cloud(path).points) == 32
    cloud, kept = read_cloud(path, classes=[2, 3]), (classes >= 2) & ~withheld
    np.testing.assert_allclose(cloud.points, points[kept], rtol=0, atol=1e-4)
    np.testing.assert_array_equal(cloud.normals, normals[kept])
    np.testing.assert_array_equal(cloud.colors, colors[kept])


def test_one_tile_with_the_class_is_enough(scan, tmp_path, refusal):
    ground = write_las(tmp_path / "ground.las", scan[0], classification=np.full(40, 2))
    water = write_las(tmp_path / "water.las", scan[0], classification=np.full(40, 9))
    cloud = read_clouds([water, ground], classes=[2])
    assert (len(cloud.points), cloud.colors) == (40, None)
    assert refusal(water, classes=[2, 6]) == "no point has class 2 or 6"


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_las_that_ends_early(scan, tmp_path, saved, refusal, suffix):
    data = write_las(tmp_path / f"a{suffix}", scan[0]).read_bytes()
    assert "truncated" in refusal(saved(f"cut{suffix}", data[:-100]))
    count_offset = 247  # In a LAS 1.4 header.
    false_count = data[:count_offset] + (10**12).to_bytes(8, "little") + data[count_offset + 8 :]
    assert "truncated" in refusal(saved(f"false{suffix}", false_count))


def write_e57(path, *poses):
    arrays = {f"cartesian{axis}": np.full(2, value) for axis, value in zip("XYZ", [1.0, 2.0, 3.0], strict=True)}
    arrays["cartesianInvalidState"] = np.array([0, 2], np.int8)
    with pytest.importorskip("pye57").E57(str(path), "w") as file:
        for rotation, translation in poses:
            file.write_scan_raw(arrays, rotation=np.array(rotation), translation=np.array(translation))
    return path


def test_e57_poses(tmp_path):
    still, quarter_turn = [1.0, 0, 0, 0], [0.5**0.5, 0, 0, 0.5**0.5]
    poses = (quarter_turn, [10.0, 20, 30]), (still, [0.0, 0, 0]), (still, [5e5, 6e6, 0])
    cloud = read_cloud(write_e57(tmp_path / "a.e57", *poses))
    np.testing.assert_allclose(cloud.points[::2], [[8, 21, 33], [1, 2, 3], [5e5 + 1, 6e6 + 2, 3]], rtol=1e-12)
    assert np.isnan(cloud.points[1::2]).all()
    np.testing.assert_array_equal(cloud.viewpoints[::2], [[10, 20, 30], [np.nan] * 3, [np.nan] * 3])


def test_e57_spherical_with_normals_and_deep_colors(tmp_path):
    fields = {"sphericalRange": [2, 3], "sphericalAzimuth": [np.pi / 2, 0], "sphericalElevation": [0, np.pi / 2]}
    fields |= {"nor:normalX": [0, 0], "nor:normalY": [-1, 0], "nor:normalZ": [0, -1]}
    fields |= {"colorRed": [65535, 0], "colorGreen": [2570, 0], "colorBlue": [0, 257]}
    cloud = read_cloud(write_e57_fields(tmp_path / "a.e57", fields))
    np.testing.assert_allclose(cloud.points, [[0, 2, 0], [0, 0, 3]], atol=1e-12)
    assert cloud.normals.tolist() == [[0, -1, 0], [0, 0, -1]]
    assert cloud.colors.tolist() == [[255, 10, 0], [0, 0, 1]]
    assert cloud.viewpoints.tolist() == [[0, 0, 0]] * 2


@pytest.mark.parametrize(
    ("values", "field_range", "limits", "expected"),
    [
        ([4095, 2048], (0, 4095), None, [255, 128]),
        ([200, 100], (0, 1023), None, [50, 25]),
        ([300, 100], (0, 65535), (100, 300), [255, 0]),
        ([200, 100], (0, 2**31 - 1), None, [200, 100]),
    ],
)
def test_e57_range_of_colors(tmp_path, values, field_range, limits, expected):
    colors = dict.fromkeys(["colorRed", "colorGreen", "colorBlue"], values)
    fields, ranges = cartesian(np.eye(2, 3)) | colors, dict.fromkeys(colors, field_range)
    assert read_cloud(write_e57_fields(tmp_path / "a.e57", fields, ranges, limits)).colors.T.tolist() == [expected] * 3


@pytest.mark.parametrize(("invalid", "expected"), [([0, 1], [[200] * 3, [128] * 3]), ([1, 1], None)])
def test_e57_invalid_colors(tmp_path, invalid, expected):
    fields = cartesian(np.eye(2, 3)) | dict.fromkeys(["colorRed", "colorGreen", "colorBlue"], (200, 0))
    path = write_e57_fields(tmp_path / "a.e57", fields | {"isColorInvalid": invalid})
    np.testing.assert_array_equal(read_cloud(path).colors, expected)


def test_e57_without_its_library(saved, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pye57", None)
    monkeypatch.delitem(sys.modules, "surfrbf.io.formats.e57", raising=False)
    assert "pip install pye57" in refusal(saved("a.e57", "ASTM-E57"))


@pytest.mark.parametrize(
    "header", ["COLUMNS x y z", "FIELDS x y z", "FIELDS x y z\nSIZE 4 4 4", "COLUMNS x y z\nTYPE F F F"]
)
@pytest.mark.parametrize("data", [b"ascii\n1 2 3.5\n", b"binary\n" + np.array([1, 2, 3.5], "<f4").tobytes()])
def test_early_pcd(saved, header, data):
    assert read_cloud(saved("a.pcd", f"{header}\nPOINTS 1\nDATA ".encode() + data)).points.tolist() == [[1, 2, 3.5]]


@pytest.mark.parametrize("text", [0x0A141E, 0xFF0A141E, float(np.uint32(0xFF0A141E).view(np.float32))])
def test_pcd_color_printed_as_a_whole_number(saved, text):
    cloud = read_cloud(saved("a.pcd", f"FIELDS x y z rgb\nPOINTS 1\nDATA ascii\n1 2 3 {text}\n"))
    assert cloud.colors.tolist() == [[10, 20, 30]]


def test_ptx_normals_turn_with_their_scan(saved):
    text = PTX.replace("7 8 9", "7 8 9 1 0 0").replace("0.5 0 0 0", "0.5 0 0 0 0 0 0")
    assert read_cloud(saved("a.ptx", text)).normals.tolist() == [[0, 1, 0], [0, 0, 0]]


def test_las_noise_only_on_request(scan, tmp_path, refusal):
    path = write_las(tmp_path / "a.las", scan[0], classification=np.repeat([2, 7, 18], [25, 10, 5]))
    assert [len(read_cloud(path, classes).points) for classes in (None, [2, 7], [18])] == [25, 35, 5]
    assert "noise" in refusal(write_las(tmp_path / "b.las", scan[0], classification=np.full(40, 7)))


def test_laz_without_chunks(scan, tmp_path, saved):
    """The first LASzip wrote one run of points, with no offset to a table of chunks before it."""
    las = laspy.create(point_format=0, file_version="1.2")
    las.xyz = scan[1]
    las.write(tmp_path / "a.laz")
    data = bytearray((tmp_path / "a.laz").read_bytes())
    record, start = data.index(b"laszip encoded") + 52, int.from_bytes(data[96:100], "little")
    data[record], data[record + 12 : record + 16] = 1, bytes(4)
    del data[start : start + 8]
    np.testing.assert_array_equal(read_cloud(saved("old.laz", bytes(data))).points, las.xyz)


def test_laz_with_impossible_chunks(scan, tmp_path, saved, refusal):
    data = write_las(tmp_path / "a.laz", scan[0]).read_bytes()
    start = int.from_bytes(data[96:100], "little")
    count, size = int.from_bytes(data[start : start + 8], "little") + 4, data.index(b"laszip encoded") + 64
    assert "more chunks" in refusal(saved("a.laz", data[:count] + b"\xf0" * 4 + data[count + 4 :]))
    assert len(read_cloud(saved("a.laz", data[:size] + b"\xf0" * 4 + data[size + 4 :])).points) == 40


def test_panic_is_an_ordinary_exception(capfd):
    class PanicException(BaseException):
        pass

    with pytest.raises(PanicError, match="no table"), catching_panics():
        os.write(2, b"thread panicked")
        raise PanicException("no table")
    os.write(2, b"later")
    assert capfd.readouterr().err == "later"
