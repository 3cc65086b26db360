"""Closed and full streams, consoles that are not UTF-8, and file names that are not text."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
from commands import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, and names of any bytes")

BAD_INPUT, BAD_OUTPUT = 3, 4
UNDECODABLE = os.fsdecode(b"caf\xe9")
CONSOLES = [
    {"PYTHONIOENCODING": "ascii"},
    {"PYTHONIOENCODING": "cp1252"},
    {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
]


@pytest.fixture
def table(tmp_path):
    rows = "".join(f"{x},{np.sin(x / 9):.3f}\n" for x in range(60))
    (tmp_path / "data.csv").write_text(f"深さ,y\n{rows}", encoding="utf-8")
    return tmp_path / "data.csv"


def redirected(redirection, *words, **options):
    return run("bash", "-c", f'exec surfrbf "$@" {redirection}', "bash", *words, **options)


@pytest.mark.quick
@pytest.mark.parametrize(("where", "cause"), [(">&-", "closed"), (">/dev/full", "no space"), (">&{}", "broken pipe")])
@pytest.mark.parametrize("words", ["--version", "stats tree --help"])
def test_output_that_cannot_be_written(failure, where, cause, words):
    reader, writer = os.pipe()
    os.close(reader)
    done = redirected(where.format(writer), *words.split(), pass_fds=[writer])
    os.close(writer)
    failure(done, BAD_OUTPUT, "standard output", cause)


def test_figures_that_cannot_be_written(failure, ring):
    failure(redirected(">/dev/full", "info", ring, "--json"), BAD_OUTPUT, "standard output")


@pytest.mark.parametrize("where", ["2>&-", "2>/dev/full", "<&- >&- 2>&-"])
def test_work_goes_on_without_messages(ring, old, where):
    assert redirected(where, "reconstruct", ring, "-o", old, "--resolution", 0.1).returncode == 0
    assert old.read_bytes().startswith(b"ply")
    assert redirected(where, "info", old.with_name("missing.ply")).returncode == BAD_INPUT


@pytest.mark.quick
@pytest.mark.parametrize("env", CONSOLES, ids=str)
def test_help_on_a_plain_console(env):
    done = run("surfrbf", "stats", "kernel", "--help", env=env, encoding=env.get("PYTHONIOENCODING", "ascii"))
    assert (done.returncode, done.stderr) == (0, "") and "Nadaraya" in done.stdout and "\\u" not in done.stdout


@pytest.mark.parametrize("env", CONSOLES, ids=str)
def test_a_summary_on_a_plain_console(table, env):
    done = run("surfrbf", "stats", "knn", table, env=env, encoding=env.get("PYTHONIOENCODING", "ascii"))
    assert (done.returncode, done.stderr) == (0, "") and "\\u6df1\\u3055" in done.stdout


@pytest.mark.quick
def test_an_undecodable_name_is_shown_by_its_bytes(surfrbf, failure, old):
    failure(surfrbf("info", old.with_name(f"{UNDECODABLE}.ply")), BAD_INPUT, "caf\\xe9.ply", "no such file")


def test_every_file_may_have_an_undecodable_name(surfrbf, small_tiles, ring, table, tmp_path):
    (folder := tmp_path / UNDECODABLE).mkdir()

    def named(suffix):
        return folder / f"{UNDECODABLE}{suffix}"

    scan, data = shutil.copy(ring, named(".ply")), shutil.copy(table, named(".txt"))
    tiled, picture = ("--memory-limit=1GB", "--scratch", folder, "--resolution=0.1"), named(".png")
    for *words, output in [
        ("reconstruct", scan, *tiled, "--save-model", named(".npz"), "--preview", picture, "--json", named(".obj")),
        ("mesh", named(".npz"), named(".glb")),
        ("evaluate", named(".npz"), named(".obj"), named(".csv")),
        ("slice", named(".npz"), named("-cut.png")),
        ("stats", "knn", data, "--plot", picture, "--json", named(".json")),
        ("stats", "predict", named(".json"), data, named("-new.csv")),
    ]:
        done = surfrbf(*words, "-o", output)
        assert done.returncode == 0 and output.stat().st_size, done.stderr
        assert json.loads(done.stdout) if "--json" in words else "caf\\xe9" in done.stderr
