"""Triangle meshes, read from files or made from the analytic shapes, and random points on them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import open3d as o3d
from shapes import REACH, Shape, unit
from skimage.measure import marching_cubes
from topology import area_vectors

_GRID = 400  # Samples along each axis of a shape: the thinnest wall is then five cells across.


class Surface(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.vertices, axis=0)))


def read_surface(path: Path) -> Surface:
    mesh = o3d.io.read_triangle_mesh(str(path))
    if not mesh.has_triangles():
        raise ValueError(f"{path}: no triangles could be read")
    if path.suffix.lower() != ".ply":
        mesh.remove_duplicated_vertices()  # Open3D's other readers split vertices, which would open every edge.
    return Surface(np.array(mesh.vertices), np.array(mesh.triangles))


def shape_surface(shape: Shape, grid: int = _GRID) -> Surface:
    """A fine mesh of a shape, which then counts as the truth."""
    ticks, step = np.linspace(-REACH, REACH, grid, retstep=True)
    layer = np.stack(np.meshgrid(0.0, ticks, ticks, indexing="ij"), axis=-1)[0]
    values = np.array([shape.distance(layer + np.array([x, 0, 0])).astype(np.float32) for x in ticks])
    vertices, faces, _, _ = marching_cubes(values, 0.0)
    return Surface(vertices.astype(float) * step - REACH, faces)


def ray_scene(surface: Surface) -> o3d.t.geometry.RaycastingScene:
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(surface.vertices.astype(np.float32), surface.faces.astype(np.uint32))
    return scene


def sample_surface(
    surface: Surface, count: int, rng: np.random.Generator, uneven: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Random points on the triangles, each with its triangle's normal."""
    a, b, c = surface.vertices[surface.faces].transpose(1, 0, 2)
    normals = area_vectors(*surface)
    weight = np.linalg.norm(normals, axis=1)
    if uneven:
        along = (a + b + c)[:, np.ptp(surface.vertices, axis=0).argmax()]
        weight *= 50.0 ** -((along - along.min()) / np.ptp(along))
    face = rng.choice(len(weight), count, p=weight / weight.sum())
    u, v = np.sqrt(rng.random((count, 1))), rng.random((count, 1))
    return (1 - u) * a[face] + u * (1 - v) * b[face] + u * v * c[face], unit(normals)[face]
