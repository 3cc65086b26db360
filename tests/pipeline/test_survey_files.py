"""What a survey file says about its points, through the commands."""

import json

import numpy as np
import pytest
from survey_files import keys_record, write_las

import surfrbf as library
from surfrbf.model.section import choose_plane

FOOT, RADIUS, CENTER = 0.3048, 10, np.array([5e5, 4e6, 100])


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    """With x and y in meters and z in feet. Its first rows are far off, and are noise or withheld."""
    directions = np.random.default_rng(0).normal(size=(4000, 3))
    points = CENTER + RADIUS * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    points[:3] = CENTER + np.array([0, 0, 2 * RADIUS])
    marks = {"classification": np.r_[7, 18, np.full(3998, 2)], "withheld": np.arange(4000) == 2}
    records = [keys_record({1024: 1, 3072: 26910, 4099: 9002})]
    return write_las(tmp_path_factory.mktemp("survey") / "ball.laz", points / (1, 1, FOOT), records, **marks)


def check_overlay(vertices, normals):
    arms = vertices * (1, 1, FOOT) - CENTER
    np.testing.assert_allclose(np.linalg.norm(arms, axis=1), RADIUS, rtol=0.005)
    slopes = arms * (1, 1, FOOT)
    np.testing.assert_allclose(normals, slopes / np.linalg.norm(slopes, axis=1, keepdims=True), atol=0.05)


@pytest.mark.parametrize("options", [[], ["--memory-limit", "1GB"]])
def test_heights_in_feet(surfrbf, ball, tmp_path, small_tiles, options):
    mesh, model, again, table = (tmp_path / name for name in ("a.ply", "a.npz", "b.ply", "a.csv"))
    done = surfrbf(
        "reconstruct", ball, "-o", mesh, "--save-model", model, "--json", "--preview", tmp_path / "a.png", *options
    )
    assert "0.3048" in done.stderr
    assert json.loads(done.stdout)["volume"] == pytest.approx(4 / 3 * np.pi * RADIUS**3, rel=0.01)
    surfrbf("mesh", model, "-o", again)
    for cloud in map(library.read_cloud, (mesh, again)):
        check_overlay(cloud.points, cloud.normals)
    surfrbf("evaluate", model, ball, "-o", table)
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    np.testing.assert_allclose(rows[:, 3], np.where(np.arange(4000) < 3, RADIUS, 0), atol=0.05)
    assert rows[0, 2] == pytest.approx(120 / FOOT)
    assert choose_plane(library.load_surface(model), "z", 0.5, True)[1] == pytest.approx(100 / FOOT, abs=0.5)


def test_heights_in_feet_from_python(ball):
    mesh = library.reconstruct(library.read_cloud(ball))
    check_overlay(mesh.vertices, mesh.normals)
    assert np.abs(mesh.surface.evaluate(mesh.vertices)[0]).max() < 0.01


def test_evaluate_keeps_a_bad_first_row(surfrbf, ball, tmp_path):
    library.reconstruct(library.read_cloud(ball)).surface.save(tmp_path / "a.npz")
    for header in ("x,y,z\n", ""):
        (tmp_path / "in.csv").write_text(f"{header}#DIV/0!,0,0\n0,0,1\n0,0,2\n")
        surfrbf("evaluate", tmp_path / "a.npz", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
        distances = np.genfromtxt(tmp_path / "out.csv", delimiter=",", skip_header=1)[:, 3]
        assert np.isnan(distances).tolist() == [True, False, False]
