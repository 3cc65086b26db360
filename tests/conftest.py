import os
import signal
import sys
from functools import partial
from subprocess import CompletedProcess

import pytest
from scanning import write_cloud
from shapes import SHAPES

from surfrbf.cli.main import run
from surfrbf.errors import SurfrbfError
from surfrbf.io.open3d import import_open3d
from surfrbf.pipeline import api

pytest.register_assert_rewrite("truth")


@pytest.fixture
def surfrbf(monkeypatch, capfd):
    """surfrbf(*words) runs the command line in this process, which spares the imports."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def invoke(*words):
        monkeypatch.setattr(sys, "argv", ["surfrbf", *map(str, words)])
        with pytest.raises(SystemExit) as caught:
            run()
        out, err = capfd.readouterr()
        # Whichever test first needs a kernel would get this notice.
        err = "".join(line for line in err.splitlines(keepends=True) if "compiling" not in line)
        return CompletedProcess(words, caught.value.code or 0, out, err)

    return invoke


@pytest.fixture
def o3d():
    try:
        return import_open3d()
    except SurfrbfError as error:
        pytest.skip(str(error))


@pytest.fixture
def old(tmp_path):
    """An earlier output, which no failure may touch."""
    path = tmp_path / "old.ply"
    path.write_bytes(b"old")
    return path


@pytest.fixture(scope="session")
def ring(tmp_path_factory):
    """A small scan, as a file."""
    path = tmp_path_factory.mktemp("scans") / "ring.ply"
    write_cloud(path, SHAPES["ring"].sample(2000)[0])
    return path


@pytest.fixture
def failure(old):
    """failure(done, status, *words) checks a finished run, whose one line must hold the words."""

    def check(done, status, *words):
        assert (done.returncode, done.stdout) == (status, "")
        [line] = done.stderr.strip().splitlines()
        assert line.startswith("surfrbf: ")
        for word in words:
            assert str(word) in line
        assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")

    return check


@pytest.fixture
def small_tiles(monkeypatch):
    """With --memory-limit, even a small scan is cut into eight tiles."""
    monkeypatch.setattr("surfrbf.compute.budget.Budget.holds", lambda budget, *_: not budget.is_set)
    monkeypatch.setattr("surfrbf.compute.budget._SMALLEST_TILE", 500)


@pytest.fixture(params=[None, "1GB"], ids=["whole", "tiles"])
def reconstruct(request, small_tiles):
    """`surfrbf.reconstruct`, once in memory and once in tiles."""
    return partial(api.reconstruct, memory_limit=request.param)
