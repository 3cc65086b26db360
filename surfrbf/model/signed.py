"""Signed distance and normal anywhere: the function's near the surface, and the mesh's farther out.

Away from the data the function is only roughly a distance, and may even cross zero in bubbles that the mesher drops.
"""

import numpy as np

from surfrbf.compute.jit import double, kernel
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints, Singles
from surfrbf.mesh.query.signed import IndexedMesh, MeshDistances, mesh_distances
from surfrbf.rbf.field import Field, evaluate
from surfrbf.space.frame import Frame, finite_rows
from surfrbf.space.tree import morton_codes
from surfrbf.space.vectors import along, dot, triple

_TRUSTED, _IGNORED = 0.75, 2.0  # In cells from the mesh: between the two, the function's share fades out.
_SAG = 0.1  # In cells: how much farther the zero set may be than the mesh. |s| / |∇s| has no bound inside a thin wall.
_REMOTE = 100.0  # In the scan's sides. The search is in single precision, so it starts from no farther than this.
_PIECE = 1 << 13  # Points: their arrays stay in the cache, and the searches do not split them again.


def signed_distances(frame: Frame, field: Field, mesh: IndexedMesh, points: Floats) -> tuple[Floats, Floats]:
    """Distances (n,) and unit normals (n, 3) at points in any order, in the scan's units; NaN if not finite."""
    distances, normals = np.full(len(points), np.nan), np.full((len(points), 3), np.nan)
    middle = frame.corner + frame.side / 2
    order = _coherent_order(points, middle, frame.side)

    def measure(start: int, stop: int) -> None:
        rows, spots = order[start:stop], np.empty((stop - start, 3))
        remote = _stand_ins(points, rows, middle, frame.side, spots)
        found = mesh_distances(mesh, spots)
        near = np.flatnonzero(np.abs(found.distances) < _IGNORED * found.cells)
        _blend(near, evaluate(field, spots.take(near, axis=0)), found)
        _scatter(rows, found, frame.side, distances, normals)
        if remote:
            feet = frame.from_unit(spots - found.distances[:, None] * found.normals)
            far = np.abs(found.distances) > _REMOTE / 2
            _measure_from(feet[far], points, rows[far], distances, normals)

    in_pieces(measure, len(order), _PIECE)
    return distances, normals


def _coherent_order(points: Floats, middle: Floats, side: float) -> Ints:
    """The finite rows, along a Z curve through all of space."""
    rows, finite = finite_rows(points)
    keys, row_bits = np.empty(len(rows), np.int64), len(points).bit_length()

    def encode(start: int, stop: int) -> None:
        squeezed = np.empty((stop - start, 3))
        _squeeze(finite[start:stop], middle, side, squeezed)
        keys[start:stop] = morton_codes(squeezed) >> row_bits << row_bits | rows[start:stop]

    in_pieces(encode, len(rows), _PIECE)
    keys.sort()  # With the row in the low bits, three times as fast as argsort.
    keys &= (1 << row_bits) - 1
    return keys


def _measure_from(feet: Floats, points: Floats, rows: Ints, distances: Floats, normals: Floats) -> None:
    """Measure these rows again, from their closest points of the surface. Nothing is squared, so nothing overflows."""
    ways = points[rows] / 2 - feet / 2
    halves = np.copysign(np.hypot.reduce(ways, axis=1), distances[rows])
    with np.errstate(over="ignore"):
        distances[rows], normals[rows] = 2 * halves, ways / halves[:, None]


@kernel
def _squeeze(points: Floats, middle: Floats, side: float, squeezed: Floats) -> None:
    """Map all of space into the unit cube."""
    for row in range(len(points)):
        for axis in range(3):
            offset = points[row, axis] / 2 - middle[axis] / 2
            squeezed[row, axis] = 0.5 + 0.5 * offset / (side + abs(offset))


@kernel
def _stand_ins(points: Floats, rows: Ints, middle: Floats, side: float, spots: Floats) -> bool:
    """The rows in the unit cube's coordinates, remote ones drawn in toward its middle. Returns whether any was."""
    remote = False
    for at, row in enumerate(rows):
        offset = along(along((0.0, 0.0, 0.0), 0.5, triple(points, row)), -0.5, (middle[0], middle[1], middle[2]))
        unit = max(side / 2, max(abs(offset[0]), max(abs(offset[1]), abs(offset[2]))) / _REMOTE)
        remote |= unit > side / 2
        for axis in range(3):
            spots[at, axis] = 0.5 + offset[axis] / unit
    return remote


@kernel
def _blend(near: Ints, probed: Singles, found: MeshDistances) -> None:
    """Move the mesh's distances and normals toward the function's."""
    for at in range(len(near)):
        row = near[at]
        gradient = double(probed[at, 1]), double(probed[at, 2]), double(probed[at, 3])
        slope, meshed, cell = np.sqrt(dot(gradient, gradient)), found.distances[row], found.cells[row]
        if not 0 < slope < np.inf:
            continue
        fade = min((_IGNORED - abs(meshed) / cell) / (_IGNORED - _TRUSTED), 1.0)
        share, bound = fade * fade * (3 - 2 * fade), abs(meshed) + _SAG * cell
        found.distances[row] = (1 - share) * meshed + share * min(max(probed[at, 0] / slope, -bound), bound)
        normal = along(along((0.0, 0.0, 0.0), share / slope, gradient), 1 - share, triple(found.normals, row))
        length = np.sqrt(dot(normal, normal))
        if length > 0:
            for axis in range(3):
                found.normals[row, axis] = normal[axis] / length


@kernel
def _scatter(rows: Ints, found: MeshDistances, side: float, distances: Floats, normals: Floats) -> None:
    for at, row in enumerate(rows):
        distances[row] = side * found.distances[at]
        for axis in range(3):
            normals[row, axis] = found.normals[at, axis]
