"""Whether single precision is enough for a mesh."""

import numpy as np

from surfrbf.core.arrays import Floats, Indices, subsample_runs
from surfrbf.core.geometry import Mesh

# Rounding may move a coordinate by this share of the diagonal: a tenth of the fit's error on the cleanest scans.
SHARE_OF_SIZE = 1e-6
# And by this share of a short edge, which tilts its triangle by about half a degree.
SHARE_OF_EDGE = 1e-2
# The edge that counts as short. Not the shortest: a few slivers would decide for the whole mesh.
SHORT_EDGE_RANK = 0.05
# Rows that are enough to estimate a size or an edge length, at no noticeable cost.
SAMPLE_ROWS = 4096


def fits_single(
    vertices: Floats, faces: Indices | None = None, share_of_size: float = SHARE_OF_SIZE, largest: float | None = None
) -> bool:
    """Whether rounding finite (v, 3) `vertices` to float32 is negligible against their extent and their edges.

    `largest` is the magnitude of the largest coordinate, if they are to be moved first.
    """
    largest = largest or max(vertices.max(), -vertices.min())
    if largest >= np.finfo(np.float32).max:
        return False
    rounding = float(np.spacing(np.float32(largest))) / 2
    allowed = share_of_size * np.linalg.norm(np.ptp(subsample_runs(vertices, SAMPLE_ROWS), axis=0))
    if faces is not None:
        allowed = min(allowed, SHARE_OF_EDGE * _short_edge(vertices[subsample_runs(faces, SAMPLE_ROWS)]))
    return bool(rounding <= allowed)


def shortest_type(mesh: Mesh) -> type:
    """float32 where that is enough for the vertices, which halves their digits in a text file."""
    return np.float32 if fits_single(mesh.vertices, mesh.faces) else np.float64


def _short_edge(corners: Floats) -> float:
    lengths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    lengths = np.sort(lengths[lengths > 0])
    return float(lengths[int(SHORT_EDGE_RANK * len(lengths))]) if len(lengths) else np.inf
