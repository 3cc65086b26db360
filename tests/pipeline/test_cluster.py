"""A real Dask scheduler and workers, on the loopback address, give the mesh of a tiled run here."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import distribution
from types import SimpleNamespace

import pytest
from distributed import Client
from places import PROGRAMS, ROOT
from scanning import write_cloud
from truth import noisy, sampled

from surfrbf.compute.cluster import connected
from surfrbf.errors import SurfrbfError
from surfrbf.mesh.patches import PatchStore

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@contextmanager
def scheduler_in(folder):
    """Its address and process, a client, and `join(**environment)`, which starts a worker and returns its process."""
    with ExitStack() as stack:

        def start(*words, **environment):
            words = PROGRAMS / "dask", *words, "--scheduler-file", "scheduler.json", *LOOPBACK
            process = subprocess.Popen(words, cwd=folder, env=os.environ | environment, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        process = start("scheduler", "--port", "0")
        with Client(scheduler_file=folder / "scheduler.json", timeout=60, set_as_default=False) as client:
            join = partial(start, "worker", "--nthreads", "1", "--no-nanny")
            yield SimpleNamespace(address=client.scheduler.address, process=process, client=client, join=join)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the two workers' processes."""
    with scheduler_in(tmp_path_factory.mktemp("cluster")) as scheduler:
        workers = [scheduler.join(), scheduler.join()]
        scheduler.client.wait_for_workers(2, timeout=60)
        yield scheduler.address, workers


@pytest.fixture
def idle(tmp_path_factory):
    """A scheduler without workers."""
    with scheduler_in(tmp_path_factory.mktemp("idle")) as scheduler:
        yield scheduler


def other_source(folder):
    shutil.copytree(ROOT / "surfrbf", folder / "surfrbf", ignore=shutil.ignore_patterns("__pycache__"))
    with (folder / "surfrbf/mesh/window.py").open("a") as source:
        source.write("_OBJECT_MARGIN = 0\n")


def no_surfrbf(folder):
    (folder / "surfrbf.py").write_text("raise ModuleNotFoundError('No module named surfrbf')")


def other_dask(folder):
    (record := folder / "distributed-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: distributed\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(distribution("distributed").read_text("entry_points.txt"))


UNFIT = {
    "has surfrbf source": other_source,
    "lacks this surfrbf": no_surfrbf,
    "has distributed 1.0": other_dask,
    "has processor generic": lambda _: {"NUMBA_CPU_NAME": "generic"},
}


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


@pytest.mark.parametrize("cause", UNFIT)
def test_an_unfit_worker_is_refused_whenever_it_joins(idle, surfrbf, failure, ring, old, tmp_path_factory, cause):
    folder = tmp_path_factory.mktemp("unfit")
    environment = {"PYTHONPATH": str(folder)} | (UNFIT[cause](folder) or {})
    with connected(idle.address, folder, None) as executor, pytest.raises(SurfrbfError, match=cause):
        idle.join(**environment)
        list(executor.map(abs, [(-1,)]))
    failure(surfrbf("reconstruct", ring, "-o", old, "--scheduler", idle.address), 1, "the worker tcp://", cause)


def test_a_worker_that_dies_of_its_first_job_ends_the_wait(idle, tmp_path):
    with connected(idle.address, tmp_path, None) as executor, pytest.raises(SurfrbfError, match="as soon as"):
        idle.join()
        list(executor.map(os._exit, [(1,)]))


def test_a_silent_scheduler_ends_the_wait(idle, tmp_path, monkeypatch):
    with connected(idle.address, tmp_path, None) as executor:
        monkeypatch.setattr("surfrbf.compute.cluster_checks._SILENCE", 0.2)
        idle.process.send_signal(signal.SIGSTOP)
        with pytest.raises(SurfrbfError, match="has not answered"):
            list(executor.map(abs, [(-1,)]))
        idle.process.send_signal(signal.SIGCONT)


def test_a_missing_scheduler_is_named(surfrbf, failure, ring, old, monkeypatch):
    monkeypatch.setattr("surfrbf.compute.cluster._PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        failure(surfrbf("reconstruct", ring, "-o", old, "--scheduler", address), 2, address, "no Dask scheduler")


def test_without_a_scheduler_no_socket_is_opened(mesh_of, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    assert mesh_of().startswith(b"ply")
