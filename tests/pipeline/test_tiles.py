"""A run in tiles gives what a run in memory gives."""

import json

import laspy
import numpy as np
import pytest
from commands import reopen, run
from places import ROOT
from scanning import write_cloud
from scipy.spatial.transform import Rotation
from shapes import SHAPES
from topology import topology, volume
from truth import (
    assert_identical,
    assert_sheet,
    assert_solid,
    gaps,
    hills,
    mean_error,
    noisy,
    sampled,
    share_facing,
    terrain,
)

from surfrbf import load_surface

TILED = "--memory-limit", "1GB"


@pytest.fixture
def reconstruct(surfrbf, small_tiles, tmp_path, monkeypatch):
    """reconstruct(*words) meshes scan.ply, unless other scans are named, and gives the mesh and the figures."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, scans=("scan.ply",), output="mesh.ply", status=0):
        done = surfrbf("reconstruct", *scans, "-o", output, "--json", *words)
        assert done.returncode == status, done.stderr
        assert not list(tmp_path.glob(".*"))
        return reopen(output), json.loads(done.stdout)

    return invoke


@pytest.fixture
def scan(tmp_path):
    return lambda *arrays: write_cloud(tmp_path / "scan.ply", *arrays)


@pytest.mark.parametrize(
    ("name", "deviation", "with_normals"),
    [
        ("ring", 0, True),
        ("ring", 0.015, False),
        ("lattice", 0.002, False),
        ("bowl", 0, False),
        ("cavity", 0.002, False),
        ("bodies", 0.002, False),
    ],
)
def test_an_object_has_no_seam(reconstruct, scan, name, deviation, with_normals):
    points, normals = sampled(name, 40_000)
    scan(noisy(points, deviation), normals if with_normals else None)
    (whole, figures), (tiled, tiled_figures), shape = reconstruct(), reconstruct(*TILED), SHAPES[name]
    assert_solid(tiled, shape.parts, shape.euler)
    assert mean_error(tiled, shape.distance) == pytest.approx(mean_error(whole, shape.distance), rel=0.06)
    # The reported error varies with the area of a triangle, and with the subsample that it is measured on.
    for key, tolerance in {"volume": 0.003, "area": 0.003, "mean_error": 0.08, "triangles": 0.05}.items():
        assert tiled_figures[key] == pytest.approx(figures[key], rel=tolerance)
    assert tiled_figures["volume"] == pytest.approx(volume(tiled.vertices, tiled.faces))
    assert tiled_figures["vertices"] == len(np.unique(tiled.faces)) == len(tiled.vertices)


def test_a_scene_keeps_its_large_gap_and_loses_its_small_ones(reconstruct, scan):
    points = noisy(terrain(40_000), 0.001)
    small = np.random.default_rng(2).uniform(-0.9, -0.1, (6, 2)) * [1, -1]
    scan(points[(gaps(points[:, :2], [[0.5, 0]]) > 0.25) & (gaps(points[:, :2], small) > 0.025)])
    (whole, _), (tiled, figures) = reconstruct(), reconstruct(*TILED)
    assert_sheet(tiled, topology(whole.faces)._replace(parts=1, euler=0, open_edges=0))
    assert not figures["closed"] and share_facing(tiled, [0, 0, 1]) > 0.999
    errors = [mean_error(mesh, lambda spots: spots[:, 2] - hills(spots)) for mesh in (tiled, whole)]
    assert errors[0] == pytest.approx(errors[1], rel=0.04)


def test_a_scene_faces_its_viewpoint(reconstruct, scan):
    scan(terrain())
    assert share_facing(reconstruct(*TILED, "--viewpoint", 0, 0, -9)[0], [0, 0, -1]) > 0.999


def test_a_hole_wider_than_a_tile_is_bridged(reconstruct, scan):
    points = sampled("ball", 20_000)[0]
    scan(points[points[:, 2] > -0.7])
    mesh, figures = reconstruct(*TILED, "--closed")
    assert_solid(mesh)
    assert figures["volume"] == pytest.approx(reconstruct("--closed")[1]["volume"], rel=0.01)


def test_a_body_with_inward_normals_is_turned(reconstruct, scan):
    points, normals = sampled("ball")
    scan(np.vstack([points, np.add(points, [3, 0, 0])]), np.vstack([normals, -normals]))
    assert reconstruct(*TILED)[1]["volume"] == pytest.approx(8 / 3 * np.pi, rel=0.002)


@pytest.mark.parametrize("seed", range(2))
def test_false_handles_are_removed(reconstruct, scan, seed):
    lens = Rotation.random(random_state=seed).apply(sampled("ball", 30_000)[0] * [1, 0.7, 0.06])
    scan(lens + np.random.default_rng(seed).normal(0, 0.002, lens.shape))
    assert_solid(reconstruct(*TILED)[0])


@pytest.mark.quick
def test_dropped_points_are_counted(reconstruct, scan):
    points, rng = sampled("ball", 20_000)[0], np.random.default_rng(0)
    junk = np.full((7, 3), np.nan), points[:3000], [[1e9, 0, 0]], rng.uniform(1.3, 2, (20, 3))
    scan(rng.permutation(np.vstack([points, *junk])))
    mesh, figures = reconstruct(*TILED)
    assert_solid(mesh)
    counts = [figures[key] for key in ("points_read", "points_used", "invalid", "duplicates", "strays")]
    assert counts == [23_028, 20_000, 7, 3000, 21]


def test_files_of_several_kinds_keep_their_place_and_colors(reconstruct, tmp_path):
    """The LAZ file's colors have 16 bits, which its first chunks are too dark to show."""
    far, points = np.array([5e5, 6e6, 0]), sampled("ball", 20_000)[0]
    points = points[np.argsort(points[:, 2])]
    np.savetxt(tmp_path / "low.xyz", points[:5000] + far)
    header = laspy.LasHeader(point_format=2)
    header.offsets, header.scales = far, np.full(3, 1e-6)
    upper = laspy.LasData(header)
    upper.xyz = points[5000:] + far
    upper.red = np.where(points[5000:, 2] > 0.5, 65535, 200)
    upper.write(tmp_path / "high.laz")
    mesh, _ = reconstruct(*TILED, scans=["low.xyz", "high.laz"])
    assert_solid(mesh)
    assert np.abs(np.linalg.norm(mesh.vertices - far, axis=1) - 1).max() < 1e-3
    for height, color in ((-0.8, [128, 128, 128]), (0, [1, 0, 0]), (0.8, [255, 0, 0])):
        assert (mesh.colors[np.abs(mesh.vertices[:, 2] - height) < 0.15] == color).all()


def test_accuracy_holds_for_the_saved_model(reconstruct, scan):
    points, normals = sampled("cube", 20_000)
    scan(points, normals)
    mesh, figures = reconstruct(*TILED, "--accuracy", 3e-4, "--save-model", "model.npz")
    assert_solid(mesh)
    assert (figures["accuracy_met"], figures["points_missed"]) == (True, 0)
    surface = load_surface("model.npz")
    assert np.quantile(np.abs(surface.evaluate(points)[0]), 0.999) <= 3e-4
    assert gaps(surface.mesh().vertices, mesh.vertices).mean() < 1e-6


@pytest.mark.parametrize("way", [(), TILED], ids=["whole", "tiled"])
def test_an_accuracy_under_the_noise_has_its_own_status(reconstruct, scan, way):
    points = noisy(sampled("ball")[0], 0.004)
    scan(points)
    _, figures = reconstruct(*way, "--accuracy", 0.004, status=5)
    beyond = np.count_nonzero(np.abs(SHAPES["ball"].distance(points)) > 0.004)
    assert figures["points_missed"] == pytest.approx(beyond, rel=0.1)


@pytest.mark.parametrize("faces", [2000, 60_000], ids=["finished whole", "by tiles alone"])
@pytest.mark.parametrize("closed", [True, False], ids=["object", "scene"])
def test_simplifying_keeps_the_seams(reconstruct, scan, monkeypatch, faces, closed):
    monkeypatch.setattr("surfrbf.compute.budget.Budget.simplifiable", 50_000)
    scan(sampled("ring", 40_000)[0] if closed else terrain(40_000))
    mesh, figures = reconstruct(*TILED, "--max-faces", faces)
    assert_solid(mesh, euler=0) if closed else assert_sheet(mesh)
    assert 0.9 * faces < len(mesh.faces) <= faces
    assert figures["mean_error"] < 4 / faces


def test_ragged_tiles_are_simplified_too(reconstruct, scan, monkeypatch):
    """Their own borders are so long that locking them with the seams would leave most of the faces."""
    monkeypatch.setattr("surfrbf.compute.budget.Budget.simplifiable", 30_000)
    points = terrain(80_000)
    scan(points[(np.sin(20 * points[:, 0]) < 0.2) | (np.abs(points[:, 1]) < 0.1)])
    whole, (mesh, _) = topology(reconstruct(*TILED)[0].faces), reconstruct(*TILED, "--max-faces", 5000)
    assert_sheet(mesh, whole._replace(open_edges=0))
    assert len(mesh.faces) <= 5000


def test_a_small_scan_stays_whole_under_a_limit(surfrbf, ring, tmp_path, caplog):
    assert surfrbf("reconstruct", ring, "-o", tmp_path / "a.ply", *TILED, "--resolution", 0.05).returncode == 0
    assert "Meshing" in caplog.messages and "Working in tiles" not in caplog.messages


def test_threads_do_not_change_the_mesh(reconstruct, scan):
    scan(noisy(sampled("ring")[0], 0.002))
    assert_identical(*(reconstruct(*TILED, "--threads", threads)[0] for threads in (1, 5)))


@pytest.mark.parametrize("output", ["mesh.obj", "mesh.glb", "mesh.stl", "mesh.off"])
def test_other_outputs(reconstruct, scan, tmp_path, output):
    scan(sampled("ball")[0])
    mesh, _ = reconstruct(*TILED, "--resolution", 0.05, "--preview", "mesh.png", output=output)
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(4 / 3 * np.pi, rel=0.003)
    assert (tmp_path / "mesh.png").read_bytes().startswith(b"\x89PNG")


def test_tiles_start_by_themselves_in_a_small_container(surfrbf, scan, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("surfrbf.compute.budget.usable_memory", lambda: 400_000_000)
    scan(sampled("ball", 150_000)[0])
    assert surfrbf("reconstruct", tmp_path / "scan.ply", "-o", tmp_path / "mesh.ply").returncode == 0
    assert "Working in tiles" in caplog.messages


def test_memory_stays_under_the_limit(tmp_path):
    def measure(*options):
        done = run("python", ROOT / "scripts/benchmark_scale.py", 600_000, "--folder", tmp_path, "--", *options)
        return dict(zip(*(line.split() for line in done.stdout.splitlines()), strict=True))

    measure("--memory-limit", "300MB")  # Compiling takes more.
    tiled, whole = measure("--memory-limit", "300MB"), measure()
    assert int(tiled["MB"]) * 2**20 < 300e6 < int(whole["MB"]) * 2**20
    assert tiled["Euler"] == "2"
    assert float(tiled["error"]) == pytest.approx(float(whole["error"]), rel=0.02)


def test_a_tile_of_nothing_but_strays_is_dropped(reconstruct, scan):
    scan(np.vstack([sampled("ball", 20_000)[0], np.random.default_rng(0).uniform(2, 8, (8000, 3))]))
    mesh, figures = reconstruct(*TILED)
    assert_solid(mesh)
    assert figures["strays"] == 8000
