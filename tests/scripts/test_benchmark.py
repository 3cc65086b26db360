"""The benchmark's measures are right, and it runs from end to end."""

import json

import numpy as np
import pytest
import trimesh
from commands import run
from places import ROOT
from topology import Topology, topology


@pytest.fixture
def sphere(o3d):
    pytest.importorskip("skimage")
    return trimesh.creation.icosphere(4)


def test_topology():
    faces = np.array(trimesh.creation.box().faces)
    assert topology(faces) == Topology(parts=1, euler=2)
    assert topology(np.vstack([faces, faces + 8])) == Topology(parts=2, euler=4)
    assert topology(faces[1:]) == Topology(parts=1, euler=1, open_edges=3)
    assert topology(np.vstack([faces[:1, ::-1], faces[1:]])) == Topology(parts=1, euler=2, tangled_edges=3)


def test_score_of_a_larger_sphere(sphere, monkeypatch):
    from bench import score
    from bench.surfaces import Surface

    monkeypatch.setattr(score, "_SAMPLES", 2000)
    truth = Surface(np.array(sphere.vertices), np.array(sphere.faces))
    found = score.score(Surface(1.001 * truth.vertices, truth.faces), truth)
    assert (found["mean"], found["p999"]) == pytest.approx([1e6 * 0.001 / np.sqrt(12)] * 2, rel=0.01)
    assert found["sound"] and found["degrees"] < 0.1
    assert not score.score(Surface(truth.vertices, truth.faces[:, ::-1]), truth)["sound"]


def test_both_tools_on_a_mesh_file(sphere, tmp_path):
    sphere.export(tmp_path / "sphere.stl")
    options = "--points", 3000, "--depth", 5, "--json", tmp_path / "rows.json"
    done = run("python", ROOT / "scripts/benchmark.py", tmp_path / "sphere.stl", "scan", *options)
    assert done.returncode == 0, done.stderr
    ours, theirs = json.loads((tmp_path / "rows.json").read_text())
    assert (ours["tool"], theirs["tool"], ours["sound"]) == ("surfrbf", "open3d", True)
    assert ours["mean"] < 300 and theirs["mean"] < 3000
