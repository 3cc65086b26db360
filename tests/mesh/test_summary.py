"""Parts, cavities, genus and the sample of the area, on meshes whose answers are known."""

import numpy as np
import pytest
import trimesh

from surfrbf.compute.tiling import Tiling
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.query.measures import measure, sample_area
from surfrbf.mesh.query.summary import summarize_mesh


def counted(*meshes):
    """Parts, cavities and genus, in tiles of a few vertices."""
    whole = trimesh.util.concatenate(meshes)
    whole.remove_unreferenced_vertices()
    summary = summarize_mesh(Tiling(tile=50), Mesh(np.array(whole.vertices), np.array(whole.faces, np.int32)), 1.0)
    return len(summary.cavities), summary.cavities.sum(), summary.genus


def cube(side, at=(0, 0, 0), inward=False):
    """Its vertices lie under other cubes' edges, where a ray is hardest to judge."""
    mesh = trimesh.creation.box([side] * 3).subdivide().apply_translation(at)
    return trimesh.Trimesh(mesh.vertices, mesh.faces[:, ::-1] if inward else mesh.faces, process=False)


def without(mesh, faces):
    return trimesh.Trimesh(mesh.vertices, np.delete(mesh.faces, faces, axis=0), process=False)


def squares(rows):
    """A level sheet, with a square for each #."""
    steps = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    cells = np.argwhere([[cell == "#" for cell in row] for row in rows])
    corners = np.pad((cells[:, None] + steps).reshape(-1, 2), ((0, 0), (0, 1)))
    return trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3))


@pytest.mark.parametrize(
    ("meshes", "cavities"),
    [
        ([cube(4), cube(1, inward=True)], 1),
        ([cube(4), cube(1, (1, 0, 0), True), cube(1, (-1, 0.5, 0.5), True)], 2),
        ([cube(8), cube(6, inward=True), cube(4), cube(2, inward=True)], 2),
        ([cube(4, inward=True), cube(1)], 0),
        ([cube(2, inward=True), cube(2, (0, 0, 3), True), cube(1, (9, 0, 0))], 0),
        ([cube(1, inward=True), cube(4, (0, 0, 5))], 0),
        ([cube(4), without(cube(1, inward=True), [0])], 0),
        ([squares(["###"] * 3), cube(1, (1.5, 1.5, -2), True)], 1),
    ],
    ids=["hollow", "two", "nested", "furnished room", "two rooms", "under a body", "open", "under the ground"],
)
def test_cavities(meshes, cavities):
    assert counted(*meshes) == (len(meshes), cavities, 0)


@pytest.mark.parametrize("holes", [[], [0], [0, 200, 400]])
def test_holes_do_not_change_the_genus(holes):
    torus = without(trimesh.creation.torus(3, 1, 32, 12), holes)
    assert counted(torus, torus.copy().apply_translation([9, 0, 0])) == (2, 0, 2)


@pytest.mark.parametrize(
    "rows", [["#"], ["###", "#.#", "###"], ["#.", ".#"], [".#.", "#.#", ".#."], ["####", "#.##", "##.#", "####"]]
)
def test_a_sheet_has_no_genus_even_where_its_borders_touch(rows):
    assert counted(squares(rows)) == (1, 0, 0)


def test_a_sample_follows_the_area_and_not_the_faces():
    fine = trimesh.creation.icosphere(6)
    whole = trimesh.util.concatenate([fine, trimesh.creation.box([2, 2, 2]).apply_translation([5, 0, 0])])
    vertices, faces = np.array(whole.vertices), np.array(whole.faces, np.int32)
    spots = sample_area(vertices, faces, measure(vertices, faces, 3.0).run_areas, 3.0, 2000)
    on_box = spots[spots[:, 0] > 2] - [5, 0, 0]
    assert len(on_box) / 2000 == pytest.approx(24 / (24 + 4 * np.pi), abs=0.001)
    assert np.mean(np.sort(np.abs(on_box))[:, 1] < 0.5) == pytest.approx(0.25, abs=0.02)
