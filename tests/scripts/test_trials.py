"""The trials run from end to end, and pass options on to surfrbf."""

import pytest
from commands import run
from places import ROOT


@pytest.mark.parametrize(("options", "passes"), [((), 1), (("--", "--resolution", "none"), 0)])
def test_one_kind(o3d, tmp_path, options, passes):
    pytest.importorskip("manifold3d")
    pytest.importorskip("skimage")
    done = run("python", ROOT / "scripts/trials.py", "hollow", "--seeds", "0-0", "--keep", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split()[-8:] == f"hollow {passes} of 1 all {passes} of 1".split()
    assert (tmp_path / "hollow-0.mesh.ply").exists() == bool(passes)
