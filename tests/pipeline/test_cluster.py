"""A real Dask scheduler and workers, on the loopback address, give the mesh of a tiled run here."""

import json
import socket
import subprocess

import pytest
from distributed import Client
from places import PROGRAMS
from scanning import write_cloud
from truth import noisy, sampled

from surfrbf.mesh.patches import PatchStore

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the two workers' processes."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(*words):
        processes.append(
            subprocess.Popen([PROGRAMS / "dask", *words, *LOOPBACK], cwd=folder, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for _ in range(2):
            start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny")
        with Client(scheduler_file=folder / "scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def mesh_of(surfrbf, small_tiles, tmp_path):
    """mesh_of(*words) gives the bytes of the mesh of a small scan in tiles."""
    write_cloud(tmp_path / "scan.ply", noisy(sampled("cube", 12_000)[0], 1e-4))

    def invoke(*words):
        done = surfrbf("reconstruct", tmp_path / "scan.ply", "-o", tmp_path / "mesh.ply", "--memory-limit=1GB", *words)
        assert done.returncode == 0, done.stderr
        assert {path.name for path in tmp_path.iterdir()} == {"scan.ply", "mesh.ply"}
        return (tmp_path / "mesh.ply").read_bytes()

    return invoke


@pytest.mark.parametrize("words", [(), ("--accuracy", 0.004, "--open")], ids=["object", "scene with an accuracy"])
def test_workers_give_the_same_mesh(cluster, mesh_of, words):
    assert mesh_of(*words) == mesh_of(*words, "--scheduler", cluster[0])


def test_a_killed_worker_changes_nothing(cluster, mesh_of, monkeypatch):
    address, (victim, _) = cluster
    expected, put = mesh_of(), PatchStore.put

    def put_and_kill(*arguments):
        victim.kill()
        put(*arguments)

    monkeypatch.setattr(PatchStore, "put", put_and_kill)
    assert mesh_of("--scheduler", address) == expected
    assert victim.wait(10) < 0


def test_a_missing_scheduler_is_named(surfrbf, failure, ring, old, monkeypatch):
    monkeypatch.setattr("surfrbf.compute.cluster._PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        failure(surfrbf("reconstruct", ring, "-o", old, "--scheduler", address), 2, address, "no Dask scheduler")


def test_without_a_scheduler_no_socket_is_opened(mesh_of, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    assert mesh_of().startswith(b"ply")
