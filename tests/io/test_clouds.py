"""What holds for every format: refusals, merging and lazy imports."""

import subprocess
import sys

import numpy as np
import pytest

from surfrbf.io import CLOUD_SUFFIXES, read_cloud, read_clouds

HUGE = 10**12
PLY = "ply\nformat {} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n"
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {1}\nDATA {0}\n1 2 3.000\n"
PTX_HEADER = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"


@pytest.mark.parametrize("suffix", CLOUD_SUFFIXES)
def test_empty_and_foreign_files(suffix, saved, refusal):
    assert refusal(saved(f"a{suffix}", "")) == "the file is empty"
    for content in ("<html>\n<body>Not found</body>\n</html>\n", "\n \n", np.random.default_rng(0).bytes(5000)):
        assert refusal(saved(f"a{suffix}", content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.ply", PLY.format(encoding, HUGE)) for encoding in ("ascii", "binary_little_endian")),
        *(("a.pcd", PCD.format(encoding, HUGE)) for encoding in ("ascii", "binary", "binary_compressed")),
        ("a.pts", f"{HUGE}\n1 2 3\n"),
        ("a.ptx", f"1000000\n1000000\n{PTX_HEADER}1 2 3 0.5\n"),
        ("a.off", f"OFF\n{HUGE} 0 0\n1 2 3\n"),
    ],
)
def test_false_count(name, content, saved, refusal):
    assert "promises 1,000,000,000,000 points" in refusal(saved(name, content))


def test_paths_that_are_no_cloud(tmp_path, saved, refusal):
    assert refusal(tmp_path / "missing.ply") == "no such file or directory"
    assert "folder" in refusal(tmp_path)
    assert ".laz" in refusal(saved("photo.jpg", "1 2 3"))
    assert "finite" in refusal(saved("a.xyz", "nan nan nan\n1 inf 2\n"))
    assert "only LAS" in refusal(saved("a.xyz", "1 2 3"), classes=[2])


def test_suffix_in_capitals(saved):
    assert read_cloud(str(saved("A.XYZ", "1 2 3"))).points.tolist() == [[1, 2, 3]]


def test_merging_marks_what_a_file_lacks(saved):
    cloud = read_clouds(
        [
            saved("a.csv", "x,y,z,nx,ny,nz\n1,2,3,0,0,1\n"),
            saved("b.csv", "x,y,z,r,g,b\n4,5,6,10,20,30\n"),
            saved("c.pcd", "VIEWPOINT 7 8 9 1 0 0 0\n" + PCD.format("ascii", 1)),
        ]
    )
    assert cloud.points.tolist() == [[1, 2, 3], [4, 5, 6], [1, 2, 3]]
    assert cloud.normals.tolist() == [[0, 0, 1], [0, 0, 0], [0, 0, 0]]
    assert cloud.colors.tolist() == [[128] * 3, [10, 20, 30], [128] * 3]
    np.testing.assert_array_equal(cloud.viewpoints, [[np.nan] * 3, [np.nan] * 3, [7, 8, 9]])


def test_ply_imports_no_other_library(saved, tmp_path):
    script = """
import sys, numpy, surfrbf.io, surfrbf.io.open3d, surfrbf.core.geometry
surfrbf.io.read_cloud(sys.argv[1])
surfrbf.io.write_mesh(surfrbf.core.geometry.Mesh(numpy.eye(3), numpy.array([[0, 1, 2]])), sys.argv[2])
print(sorted({"laspy", "lzf", "numba", "open3d", "polars", "pye57", "pyproj", "scipy"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, saved("a.ply", PLY.format("ascii", 1)), tmp_path / "mesh.ply"]
    assert subprocess.check_output(command, text=True).strip() == "[]"
