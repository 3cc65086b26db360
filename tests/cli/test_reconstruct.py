"""`surfrbf reconstruct`, when all goes well."""

import json

import numpy as np
import pytest
from commands import reopen, run
from places import SAMPLE
from scanning import write_cloud
from shapes import SHAPES
from truth import assert_sheet, assert_solid, mean_error, sampled, terrain

from surfrbf import read_cloud, reconstruct


def test_sample(surfrbf, old):
    done = surfrbf("reconstruct", SAMPLE, "-o", old)
    assert (done.returncode, done.stdout) == (0, "")
    assert all(word in done.stderr for word in (str(old), "closed object", "watertight", "volume"))
    assert len(done.stderr.splitlines()) <= 4 and "\x1b" not in done.stderr
    mesh = reopen(old)
    assert_solid(mesh, euler=0)
    assert mean_error(mesh, lambda points: 100 * SHAPES["teapot"].distance(points / 100)) < 0.05
    assert np.ptp(mesh.colors, axis=0).min() > 100


def test_scene_says_so_and_counts_what_it_dropped(surfrbf, tmp_path, old):
    points = terrain()
    write_cloud(tmp_path / "hills.ply", np.vstack([points, points[:7], [[np.nan, 0, 0]] * 2, [[0, 0, 3]]]))
    done = surfrbf("reconstruct", tmp_path / "hills.ply", "-o", old)
    assert all(words in done.stderr for words in ("open scene", "2 not finite", "7 duplicate", "1 stray"))
    assert_sheet(reopen(old))


def test_json_is_one_object_and_nothing_else(surfrbf, ring, old):
    figures = json.loads(surfrbf("reconstruct", ring, "-o", old, "--json").stdout)
    assert (figures["points_read"], figures["points_used"], figures["watertight"]) == (2000, 2000, True)
    assert figures["triangles"] == len(reopen(old).faces)
    assert all(figures[key] > 0 for key in ("centers", "max_residual", "seconds"))


def test_quiet_runs_write_the_same_bytes(ring, tmp_path):
    for threads in (1, 3):
        done = run("surfrbf", "reconstruct", ring, "-o", tmp_path / f"{threads}.ply", "-q", "--threads", threads)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (tmp_path / "1.ply").read_bytes() == (tmp_path / "3.ply").read_bytes()


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--accuracy 0.5% --closed", {"accuracy": "0.5%", "closed": True}),
        ("--smoothing 0 --open --viewpoint 0.8 -0.1 0", {"smoothing": 0, "closed": False, "viewpoint": (0.8, -0.1, 0)}),
    ],
)
def test_options_mean_what_they_do_in_python(surfrbf, ring, old, words, options):
    surfrbf("reconstruct", ring, "-o", old, "--resolution", 0.05, *words.split())
    written, wanted = reopen(old), reconstruct(read_cloud(ring), resolution=0.05, **options)
    np.testing.assert_array_equal(written.faces, wanted.faces)
    np.testing.assert_allclose(written.vertices, wanted.vertices, atol=1e-6)


def test_inputs_are_merged_and_keep_their_precision(surfrbf, tmp_path, old):
    (points, normals), shift = sampled("ring"), np.array([5e5, 6e6, 0])
    left = points[:, 0] < 0
    np.savetxt(tmp_path / "left.xyz", np.hstack([points + shift, normals])[left], "%.6f")
    np.savetxt(tmp_path / "right.csv", points[~left] + shift, "%.6f", ",", header="x,y,z", comments="")
    done = surfrbf("reconstruct", tmp_path / "left.xyz", tmp_path / "right.csv", "-o", old, "--json")
    assert json.loads(done.stdout)["points_read"] == len(points)
    mesh = reopen(old)
    assert_solid(mesh, euler=0)
    assert mean_error(mesh, lambda moved: SHAPES["ring"].distance(moved - shift)) < 5e-4
