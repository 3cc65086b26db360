"""Turns the pieces of a cloud as the boundary of a solid, and measures whether they are one."""

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.orient.normals import Normals
from surfrbf.compute.jit import kernel, unsigned
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.space.winding import Dipoles, make_dipoles, winding_numbers

_PROBES = 1024
_PIECE_PROBES = 16
_ACROSS = 0.4  # A probe with a higher winding number has crossed a narrow gap into another part.
_INVERTED = -0.8
LOPSIDED = 0.4  # A piece whose normals average to this length is a patch of something, and encloses nothing.


def leak(cloud: Neighborhoods, vectors: Singles, dipoles: Dipoles) -> tuple[float, bool]:
    """How far the winding number just outside the surface falls below zero, on average over its area; and whether
    it is near -1 anywhere, as it is beside a body that is inside out.
    """
    running = np.cumsum(cloud.areas, dtype=float)
    rows = np.searchsorted(running, (np.arange(_PROBES) + 0.5) * (running[-1] / _PROBES))
    numbers = winding_numbers(dipoles, _beside(cloud, vectors, rows, 1.0))
    outside = numbers[numbers < _ACROSS]
    return float(-outside.mean()) if outside.size else 0.0, bool(numbers.min() < _INVERTED)


def _beside(cloud: Neighborhoods, vectors: Singles, rows: Ints, radii: float) -> Floats:
    return cloud.tree.points[rows] + radii * cloud.radii[rows, None] * vectors[rows]


def piece_sums(pieces: Indices, areas: Singles, vectors: Floats | Singles) -> Floats:
    """(pieces, 3) the sums of vectors times areas."""
    sums = np.zeros((pieces.max() + 1, 3))
    _add_up(pieces, areas, vectors.astype(np.float32, copy=False), sums)
    return sums


@kernel
def _add_up(pieces: Indices, areas: Singles, vectors: Singles, sums: Floats) -> None:
    for row in range(len(pieces)):
        for axis in range(3):
            sums[unsigned(pieces[row]), axis] += areas[row] * vectors[row, axis]


def turn_outward(cloud: Neighborhoods, normals: Normals) -> Singles:
    """Each piece turned as the boundary of a solid: a body outward, a cavity inward, a patch like its surroundings."""
    vectors, pieces, areas, points = normals.vectors, normals.pieces, cloud.areas, cloud.tree.points
    if normals.sided:
        pieces = np.zeros_like(pieces)
    sizes = np.bincount(pieces, areas)
    flux = piece_sums(pieces, areas, vectors)
    middles = piece_sums(pieces, areas, points) / sizes[:, None]
    volumes = np.bincount(pieces, areas * np.einsum("nc,nc->n", vectors, points)) - (flux * middles).sum(axis=1)
    if (volumes < 0).any():
        vectors = vectors * np.where(volumes < 0, np.float32(-1), np.float32(1))[pieces][:, None]
    if len(sizes) == 1:
        return vectors
    is_patch = np.linalg.norm(flux, axis=1) > LOPSIDED * sizes
    is_patch[sizes.argmax()] = False
    bodies = make_dipoles(cloud.tree, vectors * ~is_patch[pieces, None], areas)
    rows = _some_of_each(pieces)
    outer, inner = (
        winding_numbers(bodies, _beside(cloud, vectors, rows, side)).reshape(-1, _PIECE_PROBES) for side in (0.5, -0.5)
    )
    nested = np.rint(np.median(outer + inner - 1, axis=1) / 2) % 2 == 1
    backward = (inner - outer).sum(axis=1) < 0
    return vectors * np.where(np.where(is_patch, backward, nested), np.float32(-1), np.float32(1))[pieces, None]


def _some_of_each(pieces: Indices) -> Ints:
    """_PIECE_PROBES rows spread over each piece, piece after piece."""
    counts = np.bincount(pieces)
    ranks = (np.cumsum(counts) - counts)[:, None] + counts[:, None] * np.arange(_PIECE_PROBES) // _PIECE_PROBES
    return np.argsort(pieces, kind="stable")[ranks.ravel()]
