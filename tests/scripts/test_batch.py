"""The worked batch example."""

import json
import shutil

import pytest
from commands import reopen, run
from places import ROOT

BATCH = ROOT / "scripts/batch.sh"


@pytest.fixture
def scans(ring, tmp_path):
    folder = tmp_path / "my scans"
    folder.mkdir()
    (folder / "a broken one.ply").write_text("ply\n")
    shutil.copy(ring, folder / "good one.ply")
    return folder


def test_goes_past_a_bad_scan_and_resumes(scans, tmp_path):
    meshes = tmp_path / "my meshes"
    done = run(BATCH, scans, meshes, "--resolution", 0.1)
    assert (done.returncode, done.stdout) == (1, "1 meshed, 0 up to date, 1 failed\n")
    assert "a broken one.ply (status 3)" in done.stderr
    figures, mesh = sorted(meshes.iterdir())
    assert json.loads(figures.read_text())["triangles"] == len(reopen(mesh).faces)

    (scans / "a broken one.ply").unlink()
    done = run(BATCH, scans, meshes)
    assert (done.returncode, done.stdout) == (0, "0 meshed, 1 up to date, 0 failed\n")


def test_stops_at_a_bad_option(scans, tmp_path):
    done = run(BATCH, scans, tmp_path / "meshes", "--smoothing", -1)
    assert (done.returncode, done.stderr.count("smoothing")) == (2, 1)


def test_stops_when_it_cannot_write(scans, tmp_path):
    (tmp_path / "meshes/a broken one.ply.ply").mkdir(parents=True)
    assert run(BATCH, scans, tmp_path / "meshes").returncode == 4
    assert not (tmp_path / "meshes/good one.ply.ply").exists()


def test_keeps_meshes_out_of_the_scans(scans):
    assert run(BATCH, scans, scans).returncode == 2
