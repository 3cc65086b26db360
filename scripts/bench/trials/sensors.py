"""Simulated instruments. Each call shifts its pattern at random, so a second call sees between the first's points."""

from typing import NamedTuple

import numpy as np
import open3d as o3d
from shapes import unit

from bench.surfaces import Surface, ray_scene, sample_surface
from bench.trials.models import TAU, Rng


class Hits(NamedTuple):
    """Exact points on the surface, its normals there, and where each ray came from."""

    points: np.ndarray
    normals: np.ndarray
    origins: np.ndarray

    def where(self, kept: np.ndarray) -> "Hits":
        return Hits(*(column[kept] for column in self))


def cast(truth: Surface, origins: np.ndarray, rays: np.ndarray, reach: float = np.inf, grazing: float = 0.05) -> Hits:
    origins, rays = (array.reshape(-1, 3) for array in np.broadcast_arrays(origins, unit(rays)))
    found = ray_scene(truth).cast_rays(o3d.core.Tensor(np.hstack([origins, rays]).astype(np.float32)))
    distance, normals = found["t_hit"].numpy(), found["primitive_normals"].numpy().astype(float)
    seen = (distance < reach) & ((normals * rays).sum(axis=1) < -grazing)
    return Hits(origins[seen] + distance[seen, None] * rays[seen], normals[seen], origins[seen])


def directions(around: np.ndarray, up: np.ndarray) -> np.ndarray:
    around, up = np.meshgrid(np.radians(around), np.radians(up))
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=-1).reshape(-1, 3)


ABOVE = np.vstack([directions(np.arange(11, 360, 60), [26]), directions(np.arange(40, 360, 120), [69])])
AROUND = np.vstack([ABOVE, directions(np.arange(29, 360, 90), [-34]), directions([11, 191], [-72])])


def scatter(truth: Surface, rng: Rng, count: int) -> Hits:
    points, normals = sample_surface(truth, count, rng)
    return Hits(points, normals, points + normals)


def views(truth: Surface, rng: Rng, pitch: float, sides: np.ndarray = AROUND) -> Hits:
    """A desktop scanner: one range image from each side, with pixels `pitch` apart on the object."""
    low, high = truth.vertices.min(axis=0), truth.vertices.max(axis=0)
    radius, eyes, rays = np.linalg.norm(high - low) / 2, [], []
    for side in sides:
        steps = np.arange(-radius, radius, pitch)
        pixels = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + rng.uniform(0, pitch, 2)
        rays.append(pixels @ np.linalg.svd(side[None])[2][1:] - 8 * radius * side)
        eyes.append(np.broadcast_to((low + high) / 2 + 8 * radius * side, rays[-1].shape))
    return cast(truth, np.vstack(eyes), np.vstack(rays), grazing=0.25)


def tripod(truth: Surface, rng: Rng, places: np.ndarray, step: float) -> Hits:
    """Equal angles in degrees, so the points crowd into rings overhead."""
    rays = directions(
        np.arange(0, 360, step) + rng.uniform(0, step), np.arange(-60, 90 - step, step) + rng.uniform(0, step)
    )
    return cast(truth, places[:, None], rays)


def sector(truth: Surface, rng: Rng, place: np.ndarray, around: tuple, up: tuple, step: float) -> Hits:
    """One station's scan between these angles, in degrees."""
    return cast(truth, place, directions(*(np.arange(*ends, step) + rng.uniform(0, step) for ends in (around, up))))


def carried(truth: Surface, rng: Rng, walk: np.ndarray, voxel: float) -> Hits:
    """Depth frames from these places, fused to one point in each voxel."""
    hits = tripod(truth, rng, walk, 0.8)
    return hits.where(np.unique(hits.points // voxel, axis=0, return_index=True)[1])


def depth_camera(truth: Surface, rng: Rng, place: np.ndarray, axis: np.ndarray) -> Hits:
    """One frame of 320 by 240 pixels, 57 degrees wide, along a unit axis."""
    right = unit(np.cross(axis, [0, 0, 1]))
    pixels = np.mgrid[-160:160, -120:120].reshape(2, -1).T + rng.random(2)
    return cast(truth, place, 295 * axis + pixels @ [right, np.cross(right, axis)], grazing=0.2)


def voxels_inside(truth: Surface, voxels: np.ndarray) -> np.ndarray:
    return voxels[
        ray_scene(truth).compute_occupancy(o3d.core.Tensor(voxels.astype(np.float32)), nsamples=3).numpy() > 0
    ]


def spinning(truth: Surface, rng: Rng, places: np.ndarray, beams: int = 32, reach: float = 30) -> Hits:
    """A vehicle's lidar: a few beams, each dense along its ring."""
    up = np.linspace(-30, 10, beams) + rng.uniform(-0.5, 0.5) * 40 / beams
    return cast(truth, places[:, None], directions(np.arange(0, 360, 0.3) + rng.uniform(0, 0.3), up), reach)


def aerial(truth: Surface, rng: Rng, low: float, high: float, pitch: float, lines: tuple[float, ...]) -> Hits:
    """The square from `low` to `high`, from flight lines along y at these x."""
    steps = np.arange(low, high, pitch)
    ground = np.stack(np.meshgrid(steps, steps, [0]), axis=-1).reshape(-1, 3)
    ground = ground + rng.uniform(0, pitch, (len(lines), len(ground), 3)) * [1, 1, 0]
    eyes = ground * [0, 1, 0] + np.array([[[x, 0, 5 * (high - low)]] for x in lines])
    return cast(truth, eyes, ground - eyes)


def plumb(truth: Surface, places: np.ndarray) -> Hits:
    """Heights at (n, 2) places."""
    return cast(truth, np.column_stack([places, np.full(len(places), 200)]), np.array([0, 0, -1.0]))


def tracks(truth: Surface, rng: Rng) -> Hits:
    """A boat's soundings: a meter apart along wavering lines 25 m apart."""
    x, y = np.meshgrid(np.arange(-400, 400.0), np.arange(-400, 401, 25.0))
    return plumb(
        truth, np.column_stack([x.ravel(), (y + 4 * np.sin(x / 40 + rng.uniform(0, TAU, (len(y), 1)))).ravel()])
    )


def contour_lines(truth: Surface, interval: float) -> np.ndarray:
    a, b = truth.vertices[truth.faces[:, 0]], truth.vertices[truth.faces[:, 2]]
    crossed = (a[:, 2] // interval != b[:, 2] // interval) & (np.abs(a[:, :2]).max(axis=1) < 400)
    a, b = a[crossed], b[crossed]
    level = np.maximum(a[:, 2], b[:, 2]) // interval * interval
    return a + (b - a) * ((level - a[:, 2]) / (b - a)[:, 2])[:, None]


def ranged(hits: Hits, rng: Rng, noise: float) -> np.ndarray:
    """The points, with noise along their rays."""
    return hits.points + unit(hits.points - hits.origins) * rng.normal(0, noise, (len(hits.points), 1))


def shaken(hits: Hits, rng: Rng, noise: float) -> np.ndarray:
    return hits.points + rng.normal(0, noise, hits.points.shape)


def stations(hits: Hits) -> np.ndarray:
    """(n,) the number of the place that each point was seen from."""
    return np.concatenate([[0], np.cumsum(np.diff(hits.origins, axis=0).any(axis=1))])
