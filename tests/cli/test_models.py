"""The commands that write and read a model."""

import numpy as np
import pytest
from commands import reopen, run
from matplotlib.image import imread
from places import ROOT
from shapes import SHAPES
from truth import assert_solid

MODEL = ROOT / "tests/model/files/ring-v1.npz"
MIDDLE = np.array([100, 200, 300])


def test_mesh_gives_what_reconstruct_wrote(surfrbf, ring, tmp_path):
    first, second, model, preview = (tmp_path / name for name in (r"$\a$ 壶.ply", "b.ply", "model", "a.png"))
    options = "--resolution", 0.05, "--max-faces", 500, "--save-model", model, "--preview", preview, "-q"
    done = surfrbf("reconstruct", ring, "-o", first, *options)
    assert (done.returncode, done.stderr) == (0, "")
    assert imread(preview).std() > 0.1
    assert surfrbf("mesh", model, "-o", second).stderr == f"{second}: 500 triangles\n"
    assert first.read_bytes() == second.read_bytes()


def test_mesh_takes_a_resolution_and_a_limit(surfrbf, old):
    assert surfrbf("mesh", MODEL, "-o", old, "--resolution", "1%", "--max-faces", 300).returncode == 0
    assert len(reopen(old).faces) == 300
    assert_solid(reopen(old), euler=0)


@pytest.mark.parametrize("rows", [["112 200 300"], ["108 200 300", "nan 0 0", "100.123456789 260 290", "108 200 300"]])
def test_evaluate_keeps_every_row(surfrbf, tmp_path, rows):
    source, table = tmp_path / "points.xyz", tmp_path / "out.csv"
    source.write_text("\n".join(rows))
    assert surfrbf("evaluate", MODEL, source, "-o", table).returncode == 0
    assert table.read_text().startswith("x,y,z,distance,nx,ny,nz\n")
    written, points = np.loadtxt(table, delimiter=",", skiprows=1, ndmin=2), np.loadtxt(source, ndmin=2)
    np.testing.assert_array_equal(written[:, :3], points)
    np.testing.assert_allclose(written[:, 3], 10 * SHAPES["ring"].distance((points - MIDDLE) / 10), atol=0.05)
    np.testing.assert_allclose(np.linalg.norm(written[:, 4:], axis=1), 1 + 0 * points[:, 0], atol=1e-6)


@pytest.mark.parametrize(("position", "label"), [("201.5", "y = 201.5"), ("225", "y = 225")])
def test_slice_cuts_where_it_is_told(surfrbf, tmp_path, position, label):
    model, picture = tmp_path / r"$\nonsense{$.npz", tmp_path / "cut.png"
    model.write_bytes(MODEL.read_bytes())
    done = surfrbf("slice", model, "-o", picture, "--axis", "y", "--at", position)
    assert done.stderr == f"{picture}: the cut at {label}\n"
    assert imread(picture).std() > 0.1


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("reconstruct absent.ply -o a.ply --save-model ./a.ply", 4, "the other output"),
        ("reconstruct absent.ply -o a.ply --save-model a.png --preview a.png", 4, "the other output"),
        ("reconstruct absent.ply -o a.ply --preview a.jpg", 4, "must end in .png"),
        ("reconstruct absent.ply -o a.ply --save-model no/model", 4, "does not exist"),
        ("reconstruct old.ply -o a.ply --save-model old.ply", 4, "overwrite the input"),
        ("reconstruct absent.ply -o a.ply --max-faces 0", 2, "max faces"),
        ("mesh old.ply -o old.ply", 4, "overwrite the input"),
        ("mesh old.ply -o a.ply", 3, "not a surface model"),
        ("mesh MODEL -o a.ply --resolution 1e-9", 2, "fit in memory"),
        ("mesh MODEL -o old.ply --max-faces 4", 2, "too few"),
        ("evaluate MODEL old.ply -o old.ply", 4, "overwrite the input"),
        ("evaluate MODEL absent.xyz -o a.csv", 3, "no such file"),
        ("evaluate MODEL absent.xyz -o a.ply", 4, "must end in .csv"),
        ("slice MODEL -o a.png --at nan", 2, "--at"),
        ("slice MODEL -o a.png --axis z --at 0", 2, "far from the scan"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(surfrbf, old, monkeypatch, words, status, cause):
    monkeypatch.chdir(old.parent)
    done = surfrbf(*(MODEL if word == "MODEL" else word for word in words.split()))
    assert done.returncode == status
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_plain_reconstruction_imports_none_of_this(ring, old):
    done = run("surfrbf", "reconstruct", ring, "-o", old, "--resolution", 0.1, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "surfrbf.pipeline.stages" in imported
    assert not imported & {"matplotlib", "igl", "fast_simplification", "surfrbf.model.file", "surfrbf.model.signed"}
