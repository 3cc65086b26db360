"""The command starts light, and needs no Open3D."""

from importlib.metadata import version

import pytest
from commands import run


def imports_of(*words):
    done = run("surfrbf", *words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "click" in packages
    return packages


@pytest.mark.parametrize("words", ["--help", "reconstruct --help", "info -h"])
def test_help_imports_nothing_heavy(words):
    assert not imports_of(*words.split()) & {"numpy", "numba", "scipy"}


def test_reconstruct_does_not_import_open3d(ring, old):
    assert "open3d" not in imports_of("reconstruct", ring, "-o", old, "--resolution", 0.1)


def test_version():
    assert version("surfrbf") in run("python", "-m", "surfrbf", "--version").stdout


def test_no_command_shows_the_help(surfrbf):
    done = surfrbf()
    assert done.returncode == 2
    assert "reconstruct" in done.stderr and "Exit status" in done.stderr
