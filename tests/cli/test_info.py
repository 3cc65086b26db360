"""`surfrbf info`."""

import json

import numpy as np
import pytest
from places import EXPECTED, SHARED
from scanning import write_cloud


def test_describes_a_cloud(surfrbf, tmp_path):
    path = tmp_path / "scan.ply"
    write_cloud(path, np.array([[1, 5, -2.5], [np.nan, 9, 9], [3, 4, 0]]), normals=np.eye(3))
    facts = json.loads(surfrbf("info", path, "--json").stdout)
    wanted = {"points": 2, "invalid": 1, "bbox_min": [1, 4, -2.5], "bbox_max": [3, 5, 0], "normals": True}
    assert facts.items() >= (wanted | {"colors": False, "crs": None}).items()
    lines = [line.split() for line in surfrbf("info", path).stdout.splitlines()]
    assert all(line.split() in lines for line in ("points 2", "bbox_min 1 4 -2.5", "normals yes", "colors no"))


@pytest.mark.parametrize("name", EXPECTED)
def test_agrees_with_other_readers(surfrbf, name):
    if name.endswith(".e57"):
        pytest.importorskip("pye57")
    done, expected = surfrbf("info", SHARED / "formats" / name, "--json"), EXPECTED[name]
    assert done.returncode == (3 if expected.get("must_refuse") else 0)
    if not done.returncode:
        facts = json.loads(done.stdout)
        for key in ("points", "normals", "colors", "bbox_min", "bbox_max"):
            assert facts[key] == pytest.approx(expected.get(key, False), rel=1e-12, abs=1e-7)
