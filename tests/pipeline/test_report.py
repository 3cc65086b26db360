"""The report's parts, cavities, genus and bridged share, against shapes for which they are known."""

import json

import numpy as np
import pytest
from scanning import write_cloud
from shapes import SHAPES, unit
from truth import circle, grid, noisy, sampled, terrain

from surfrbf import reconstruct
from surfrbf.compute.budget import Budget


@pytest.fixture(params=["whole", "simplified", "tiles", "simplified tiles"])
def options(request, monkeypatch):
    monkeypatch.setattr(Budget, "holds", lambda *_: "tiles" not in request.param)
    monkeypatch.setattr(Budget, "tile", lambda *_: 3000)
    return {"max_faces": 6000} if "simplified" in request.param else {}


def counts(report):
    return report.parts, report.cavities, report.genus


@pytest.mark.parametrize(("name", "expected"), [("cavity", (2, 1, 0)), ("bodies", (3, 0, 2))])
def test_solids(name, expected, options):
    report = reconstruct(*sampled(name), **options).report
    assert counts(report) == expected
    assert report.bridged < 0.003


def test_a_scene_of_two_parts_with_a_hole_and_a_handle(options):
    ground = terrain()
    ground = ground[np.hypot(ground[:, 0], ground[:, 1]) > 0.5]
    ring, normals = sampled("ring")
    kept = ring[:, 0] < 0.8  # The cut does not reach the ring's hole, so the handle stays.
    points = np.vstack([ground, 0.5 * ring[kept] + [0, 0, 1]])
    normals = np.vstack([np.tile([0, 0, 1], (len(ground), 1)), normals[kept]])
    report = reconstruct(points, normals, closed=False, **options).report
    assert (*counts(report), report.watertight) == (2, 0, 1, False)


def test_a_room_is_no_cavity():
    report = reconstruct(sampled("ball")[0], viewpoint=(0, 0, 0)).report
    assert (*counts(report), report.closed, report.watertight) == (1, 0, 0, False, True)


def on_a_grid():
    cells = grid(*[np.linspace(-1, 1, 41)] * 3)
    return cells[np.abs(cells).max(axis=1) == 1]


def uneven():
    points = unit(np.random.default_rng(0).normal(size=(60_000, 3)))
    return points[np.random.default_rng(1).random(len(points)) < 50 ** (points[:, 2] / 2 - 0.5)]


def scan_lines():
    """One helix, with its turns ten times as far apart as its points."""
    turn = np.linspace(0, 2 * np.pi, 25_000, endpoint=False)
    radius = 0.8 + 0.3 * np.cos(80 * turn)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), 0.3 * np.sin(80 * turn)])


SCANS = {
    "grid": on_a_grid,
    "random": lambda: sampled("cube")[0],
    "noisy": lambda: noisy(sampled("ball", 30_000)[0], 0.02),
    "uneven": uneven,
    "lines": scan_lines,
}


@pytest.mark.parametrize("name", SCANS)
def test_a_fully_scanned_object_is_not_bridged(name):
    assert reconstruct(SCANS[name]()).report.bridged < 0.005


def test_coarse_faces_are_not_bridges():
    assert reconstruct(*sampled("ring", 100_000), max_faces=200).report.bridged < 0.005


@pytest.mark.parametrize("rim", [0.9, 0.6])
def test_an_unseen_cap_is_bridged(rim, options):
    points, normals = sampled("ball", 20_000)
    kept = points[:, 2] < rim
    report = reconstruct(points[kept], normals[kept], closed=True, **options).report
    assert report.bridged == pytest.approx(1 - 2 * np.pi * (1 + rim) / report.area, abs=0.012)


def test_a_stack_is_bridged_at_its_ends_and_between_distant_contours():
    close, distant = (
        reconstruct(np.vstack([circle(1, height, 0.02) for height in np.linspace(0, 3, slices)])).report
        for slices in (40, 6)
    )
    assert close.bridged == pytest.approx(1 - 6 * np.pi / close.area, abs=0.03)
    assert distant.bridged > 0.9


def test_the_summary_and_the_json_agree(surfrbf, tmp_path):
    write_cloud(tmp_path / "hollow.ply", *SHAPES["cavity"].sample(8000))
    done = surfrbf("reconstruct", tmp_path / "hollow.ply", "-o", tmp_path / "mesh.ply", "--json")
    figures = json.loads(done.stdout)
    assert [figures[key] for key in ("parts", "cavities", "genus", "bridged")] == [2, 1, 0, 0]
    assert "2 parts, 1 cavity, genus 0; 0.0% of the area is bridged" in done.stderr
