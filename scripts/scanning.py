"""What simulated scans share: the beams of range images, and the file that a scanner would write."""

import itertools
from pathlib import Path

import numpy as np
from shapes import unit

GRAZING = -0.2  # Scanners drop a hit unless the cosine between its ray and its normal is below this.


def view_directions(rng: np.random.Generator) -> np.ndarray:
    """(14, 3) roughly toward a cube's faces and corners."""
    corners = list(itertools.product((-1, 1), repeat=3))
    return unit(np.vstack([np.eye(3), -np.eye(3), corners]) + 0.1 * rng.normal(size=(14, 3)))


def beam_origins(view: np.ndarray, side: int) -> np.ndarray:
    """(side², 3) a unit square of parallel beams, one unit before the origin along `view`."""
    grid = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, side)] * 2), axis=-1).reshape(-1, 2)
    return grid @ np.linalg.svd(view[None])[2][1:] - view


def write_cloud(
    path: Path, points: np.ndarray, normals: np.ndarray | None = None, colors: np.ndarray | None = None
) -> None:
    """A binary PLY file, in single precision."""
    groups = [(points, "x y z", "float"), (normals, "nx ny nz", "float"), (colors, "red green blue", "uchar")]
    given = [group for group in groups if group[0] is not None]
    columns = [np.ascontiguousarray(rows, "<f4" if kind == "float" else "u1").view("u1") for rows, _, kind in given]
    path.write_bytes(cloud_header(len(points), [group[1:] for group in given]) + np.hstack(columns).tobytes())


def cloud_header(count: int, groups: list[tuple[str, str]]) -> bytes:
    """Of a binary PLY file. A group is the names of some properties, and their type."""
    properties = [f"property {kind} {name}" for names, kind in groups for name in names.split()]
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {count}", *properties, "end_header\n"]
    return "\n".join(lines).encode()
