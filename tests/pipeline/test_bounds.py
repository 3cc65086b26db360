"""Odd clouds end in a sound mesh or in one line, and memory stays within bounds."""

import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import odd_clouds
import psutil
import pytest
from places import PROGRAMS, ROOT
from scanning import write_cloud
from truth import assert_solid, circle, grid, sampled

import surfrbf
from surfrbf.compute.store import Overflow, Store

MOST_BYTES, MOST_SECONDS = 1_200_000_000, 600  # With room to compile the kernels. Seconds are the processor's.


def capped(*words):
    """The output of a process, and its peak memory. It is killed if it passes a cap."""
    with psutil.Popen([str(word) for word in words], stdout=subprocess.PIPE, text=True) as process:
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error, psutil.TimeoutExpired):
                peak = max(peak, process.memory_info().rss)
                if peak > MOST_BYTES or sum(process.cpu_times()[:2]) > MOST_SECONDS:
                    process.kill()
                process.wait(0.005)
        assert process.returncode == 0, f"it held {peak:,} bytes"
        return process.stdout.read(), peak


def test_odd_clouds_give_a_sound_mesh_or_one_line():
    lines = capped(sys.executable, ROOT / "tests" / "odd_clouds.py", *range(60))[0].splitlines()
    outcomes = [json.loads(line) for line in lines]
    assert len(outcomes) == 60 and sum("faults" in outcome for outcome in outcomes) > 40
    assert not [outcome for outcome in outcomes if outcome.get("faults") or "\n" in outcome.get("refusal", "")]


def test_no_block_is_zero_throughout():
    points, options = odd_clouds.odd_cloud(10)
    field = surfrbf.reconstruct(points, **options).surface.field
    assert field.linear[field.octree.children < 0].any(axis=1).all()


def test_distant_rings_make_one_tube():
    mesh = surfrbf.reconstruct(np.vstack([circle(1, 20 * at, 0.009) for at in range(6)]))
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(120 * np.pi, rel=0.01) and len(mesh.faces) <= 200_000


def test_exact_plates_are_whole():
    report = surfrbf.reconstruct(grid(range(39), range(39), range(0, 104, 8)).astype(float)).report
    assert (report.parts, report.genus, report.bridged) == (13, 0, 0)
    assert report.area == pytest.approx(13 * 38.7**2, rel=0.015)


@pytest.mark.quick
def test_the_store_overflows_with_its_points_and_triangles():
    store = Store(1_000_000)
    store.reserve(1000)
    store.expect(3000)
    with pytest.raises(Overflow):
        store.expect(4000)
    with pytest.raises(Overflow) as caught:
        store.reserve(400)
    assert caught.value.points == 1400


def test_a_stack_that_outgrows_the_limit_starts_again_in_tiles(tmp_path):
    """Its points alone would fit in memory, but not those that fill it."""
    write_cloud(tmp_path / "scan.ply", np.vstack([circle(1, z, 0.002) for z in np.linspace(0, 4, 41)]))
    words = PROGRAMS / "surfrbf", "reconstruct", tmp_path / "scan.ply", "-o", tmp_path / "mesh.ply", "-q", "--json"
    capped(*words, "--memory-limit=300MB")  # It may have to compile.
    figures, peak = capped(*words, "--memory-limit=300MB")
    assert json.loads(figures)["volume"] == pytest.approx(4.1 * np.pi, rel=0.01)
    assert peak < 300_000_000 or sys.platform != "linux"


def test_contours_that_cannot_be_traced_within_the_limit_are_refused():
    points = np.vstack([circle(1, z, 0.0006) for z in np.linspace(0, 4, 100)])
    with pytest.raises(surfrbf.InputError, match=r"contours must be traced in memory; allow \d+MB more"):
        surfrbf.reconstruct(points, memory_limit="300MB")


@pytest.mark.parametrize("accuracy", [6e-4, 1e-3])
def test_an_accuracy_holds_by_evaluate_too(accuracy):
    points = sampled("cube", 30_000)[0]
    mesh = surfrbf.reconstruct(points, accuracy=accuracy)
    used = mesh.scan.frame.from_unit(mesh.scan.cloud.points)
    assert mesh.report.points_missed == 0 and np.abs(mesh.surface.evaluate(used)[0]).max() <= 1.001 * accuracy
