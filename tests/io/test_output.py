"""Outputs are checked first, and appear whole or not at all."""

import errno
import os

import pytest

from surfrbf.errors import OutputError
from surfrbf.io import check_mesh_output, check_output, replacing

pytestmark = pytest.mark.quick


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.ply"
    path.write_bytes(b"old")
    return path


def test_check_writes_nothing(old, tmp_path):
    check_mesh_output(tmp_path / "NEW.PLY", [old, tmp_path / "missing.ply"])
    check_output(old, [tmp_path / "missing.ply"])
    assert list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no/a.ply", "does not exist"), (".", "is a folder"), ("a.fbx", ".glb"), ("a" * 300 + ".ply", "too long")],
    ids=["no folder", "folder", "suffix", "long"],
)
def test_unusable_paths(tmp_path, name, cause):
    with pytest.raises(OutputError, match=cause):
        check_mesh_output(tmp_path / name, [])


def test_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match="not a regular file"):
        check_output(tmp_path / "pipe")


def test_no_permission(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)  # Root may write anywhere.
    with pytest.raises(OutputError, match="read-only"):
        check_output(old)
    with pytest.raises(OutputError, match="not writable"):
        check_output(old.with_name("new.ply"))


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_input_under_another_name(old, link):
    other = old.with_name("other.ply")
    link(old, other)
    for output, source in ((old, old), (old, other), (other, old)):
        with pytest.raises(OutputError, match="would overwrite the input"):
            check_output(output, [source])


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left on device"), OutputError)],
)
def test_failure_leaves_the_old_file(old, failure, raised):
    with pytest.raises(raised), replacing(old) as stream:
        stream.write(b"half")
        raise failure
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


def test_permissions_and_links_are_kept(old):
    new, link = old.with_name("new.ply"), old.with_name("link.ply")
    ordinary = old.stat().st_mode
    old.chmod(0o640)
    link.symlink_to(old)
    for path in (new, link):
        with replacing(path) as stream:
            stream.write(b"new")
    assert (new.stat().st_mode, old.stat().st_mode & 0o777) == (ordinary, 0o640)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"
