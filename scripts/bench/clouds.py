"""Seeded point clouds of a known surface, damaged as a case prescribes."""

import numpy as np
import open3d as o3d
from scanning import GRAZING, beam_origins, view_directions
from shapes import unit

from bench.cases import Case
from bench.surfaces import Surface, ray_scene, sample_surface

_HOLE_RADIUS = 0.03  # Of the diagonal.
_TRIAL_SIDE = 200  # Beams across a trial image, which tells what share of them hit.


def make_cloud(truth: Surface, case: Case) -> tuple[np.ndarray, np.ndarray | None]:
    """Points, and their normals if the case has any."""
    rng = np.random.default_rng(case.seed)
    if case.scanned:
        points, normals, rays = _scan(truth, case.points, rng)
        points += rays * rng.normal(0, case.noise * truth.diagonal, (len(points), 1))
    else:
        points, normals = sample_surface(truth, case.points, rng, case.uneven)
        points += rng.normal(0, case.noise * truth.diagonal, points.shape)
    if case.noise and case.normals:
        normals = _estimate_normals(points, like=normals)
    for middle in points[rng.choice(len(points), case.holes)]:
        kept = np.linalg.norm(points - middle, axis=1) > _HOLE_RADIUS * truth.diagonal
        points, normals = points[kept], normals[kept]
    stray = rng.choice(len(points), int(case.outliers * len(points)), replace=False)
    points[stray] = rng.uniform(truth.vertices.min(axis=0), truth.vertices.max(axis=0), (len(stray), 3))
    normals[stray] = unit(rng.normal(size=(len(stray), 3)))
    return points, normals if case.normals else None


def _scan(truth: Surface, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """About `count` points from parallel-beam range images, with their normals and the directions of their rays."""
    scene, views = ray_scene(truth), view_directions(rng)
    middle = (truth.vertices.min(axis=0) + truth.vertices.max(axis=0)) / 2

    def shoot(side: int) -> list[np.ndarray]:
        images = []
        for view in views:
            origins = middle + truth.diagonal * beam_origins(view, side)
            rays = np.hstack([origins, np.broadcast_to(view, origins.shape)])
            hits = scene.cast_rays(o3d.core.Tensor(rays.astype(np.float32)))
            distances, normals = hits["t_hit"].numpy(), hits["primitive_normals"].numpy()
            seen = np.isfinite(distances) & (normals @ view < GRAZING)
            images.append((origins[seen] + distances[seen, None] * view, normals[seen], rays[seen, 3:]))
        return [np.vstack(column) for column in zip(*images, strict=True)]

    return shoot(int(_TRIAL_SIDE * np.sqrt(count / len(shoot(_TRIAL_SIDE)[0]))))


def _estimate_normals(points: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Plane-fit normals, as scanner software exports them, each on the same side as `like`."""
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    cloud.estimate_normals(o3d.geometry.KDTreeSearchParamKNN(30))
    normals = np.asarray(cloud.normals)
    return normals * np.where((normals * like).sum(axis=1, keepdims=True) < 0, -1, 1)
