"""Files as real tools write them, against the answers of other readers."""

import json
from pathlib import Path

import numpy as np
import pytest

from surfrbf.errors import InputError
from surfrbf.io import read_cloud

SHARED = Path(__file__).resolve().parents[4] / "shared"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")
EXPECTED = json.loads((SHARED / "formats/expected.json").read_text()) if SHARED.is_dir() else {}
READABLE = [name for name, expected in EXPECTED.items() if not expected.get("must_refuse")]
SCANS = {
    "aerial_lambert93.laz": 697_721,
    "bunny_raw10.ply": 362_272,
    "bunny_zipper.ply": 35_947,
    "lone_star.laz": 518_862,
    "lord_quas.xyz": 57_264,
    "open3d_fragment.pcd": 113_662,
    "outcrop.laz": 268_035,
    "pump.e57": 155_201,
    "room_scan1.pcd": 112_586,
    "table_mug_stereo.pcd": 209_280,
}


@pytest.fixture(autouse=True)
def with_its_library(request):
    if ".e57" in request.node.name:
        pytest.importorskip("pye57")


def finite(cloud):
    return cloud.points[np.isfinite(cloud.points).all(axis=1)]


@pytest.mark.parametrize("name", READABLE)
def test_sample_agrees(name):
    cloud, expected = read_cloud(SHARED / "formats" / name), EXPECTED[name]
    points = finite(cloud)
    assert len(points) == expected["points"]
    np.testing.assert_allclose(points.min(axis=0), expected["bbox_min"], rtol=1e-12, atol=1e-7)
    np.testing.assert_allclose(points.max(axis=0), expected["bbox_max"], rtol=1e-12, atol=1e-7)
    assert (cloud.normals is not None) == expected.get("normals", False)
    assert (cloud.colors is not None) == expected.get("colors", False)
    for values, dtype in ((cloud.points, np.float64), (cloud.normals, np.float32), (cloud.colors, np.uint8)):
        if values is not None:
            assert (values.dtype, values.shape) == (dtype, cloud.points.shape)
            assert values.flags.c_contiguous and values.flags.writeable


def test_truncated_sample_is_refused(refusal):
    assert "5,000 points, but the file ends after 2,496" in refusal(SHARED / "formats/derived_ply_truncated.ply")


@pytest.mark.parametrize("name", SCANS)
def test_scan_reads(name):
    cloud = read_cloud(SHARED / "scans" / name)
    assert len(finite(cloud)) == SCANS[name]
    assert (cloud.viewpoints is not None) == (name in ("pump.e57", "table_mug_stereo.pcd"))


@pytest.mark.parametrize("name", READABLE)
def test_damage_gives_a_cloud_or_one_line(name, saved):
    data = (SHARED / "formats" / name).read_bytes()
    random = np.random.default_rng(0)
    cuts = [data[:size] for size in (1, 30, 100, 240, len(data) // 2, len(data) - 9)]
    changes = [data[:at] + random.bytes(1) + data[at + 1 :] for at in random.integers(0, min(len(data), 400), 12)]
    for damaged in cuts + changes:
        try:
            assert len(finite(read_cloud(saved(name, damaged))))
        except InputError as error:
            assert len(str(error).splitlines()) == 1
