"""A vertex has a unit normal even where the field has no gradient."""

import numpy as np

from surfrbf.mesh.extract.polish import polish
from surfrbf.mesh.query.vertex_normals import completed_normals
from surfrbf.rbf.field import Field
from surfrbf.space.octree import assemble

VERTICES = np.array([[0.5, 0.4, 0.4], [0.5, 0.6, 0.4], [0.5, 0.4, 0.6]])
FACES = np.array([[0, 1, 2]], np.int32)


def test_block_that_is_zero_throughout():
    octree = assemble(2.0, np.zeros(1, bool))
    field = Field(octree, np.zeros((1, 4), np.float32), np.zeros((1, 2), np.int64), np.zeros((0, 4), np.float32))
    _, normals = polish(field, VERTICES, FACES, np.full(3, 0.2, np.float32))
    np.testing.assert_allclose(normals, [[1, 0, 0]] * 3, atol=1e-6)


def test_faces_without_area():
    normals = np.array([[0, 1, 0], [0, 0, 0], [np.nan, 0, 0]], np.float32)
    assert completed_normals(normals, np.zeros((3, 3)), FACES).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
