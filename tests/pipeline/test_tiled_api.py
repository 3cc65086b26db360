"""The Python functions and `surfrbf mesh` work in tiles, and their results outlive the scratch folder."""

import gc
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from commands import reopen
from places import ROOT
from shapes import SHAPES
from topology import volume
from truth import (
    assert_identical,
    assert_rows_of,
    assert_sheet,
    assert_solid,
    circle,
    gaps,
    labeled_cloud,
    mean_error,
    middles,
    noisy,
    sampled,
    terrain,
)

from surfrbf import OptionError, OutputError, load_surface, reconstruct, write_mesh
from surfrbf.cloud.spill import spill
from surfrbf.compute.executor import Executor, ThreadExecutor
from surfrbf.compute.files import scratch_store
from surfrbf.compute.resources import Resources
from surfrbf.compute.store import Store
from surfrbf.compute.tiling import Tiling
from surfrbf.core.options import Options
from surfrbf.pipeline.stages import run_stages


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def in_tiles(small_tiles, scratch, caplog):
    """in_tiles(function, ...) calls it under a memory limit, and checks that it used the scratch folder and left it."""
    caplog.set_level(logging.INFO, "surfrbf")

    def call(function, *arguments, **keywords):
        caplog.clear()
        result = function(*arguments, **keywords, memory_limit="1GB", scratch=scratch)
        assert "Working in tiles" in caplog.messages and not list(scratch.iterdir())
        gc.collect()
        return result

    return call


@pytest.fixture(scope="module")
def ring_mesh():
    return reconstruct(*sampled("ring"))


def assert_same_surface(mesh, other):
    """Tiles order the vertices otherwise, and polish those near a seam from fewer of their neighbors."""
    assert (len(mesh.vertices), len(mesh.faces)) == (len(other.vertices), len(other.faces))
    assert gaps(middles(mesh), middles(other)).mean() < 1e-6


@pytest.mark.parametrize("closed", [True, False], ids=["object", "scene"])
def test_a_result_stays_usable(in_tiles, tmp_path, closed):
    points = sampled("ring")[0] if closed else terrain()
    result = in_tiles(reconstruct, points, colors=np.full(points.shape, 200))
    assert_solid(result, euler=0) if closed else assert_sheet(result)
    assert (result.colors == 200).all() and gaps(
        result.scan.frame.from_unit(result.scan.cloud.points), points
    ).max() < 1e-12
    write_mesh(result, tmp_path / "mesh.ply")
    np.testing.assert_array_equal(reopen(tmp_path / "mesh.ply").faces, result.faces)
    result.surface.save(tmp_path / "model.npz")
    for surface in (result.surface, load_surface(tmp_path / "model.npz")):
        assert np.abs(surface.evaluate(points)[0]).max() < 1e-3
        assert_same_surface(surface.mesh(), result)
        assert_same_surface(in_tiles(surface.mesh), result)


@pytest.mark.parametrize("options", [{}, {"resolution": 0.02}])
def test_a_surface_is_meshed_in_tiles_as_in_memory(in_tiles, ring_mesh, options):
    mesh = in_tiles(ring_mesh.surface.mesh, **options)
    assert_solid(mesh, euler=0)
    assert_same_surface(mesh, ring_mesh.surface.mesh(**options))


def test_a_surface_is_simplified_in_tiles(in_tiles, ring_mesh):
    mesh = in_tiles(ring_mesh.surface.mesh, max_faces=2000)
    assert_solid(mesh, euler=0)
    assert 1800 < len(mesh.faces) <= 2000 and mean_error(mesh, SHAPES["ring"].distance) < 2e-3


@pytest.mark.quick
def test_the_mesh_command_works_in_tiles(in_tiles, surfrbf, ring_mesh, tmp_path):
    def command(memory_limit, scratch):
        limits = "--memory-limit", memory_limit, "--scratch", scratch
        return surfrbf("mesh", tmp_path / "model.npz", "-o", tmp_path / "mesh.ply", *limits)

    ring_mesh.surface.save(tmp_path / "model.npz")
    assert in_tiles(command).returncode == 0
    assert {path.name for path in tmp_path.iterdir()} == {"model.npz", "mesh.ply", "scratch"}
    assert_solid(reopen(tmp_path / "mesh.ply"), euler=0)
    assert_same_surface(reopen(tmp_path / "mesh.ply"), ring_mesh)


def test_a_resolution_too_fine_for_the_limit_starts_tiles(ring_mesh, scratch, caplog):
    caplog.set_level(logging.INFO, "surfrbf")
    mesh = ring_mesh.surface.mesh(0.0055, memory_limit=300_000_000, scratch=str(scratch))
    assert "Working in tiles" in caplog.messages and not list(scratch.iterdir())
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(ring_mesh.report.volume, rel=0.003)


def test_a_failure_leaves_no_scratch_folder(in_tiles, scratch):
    with pytest.raises(OptionError, match="too coarse"):
        in_tiles(reconstruct, *sampled("ring"), resolution=50.0)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("options", [Options(), Options(accuracy=2e-3, closed=False)], ids=["object", "scene"])
def test_neither_the_store_nor_the_executor_changes_the_result(tmp_path, options):
    def run(store, executor):
        tiling = Tiling(store, executor, 1500)
        with Resources(options) as resources:
            return run_stages(resources, tiling, spill(tiling, map(cloud.rows, tiling.tiles(len(cloud.points)))))

    cloud = labeled_cloud(8000)
    wanted = run(Store(), Executor())
    with scratch_store(tmp_path) as files, ThreadPoolExecutor(3) as pool:
        threads = ThreadExecutor(pool, 3)
        for result in (run(Store(), threads), run(files, Executor()), run(files, threads)):
            assert_identical(result, wanted)
            assert result.report == wanted.report


@pytest.mark.quick
@pytest.mark.parametrize("tiled", [False, True], ids=["one tile", "many"])
def test_attributes_and_viewpoints_stay_with_the_used_points(in_tiles, tiled):
    cloud = labeled_cloud(8000)
    result = in_tiles(reconstruct, cloud) if tiled else reconstruct(cloud)
    assert (result.report.points_used, result.report.duplicates, result.report.strays) == (8000, 100, 21)
    assert_rows_of(result.scan, cloud)
    np.testing.assert_equal(cloud.columns, labeled_cloud(8000).columns)


@pytest.mark.parametrize("deviation", [0, 0.001])
def test_a_contour_stack_has_the_error_that_it_has_in_memory(in_tiles, deviation):
    points = noisy(np.vstack([circle(np.sqrt(1 - z * z), z, 0.01) for z in np.arange(-0.95, 1, 0.1)]), deviation)
    whole, tiled = reconstruct(points), in_tiles(reconstruct, points)
    assert_solid(tiled)
    assert mean_error(tiled, SHAPES["ball"].distance) == pytest.approx(
        mean_error(whole, SHAPES["ball"].distance), rel=0.03
    )
    assert tiled.report.volume == pytest.approx(whole.report.volume, rel=1e-3)
    assert tiled.report.points_used == whole.report.points_used


@pytest.mark.quick
@pytest.mark.parametrize(
    ("keywords", "error", "cause"),
    [
        ({"memory_limit": "lots"}, OptionError, "memory limit must be a size such as 4GB"),
        ({"memory_limit": -1}, OptionError, "memory limit must be a size such as 4GB"),
        ({"memory_limit": np.nan}, OptionError, "memory limit must be a size such as 4GB"),
        ({"memory_limit": [4]}, OptionError, "memory limit must be a size such as 4GB"),
        ({"memory_limit": 0}, OptionError, "memory limit must be at least 300MB"),
        ({"memory_limit": "10MB"}, OptionError, "memory limit must be at least 300MB"),
        ({"scratch": 5}, OptionError, "scratch must be the path of a folder"),
        ({"scratch": "missing"}, OutputError, "missing: is not a folder"),
        ({"scratch": "old.ply"}, OutputError, "old.ply: is not a folder"),
    ],
)
def test_bad_limits_are_refused_even_for_a_small_scan(ring_mesh, old, monkeypatch, keywords, error, cause):
    monkeypatch.chdir(old.parent)
    with pytest.raises(error, match=cause):
        reconstruct(*sampled("ring"), **keywords)
    with pytest.raises(error, match=cause):
        ring_mesh.surface.mesh(**keywords)


@pytest.mark.parametrize(
    ("option", "value", "status", "cause"),
    [
        ("--memory-limit", "lots", 2, "a size such as"),
        ("--memory-limit", "10MB", 2, "at least 300MB"),
        ("--scratch", "missing", 4, "is not a folder"),
    ],
)
def test_the_mesh_command_refuses_bad_limits(surfrbf, failure, old, option, value, status, cause):
    failure(surfrbf("mesh", ROOT / "tests/model/files/ring-v1.npz", "-o", old, option, value), status, value, cause)
