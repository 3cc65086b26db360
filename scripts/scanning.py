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
    header, columns = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"], []
    for values, names, kind in groups:
        if values is not None:
            header += [f"property {kind} {name}" for name in names.split()]
            columns.append(np.ascontiguousarray(values, "<f4" if kind == "float" else "u1").view(np.uint8))
    path.write_bytes("\n".join([*header, "end_header\n"]).encode() + np.hstack(columns).tobytes())
