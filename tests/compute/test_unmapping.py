"""Under Windows' rule, scratch files still go away, and their arrays stay valid."""

import os
import sys

import numpy as np
import pytest
from commands import run
from places import ROOT
from windows_rule import strict_unlink

from surfrbf import InputError, reconstruct
from surfrbf.compute.files import scratch_store
from surfrbf.io import read_cloud

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the rule is enforced through /proc")

ROWS = np.arange(30.0).reshape(10, 3)
KEPT_TO_THE_END = """
import os, sys
from pathlib import Path
import numpy as np
from surfrbf.compute.files import scratch_store
from windows_rule import strict_unlink

os.unlink = strict_unlink([])
with scratch_store(Path(sys.argv[1])) as store:
    kept = store.joined([np.ones(9)])
print(kept.sum(), len(os.listdir(store.folder)))
"""


@pytest.fixture
def refused(monkeypatch):
    monkeypatch.setattr(os, "unlink", strict_unlink(names := []))
    return names


@pytest.mark.quick
def test_a_discarded_file_goes_with_the_last_of_its_maps(refused, tmp_path):
    with scratch_store(tmp_path) as store:
        first = store.joined([ROWS])
        longer, view = store.extended(first, ROWS), first[2:]
        store.discard(longer)
        del first, longer
        assert len(list(store.folder.iterdir())) == 1 and view.sum() == ROWS[2:].sum()
        del view
        assert not list(store.folder.iterdir())
    assert not refused


@pytest.mark.quick
def test_the_folder_goes_with_the_last_array(refused, tmp_path):
    with scratch_store(tmp_path) as store:
        kept, _ = store.joined([ROWS]), len(store.joined([ROWS]))
    assert [str(path) for path in store.folder.iterdir()] == refused[:1]
    np.testing.assert_array_equal(kept, ROWS)
    del kept
    assert not list(tmp_path.iterdir())


@pytest.mark.quick
def test_the_folder_goes_when_python_ends(tmp_path):
    done = run("python", "-c", KEPT_TO_THE_END, tmp_path, env={"PYTHONPATH": str(ROOT / "tests")})
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("9.0 1\n", "", [])


def test_the_commands_delete_nothing_that_is_mapped(refused, surfrbf, small_tiles, ring, tmp_path):
    shared = "-o", tmp_path / "mesh.ply", "--memory-limit=1GB", "--resolution=0.1"
    assert surfrbf("reconstruct", ring, "--save-model", tmp_path / "model.npz", *shared).returncode == 0
    assert surfrbf("mesh", tmp_path / "model.npz", *shared).returncode == 0
    assert ({path.name for path in tmp_path.iterdir()}, refused) == ({"mesh.ply", "model.npz"}, [])


def test_a_failed_command_leaves_no_folder(refused, surfrbf, failure, small_tiles, ring, old):
    failure(surfrbf("reconstruct", ring, "-o", old, "--memory-limit=1GB", "--resolution=90%"), 2, "too coarse")


def test_a_result_holds_its_files_until_it_is_dropped(refused, small_tiles, ring, tmp_path):
    with pytest.raises(InputError):
        reconstruct(np.ones((5000, 3)), memory_limit="1GB", scratch=tmp_path)
    result = reconstruct(read_cloud(ring), resolution=0.1, memory_limit="1GB", scratch=tmp_path)
    assert np.abs(result.surface.evaluate(result.vertices)[0]).max() < 0.01 and list(tmp_path.iterdir())
    del result
    assert not list(tmp_path.iterdir())
