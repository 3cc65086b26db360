"""Clouds and meshes that a caller made are refused with their cause, or treated like plain arrays."""

from dataclasses import replace

import numpy as np
import pytest

from surfrbf import Cloud, InputError, Mesh, mesh_to_open3d, write_mesh
from surfrbf.io import MESH_SUFFIXES
from surfrbf.io.checks import checked_cloud

pytestmark = pytest.mark.quick

CORNERS = np.vstack([np.zeros(3), np.eye(3)])
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]], np.int32)
MESH = Mesh(CORNERS, FACES, np.eye(3, dtype=np.float32)[[0, 0, 1, 2]], (200 * CORNERS).astype(np.uint8))
GUISES = {
    "list": np.ndarray.tolist,
    "by columns": np.asfortranarray,
    "strided": lambda rows: rows.repeat(2, axis=0)[::2],
    "swapped": lambda rows: rows.astype(rows.dtype.newbyteorder()),
    "read-only and unaligned": lambda rows: np.frombuffer(b"-" + rows.tobytes(), rows.dtype, offset=1).reshape(-1, 3),
    "unmasked": np.ma.array,
    "integers": lambda rows: rows.astype(np.uint64),
}


@pytest.mark.parametrize("guise", GUISES)
@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_any_kind_of_array_gives_the_same_file(tmp_path, guise, suffix):
    write_mesh(MESH, plain := tmp_path / f"plain{suffix}")
    write_mesh(Mesh(*map(GUISES[guise], vars(MESH).values())), other := tmp_path / f"other{suffix}")
    assert other.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize("guise", GUISES)
def test_any_kind_of_array_gives_the_same_cloud(guise):
    plain = Cloud(CORNERS, MESH.normals, MESH.colors, CORNERS)
    for name, column in checked_cloud(plain.mapped(GUISES[guise])).columns.items():
        np.testing.assert_array_equal(column, plain.columns[name], strict=True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"faces": FACES + 1}, "index 4, and there are 4"),
        ({"faces": FACES - 1}, "index -1"),
        ({"faces": FACES.astype(np.int64) + 2**32}, "index 4294967296"),
        ({"faces": FACES + 0.5}, "integers"),
        ({"faces": np.ma.masked_equal(FACES, 3)}, "masked"),
        ({"faces": [[0, 1, 2, 3]]}, "faces must have shape"),
        ({"vertices": CORNERS[:, :2]}, "vertices must have shape"),
        ({"vertices": CORNERS * np.nan}, "finite"),
        ({"vertices": np.ma.masked_equal(CORNERS, 1)}, "finite"),
        ({"normals": CORNERS[:3]}, "normals must have shape"),
        ({"colors": "red"}, "colors must be numbers"),
    ],
)
def test_a_bad_mesh_is_refused(old, change, cause):
    for use in (lambda mesh: write_mesh(mesh, old), mesh_to_open3d):
        with pytest.raises(InputError, match=cause):
            use(replace(MESH, **change))
    assert old.read_bytes() == b"old"


def test_a_cloud_is_no_mesh(old):
    with pytest.raises(InputError, match="not a Cloud"):
        write_mesh(Cloud(CORNERS), old)


def test_masked_values_are_unknown():
    masked = np.ma.masked_equal(CORNERS, 1)
    cloud = checked_cloud(Cloud(masked, masked, viewpoints=masked))
    for column in cloud.columns.values():
        np.testing.assert_array_equal(np.isnan(column), masked.mask)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [(None, "must map"), ({1: np.ones(4)}, "named 1"), ({"depth": np.ma.masked_equal(range(4), 1)}, "mask")],
)
def test_bad_attributes_are_refused(attributes, cause):
    with pytest.raises(InputError, match=cause):
        checked_cloud(Cloud(CORNERS, attributes=attributes))
