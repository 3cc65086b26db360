"""Shapes with known distance functions, for the tests, the benchmark and the sample scan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

Distance = Callable[[np.ndarray], np.ndarray]
REACH = 1.25  # Every shape fits within this distance of the origin along each axis.


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def ball(radius: float, middle: tuple = (0, 0, 0)) -> Distance:
    return lambda p: np.linalg.norm(p - middle, axis=-1) - radius


def ring(major: float, minor: float, middle: tuple = (0, 0, 0), axis: int = 2) -> Distance:
    def distance(p: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(np.roll(p - middle, 2 - axis, axis=-1), -1, 0)
        return np.hypot(np.hypot(x, y) - major, z) - minor

    return distance


def box(halves: tuple, middle: tuple = (0, 0, 0), rounding: float = 0.0) -> Distance:
    def distance(p: np.ndarray) -> np.ndarray:
        beyond = np.abs(p - middle) - halves + rounding
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0) - rounding

    return distance


def rod(start: tuple, end: tuple, radius: float) -> Distance:
    along = np.subtract(end, start)

    def distance(p: np.ndarray) -> np.ndarray:
        share = np.clip((p - start) @ along / (along @ along), 0, 1)
        return np.linalg.norm(p - start - share[..., None] * along, axis=-1) - radius

    return distance


def union(*parts: Distance, fillet: float = 0.0) -> Distance:
    def join(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.minimum(a, b) - (np.maximum(fillet - np.abs(a - b), 0) ** 2 / (4 * fillet) if fillet else 0)

    return lambda p: reduce(join, (part(p) for part in parts))


def without(whole: Distance, part: Distance) -> Distance:
    return lambda p: np.maximum(whole(p), -part(p))


def bowl(radius: float, wall: float) -> Distance:
    rim = ring(radius, wall / 2)
    return lambda p: np.where(p[..., 2] < 0, np.abs(np.linalg.norm(p, axis=-1) - radius) - wall / 2, rim(p))


def lattice() -> Distance:
    """The 54 edges of a 3×3×3 grid, as rods: genus 28."""
    corner = union(*(rod((0, 0, 0), tuple(0.9 * np.eye(3)[axis]), 0.11) for axis in range(3)), fillet=0.08)
    return lambda p: corner(np.minimum(np.abs(p), 0.9 - np.abs(p)))


def teapot() -> Distance:
    """A fluted body with a foot, a lid, a handle and a spout: genus 1."""

    def body(p: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(p, -1, 0)
        flutes = 0.015 * np.cos(16 * np.arctan2(y, x)) * np.minimum((x * x + y * y) / 0.4, 1) ** 2
        return 0.8 * (np.sqrt(x * x + y * y + (1.25 * z) ** 2) - 0.65 - flutes)

    spout = [((0.55 + 0.55 * t, 0, -0.2 + 0.55 * t * t * (3 - 2 * t)), 0.14 - 0.09 * t) for t in np.linspace(0, 1, 60)]
    return union(
        body,
        ring(0.34, 0.05, (0, 0, -0.47)),
        ring(0.3, 0.035, (0, 0, 0.47)),
        ball(0.1, (0, 0, 0.62)),
        ring(0.3, 0.06, (-0.76, 0, 0.03), axis=1),
        union(*(rod(start, end, radius) for (start, radius), (end, _) in pairwise(spout))),
        fillet=0.06,
    )


@dataclass(frozen=True)
class Shape:
    """A solid, negative inside, with the number of connected parts and the Euler number of its surface."""

    distance: Distance
    parts: int = 1
    euler: int = 2

    def normals(self, points: np.ndarray) -> np.ndarray:
        return unit(np.column_stack([self.distance(points + h) - self.distance(points - h) for h in 1e-6 * np.eye(3)]))

    def sample(self, count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Random points on the surface, and their normals."""
        rng, points = np.random.default_rng(seed), np.empty((0, 3))
        while len(points) < count:
            near = rng.uniform(-REACH, REACH, (200_000, 3))
            near = near[np.abs(self.distance(near)) < 0.02]
            for _ in range(4):
                near -= self.distance(near)[:, None] * self.normals(near)
            points = np.vstack([points, near[np.abs(self.distance(near)) < 1e-7]])
        return points[:count], self.normals(points[:count])


SHAPES = {
    "ball": Shape(ball(1.0)),
    "ring": Shape(ring(0.8, 0.3), euler=0),
    "cube": Shape(box((0.8, 0.7, 0.6))),
    "lattice": Shape(lattice(), euler=-54),
    "bowl": Shape(bowl(1.0, 0.03)),
    "plate": Shape(box((1.0, 0.8, 0.015), rounding=0.01)),
    "bodies": Shape(
        union(ring(0.5, 0.12, (-0.25, 0, 0)), ring(0.5, 0.12, (0.25, 0, 0), axis=1), ball(0.2, (0.8, 0.8, 0.5))), 3, 2
    ),
    "cavity": Shape(without(box((0.9, 0.9, 0.9), rounding=0.3), ball(0.55, (0.1, 0, 0))), 2, 4),
    "arms": Shape(
        union(
            rod((0, 0, -0.7), (0, 0, 0.6), 0.35),
            rod((-0.5, 0, 0.65), (0.5, 0, 0.65), 0.12),
            *(rod((x, 0, 0.65), (x, 0, -0.5), 0.12) for x in (-0.5, 0.5)),
        )
    ),
    "teapot": Shape(teapot(), euler=0),
    "mug": Shape(
        without(union(box((0.6, 0.6, 0.7), rounding=0.3), ring(0.35, 0.08, (0.7, 0, 0), axis=1), fillet=0.08),
                rod((0, 0, -0.1), (0, 0, 1), 0.42)),
        euler=0,
    ),
}  # fmt: skip
