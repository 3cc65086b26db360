"""Small odd clouds from a seed. As a script, it reconstructs those of some seeds and prints a line for each."""

import json
import sys
import warnings
from itertools import permutations

import numpy as np
from scipy.spatial.transform import Rotation

import surfrbf


def wide(rng, low, high):
    """A number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def lattice(rng):
    sides = [int(wide(rng, 1, 30)) for _ in range(3)]
    return np.indices(sides).reshape(3, -1).T * [1, 1, rng.choice([1, 2, 8, wide(rng, 0.01, 1000)])]


def lines(rng):
    along = np.linspace(0, 1, int(wide(rng, 5, 1000)))[:, None]
    starts, ways = rng.normal(size=(2, int(wide(rng, 1, 12)), 3))
    ways = ways if rng.random() < 0.5 else ways[:1]
    return (starts[:, None] * wide(rng, 0.01, 100) + along * ways[:, None]).reshape(-1, 3)


def rings(rng):
    count, angles = int(wide(rng, 1, 15)), np.linspace(0, 2 * np.pi, int(wide(rng, 5, 800)), endpoint=False)
    radii, gap = np.exp(rng.normal(0, rng.choice([0, 0.3, 2]), count)), wide(rng, 0.01, 10_000)
    return np.vstack(
        [np.c_[r * np.cos(angles), r * np.sin(angles), 0 * angles + gap * at] for at, r in enumerate(radii)]
    )


def sphere(rng):
    points = rng.normal(size=(int(wide(rng, 10, 3000)), 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def sheet(rng):
    return rng.random((int(wide(rng, 10, 3000)), 3)) * [1, wide(rng, 0.001, 1), 0]


def blob(rng):
    return rng.normal(size=(int(wide(rng, 10, 3000)), 3)) * [1, 1, wide(rng, 0.01, 1)]


def clusters(rng):
    parts = [rng.choice([sphere, sheet, blob, lattice, rings, lines])(rng) for _ in range(int(wide(rng, 2, 6)))]
    apart, unlike = wide(rng, 1, 1e6), rng.choice([1.0001, 1000])
    return np.vstack([part * wide(rng, 1 / unlike, 1) + apart * rng.normal(size=3) for part in parts])


def odd_cloud(seed):
    """Points, and the options to reconstruct them with."""
    rng = np.random.default_rng(seed)
    points = rng.choice([lattice, lines, rings, sphere, sheet, blob, clusters, clusters])(rng).astype(float)
    size = np.ptp(points, axis=0).max() or 1
    if rng.random() < 0.3:
        points = points + rng.normal(size=points.shape) * size * wide(rng, 1e-9, 0.01)
    if rng.random() < 0.3:
        points = np.vstack([points, rng.normal(size=(int(wide(rng, 1, 40)), 3)) * size * wide(rng, 2, 1e9)])
    if rng.random() < 0.5:
        points = Rotation.random(random_state=rng).apply(points)
    if rng.random() < 0.2:
        points = (points + size * wide(rng, 1, 1e6)).astype(np.float32).astype(float)
    normals = rng.normal(size=(rng.choice([1, len(points)]), 3)) * np.ones_like(points)
    return points, rng.choice([{}, {}, {}, {"closed": True}, {"closed": False}, {"normals": normals}])


def faults(mesh):
    """What keeps it from being a sound mesh."""
    faces, report = mesh.faces.astype(np.int64), mesh.report
    sides, reverses = (np.sort((a << 32 | b).ravel()) for a, b in permutations([faces, faces[:, [1, 2, 0]]]))
    holds = {
        "faces": len(faces) > 0 and (faces != faces[:, [1, 2, 0]]).all(),
        "vertices": np.isfinite(mesh.vertices).all() and np.bincount(faces.ravel(), minlength=len(mesh.vertices)).all(),
        "normals": np.allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-3),
        "manifold": np.diff(sides).all(),
        "closed": not report.closed or np.array_equal(sides, reverses),
        "report": np.isfinite([value for value in vars(report).values() if isinstance(value, float)]).all(),
    }
    return [name for name, held in holds.items() if not held]


def outcome(seed):
    points, options = odd_cloud(seed)
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            return {"faults": faults(surfrbf.reconstruct(points, **options))}
    except surfrbf.InputError as error:
        return {"refusal": str(error)}


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:]):
        print(json.dumps({"seed": seed, **outcome(seed)}), flush=True)
